use shiponce_protocol::{Base, Code, Conflict, Intent, Origin, Target, WorkspaceId};
use shiponce_store::{ClaimOutcome, PressRequest};

use crate::fixture::KEEP;

fn from(workspace: WorkspaceId, sequence: i64, mut press: PressRequest) -> PressRequest {
    press.envelope.origin = Some(Origin { workspace, sequence });
    press
}

on_both_databases! {
    async fn repeated_request_gets_its_deployment_and_the_same_content_is_up_to_date(it) {
        let press = it.page("one").await;
        let id = it.deploy(&press).await;
        assert!(matches!(it.send(&press).await, ClaimOutcome::Repeated(same) if same == id));
        assert!(matches!(it.send(&it.page("one").await).await, ClaimOutcome::Unchanged(same) if same == id));

        let Intent::Publish { snapshot, target, .. } = press.intent else { unreachable!() };
        assert_ne!(it.deploy(&it.request(Intent::Publish { snapshot, target, rebuild: true })).await, id);
        let reused = PressRequest { key: press.key, ..it.page("two").await };
        assert_eq!(it.store.press(reused).await.err().unwrap().code, Code::InvalidRequest);
    }

    async fn of_two_presses_behind_one_build_the_later_ends_up_live(it) {
        let running = it.win(&it.page("running").await).await;
        let (earlier, later) = (it.page("earlier").await, it.page("later").await);
        it.conflict(&earlier).await;
        it.conflict(&later).await;
        it.finish(running).await;
        let deployment_id = Some(it.deploy(&later).await);
        assert_eq!(it.conflict(&earlier).await, Conflict::Superseded { deployment_id });
    }

    async fn press_that_goes_back_to_the_building_content_outranks_one_in_between(it) {
        let running = it.win(&it.page("one").await).await;
        let between = it.page("two").await;
        it.conflict(&between).await;
        let joined = it.conflict(&it.page("one").await).await;
        assert!(matches!(joined, Conflict::PublishInProgress { same: true, .. }));
        let deployment_id = Some(it.finish(running).await);
        assert_eq!(it.conflict(&between).await, Conflict::Superseded { deployment_id });
    }

    async fn live_content_is_not_up_to_date_while_another_build_runs(it) {
        it.publish("one").await;
        let _running = it.win(&it.page("two").await).await;
        let answer = it.conflict(&it.page("one").await).await;
        assert!(matches!(answer, Conflict::PublishInProgress { same: false, .. }));
    }

    async fn request_that_arrives_after_its_successor_or_its_discard_starts_nothing(it) {
        let workspace = WorkspaceId::random();
        let discarded = from(workspace, 1, it.page("discarded").await);
        let (key, envelope) = (discarded.key.clone(), discarded.envelope.clone());
        assert_eq!(it.store.withdraw(it.app, key, Target::Live, envelope).await, Ok(None));
        assert_eq!(it.conflict(&discarded).await, Conflict::Superseded { deployment_id: None });

        it.deploy(&from(workspace, 3, it.page("newer").await)).await;
        let late = from(workspace, 2, it.page("late").await);
        assert_eq!(it.conflict(&late).await, Conflict::Superseded { deployment_id: None });
    }

    async fn forgetting_old_presses_changes_no_answer(it) {
        let (busy, away) = (WorkspaceId::random(), WorkspaceId::random());
        let first = from(busy, 1, it.page("first").await);
        let running = it.win(&first).await;
        let (waiting, bare) = (from(away, 1, it.page("waiting").await), it.page("bare").await);
        it.conflict(&waiting).await;
        it.conflict(&bare).await;
        it.finish(running).await;
        let mut kept = None;
        for sequence in 2..=6 {
            let press = from(busy, sequence, it.page(&sequence.to_string()).await);
            kept = Some((it.deploy(&press).await, press));
        }
        for sequence in 7..=50 {
            it.send(&from(busy, sequence, it.page("6").await)).await;
        }
        it.store.prune_deployments().await.unwrap();
        it.store.prune_records().await.unwrap();
        assert_eq!(it.rows_in("presses"), 20 + KEEP + 2);

        let (live, kept) = kept.unwrap();
        assert!(matches!(it.send(&kept).await, ClaimOutcome::Repeated(id) if id == live));
        for old in [first, waiting, bare] {
            assert!(matches!(it.conflict(&old).await, Conflict::Superseded { .. }));
        }
    }

    async fn queued_press_stops_at_somebody_elses_change_but_not_at_its_own(it) {
        let (workspace, base) = (WorkspaceId::random(), it.publish("base").await);
        let queued = async |sequence, text| {
            let mut press = from(workspace, sequence, it.page(text).await);
            press.envelope.base = Some(Base { last_change: Some(base) });
            press
        };
        it.deploy(&queued(1, "own").await).await;
        it.deploy(&queued(2, "own again").await).await;
        let theirs = it.publish("theirs").await;
        let answer = it.conflict(&queued(3, "stale").await).await;
        assert!(matches!(answer, Conflict::LiveChanged { deployment_id, .. } if deployment_id == theirs));
    }

    async fn rollback_during_a_build_happens_and_no_older_waiting_press_undoes_it(it) {
        let first = it.publish("one").await;
        let running = it.win(&it.page("two").await).await;
        let (waiting, rollback) = (it.page("three").await, it.request(Intent::Rollback { deployment_id: first }));
        it.conflict(&waiting).await;
        assert!(matches!(it.conflict(&rollback).await, Conflict::PublishInProgress { same: false, .. }));
        it.finish(running).await;
        let rolled_back = it.deploy(&rollback).await;
        assert_eq!(it.conflict(&waiting).await, Conflict::Superseded { deployment_id: Some(rolled_back) });
        assert_eq!(it.store.served(rolled_back).await, it.store.served(first).await);
    }

    async fn nothing_is_up_to_date_after_a_release_that_did_not_finish(it) {
        it.publish("one").await;
        let release = it.win(&it.page("two").await).await;
        release.begin_release().await.unwrap();
        drop(release);
        it.pass_ten_minutes();
        let again = it.publish("one").await;
        assert!(matches!(it.send(&it.page("one").await).await, ClaimOutcome::Unchanged(id) if id == again));
    }
}
