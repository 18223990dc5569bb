use futures_util::{FutureExt, future::join_all};
use shiponce_protocol::{Actor, AppId, Code, Conflict, LineKind, LogLine, Problem, Status};
use shiponce_store::{ClaimError, ClaimOutcome, PressRequest, Served};
use shiponce_tests::{PATIENCE, raw::Packed};
use tokio::time::timeout;

use crate::fixture::won;

fn lines(numbers: std::ops::RangeInclusive<u64>) -> Vec<LogLine> {
    numbers
        .map(|number| LogLine { number, at: 0, kind: LineKind::Output, text: "x\0".repeat(200) })
        .collect()
}

on_both_databases! {
    async fn simultaneous_first_publishes_give_one_claim_and_never_a_taken_name(it) {
        let site = Packed::page("one");
        for round in 0..20 {
            let (app, slug) = (AppId::random(), format!("blog-{round}").parse().ok());
            it.store.content(app).put_pack(site.pack.clone()).await.unwrap();
            let press = PressRequest { app, slug, ..it.press_of(&site).await };
            let presses: Vec<_> =
                (0..8).map(|key| PressRequest { key: key.to_string(), ..press.clone() }).collect();
            let (mut winners, mut followed) = (Vec::new(), Vec::new());
            for outcome in join_all(presses.iter().map(|press| it.send(press))).await {
                match outcome {
                    ClaimOutcome::Conflict(Conflict::PublishInProgress { deployment_id, .. }) => {
                        followed.push(deployment_id);
                    }
                    other => winners.push(won(other).job.deployment),
                }
            }
            assert_eq!((winners.len(), followed), (1, vec![winners[0]; 7]));
        }
    }

    async fn another_project_is_told_that_the_name_is_taken_and_gets_a_free_one(it) {
        let press = it.page("one").await;
        it.deploy(&press).await;
        let name = |text: &str| text.parse().unwrap();
        it.store.name_app(AppId::random(), name("blog-2")).await.unwrap().unwrap();
        let answer = it.conflict(&PressRequest { app: AppId::random(), ..press }).await;
        assert_eq!(answer, Conflict::SlugTaken { slug: name("blog"), suggestion: name("blog-3") });
    }

    async fn of_apps_that_take_one_name_at_once_one_gets_it(it) {
        let apps = [(); 6].map(|()| AppId::random());
        for app in apps {
            it.store.name_app(app, app.to_string().parse().unwrap()).await.unwrap().unwrap();
        }
        for name in (0..30).map(|round| format!("blog-{round}")) {
            let renames = join_all(apps.map(|app| it.store.name_app(app, name.parse().unwrap())));
            assert_eq!(renames.await.into_iter().filter_map(|it| it.unwrap().ok()).count(), 1);
        }
    }

    async fn claim_silent_for_ten_minutes_is_taken_over_and_its_holder_can_change_nothing(it) {
        let old = won(it.replica().await.press(it.page("old").await).await.unwrap().0);
        it.pass_ten_minutes();
        let new = it.win(&it.page("new").await).await;
        assert_eq!(it.status(old.job.deployment).await, Status::Interrupted);

        let wake_up = async || {
            let before = it.store.app(it.app).await.unwrap();
            let writes = [
                old.beat().await,
                old.append_log(&lines(1..=1)).await,
                old.begin_release().await,
                old.hold_requests().await,
                old.go_live(&Served::Nothing).await,
                old.end(Status::Failed, &Problem::internal("late")).await,
            ];
            assert_eq!(writes, [const { Err(ClaimError::Lost) }; 6]);
            assert_eq!(it.store.app(it.app).await.unwrap(), before);
        };
        wake_up().await;
        let new = it.finish(new).await;
        wake_up().await;
        assert_eq!(it.live().await, Some(new));
        assert_eq!(it.store.read_log(old.job.deployment, 0).await.unwrap().lines, []);
    }

    async fn slow_build_that_still_beats_keeps_its_claim(it) {
        let slow = won(it.replica().await.press(it.page("slow").await).await.unwrap().0);
        for _ in 0..3 {
            it.pass_ten_minutes();
            slow.beat().await.unwrap();
            assert_eq!(it.store.sweep().await.unwrap(), 0);
            let answer = it.conflict(&it.page("other").await).await;
            assert!(matches!(answer, Conflict::PublishInProgress { same: false, .. }));
        }
        assert_eq!(Some(it.finish(slow).await), it.live().await);
    }

    async fn server_that_slept_keeps_its_own_claim_until_it_lets_go(it) {
        let claim = it.win(&it.page("one").await).await;
        let id = claim.job.deployment;
        it.pass_ten_minutes();
        assert_eq!(it.store.sweep().await.unwrap(), 0);
        drop(claim);
        assert_eq!(it.store.sweep().await.unwrap(), 1);
        let end = it.store.read_log(id, 0).await.unwrap().end.unwrap();
        assert_eq!((end.deployment.status, end.app.running), (Status::Interrupted, None));
    }

    async fn silent_holder_does_not_replace_what_a_press_was_told_is_up_to_date(it) {
        let live = it.publish("one").await;
        let silent = won(it.replica().await.press(it.page("two").await).await.unwrap().0);
        it.pass_ten_minutes();
        assert!(matches!(it.send(&it.page("one").await).await, ClaimOutcome::Unchanged(id) if id == live));
        assert_eq!(silent.go_live(&Served::Nothing).await, Err(ClaimError::Lost));
    }

    async fn retry_does_not_carry_the_previous_attempts_error(it) {
        let mut press = it.page("one").await;
        let failed = it.fail(&press).await;
        assert!(matches!(it.send(&press).await, ClaimOutcome::Repeated(id) if id == failed));
        press.envelope.attempt += 1;
        let retry = it.win(&press).await;
        assert_eq!(it.store.app(it.app).await.unwrap().running.unwrap().error, None);
        let retry = it.store.deployment(it.finish(retry).await).await.unwrap();
        assert_eq!((retry.status, retry.error), (Status::Live, None));
        assert!(it.store.deployment(failed).await.unwrap().error.is_some());
    }

    async fn acknowledged_cancel_stands_even_if_the_build_succeeds(it) {
        let live = it.publish("one").await;
        let claim = it.win(&it.page("two").await).await;
        let ada = Actor { name: "Ada".into(), ..Actor::default() };
        let asking = it.store.request_cancel(claim.job.deployment, ada.clone());
        assert_eq!(tokio::join!(claim.canceled(), asking), (ada.clone(), Ok(())));
        assert_eq!(claim.go_live(&Served::Nothing).await, Err(ClaimError::Canceled(ada.clone())));
        claim.end(Status::Failed, &Problem::internal("killed")).await.unwrap();
        assert_eq!((it.status(claim.job.deployment).await, it.live().await), (Status::Canceled, Some(live)));
        assert_eq!(it.store.request_cancel(live, ada).await.unwrap_err().code, Code::TooLate);
    }

    async fn log_resumes_anywhere_with_each_line_once_and_the_end_last(it) {
        let claim = it.win(&it.page("one").await).await;
        for _written_twice in 0..2 {
            claim.append_log(&lines(1..=6000)).await.unwrap();
        }
        let id = it.finish(claim).await;
        let mut seen = Vec::new();
        loop {
            let page = it.store.read_log(id, 7 + seen.len() as u64).await.unwrap();
            seen.extend(page.lines);
            if page.end.is_some() {
                break;
            }
        }
        assert!(seen == lines(8..=6000));
    }

    async fn callers_that_stall_while_they_wait_their_turn_hold_up_nobody(it) {
        it.publish("one").await;
        // As the stream of a follower whose socket is full, each is polled once and then no more.
        let mut stalled: Vec<_> = (0..500).map(|_| Box::pin(it.store.app(it.app))).collect();
        stalled.iter_mut().for_each(|read| drop(read.now_or_never()));
        assert!(timeout(PATIENCE, it.live()).await.unwrap().is_some());
    }

    async fn failure_gives_one_notice_and_a_lost_race_or_a_cancel_gives_none(it) {
        let canceled = it.win(&it.page("one").await).await;
        it.conflict(&it.page("one").await).await;
        it.store.request_cancel(canceled.job.deployment, Actor::default()).await.unwrap();
        canceled.end(Status::Failed, &Problem::internal("killed")).await.unwrap();
        let failed = it.fail(&it.page("two").await).await;

        let taken = join_all((0..6).map(|_| it.store.take_notice("test"))).await;
        let taken: Vec<_> = taken.into_iter().filter_map(Result::unwrap).collect();
        assert_eq!(taken.iter().map(|notice| notice.deployment.id).collect::<Vec<_>>(), [failed]);

        let pass_a_day = || it.sql("UPDATE notices SET due_at = due_at - 86400000");
        pass_a_day();
        let again = it.store.take_notice("test").await.unwrap().expect("it was never sent");
        it.store.mark_notice_sent("test", again.id).await.unwrap();
        pass_a_day();
        assert!(it.store.take_notice("test").await.unwrap().is_none());
    }
}
