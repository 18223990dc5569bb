use std::{fs, path::PathBuf, time::Duration};

use shiponce_content::{Kind, Object, Source, pack};
use shiponce_protocol::{AppId, Intent, LineKind, LogLine, Origin, Recipe, Status, WorkspaceId};
use shiponce_store::{Config, PressRequest, Store};
use shiponce_tests::raw::Packed;

use crate::fixture::{Fixture, KEEP, noise};

fn pass_two_days(it: &Fixture) {
    it.sql(
        "UPDATE packs SET stored_at = stored_at - 172800000, unused_since = unused_since - 172800000;
         UPDATE deployments SET replaced_at = replaced_at - 172800000",
    );
}

async fn tidy(it: &Fixture) {
    for _ in 0..2 {
        pass_two_days(it);
        it.store.prune_deployments().await.unwrap();
        it.store.collect_content().await.unwrap();
    }
}

async fn holds(store: &Store, app: AppId, bytes: &[u8]) -> bool {
    store.content(app).read_one(Kind::Chunk.hash(bytes)).await.is_ok_and(|read| read == bytes)
}

fn stored_files(it: &Fixture) -> impl Iterator<Item = PathBuf> {
    let folder =
        fs::read_dir(it.config.data.join("packs")).unwrap().next().unwrap().unwrap().path();
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path())
}

fn bytes_in_storage(it: &Fixture) -> u64 {
    stored_files(it).map(|file| file.metadata().unwrap().len()).sum()
}

on_both_databases! {
    async fn newest_deployments_are_kept_and_the_disk_space_of_the_rest_is_freed(it) {
        let (shared, versions) = (noise(100), [(); 8].map(|()| noise(400_000)));
        for (number, bytes) in versions.iter().enumerate() {
            let site = Packed::of(&[("shared", &shared), ("video", bytes)], Recipe::default());
            // Only the first pack has the shared file, as with a real client.
            let new = pack::records(&site.pack).unwrap().into_iter().skip(number.min(1));
            let pack = pack::encode(&new.map(|record| record.object(&site.pack)).collect::<Vec<_>>());
            it.deploy(&it.press_of(&Packed { pack, ..site }).await).await;
        }
        tidy(it).await;
        let kept = it.store.history(it.app).await.unwrap().deployments;
        assert_eq!(kept.iter().map(|kept| kept.number).collect::<Vec<_>>(), [8, 7, 6]);
        for (number, bytes) in versions.iter().enumerate() {
            assert_eq!(holds(&it.store, it.app, bytes).await, number >= 5, "version {number}");
        }
        assert!(holds(&it.store, it.app, &shared).await);
        assert_eq!(bytes_in_storage(it) / 400_000, u64::from(KEEP));
    }

    async fn live_deployment_and_the_one_before_it_outlast_any_number_of_failures(it) {
        let (before, live) = (it.publish("before").await, it.publish("live").await);
        for number in 0..KEEP * 2 {
            it.fail(&it.page(&number.to_string()).await).await;
        }
        it.store.prune_deployments().await.unwrap();
        assert_eq!(it.status(before).await, Status::Ready);
        tidy(it).await;
        assert!(it.store.deployment(before).await.is_err());
        assert_eq!(it.live().await, Some(live));
        assert!(holds(&it.store, it.app, b"live").await);
    }

    async fn notice_is_forgotten_with_its_deployment_but_not_before_it_is_sent(it) {
        for number in 0..KEEP + 2 {
            let id = it.fail(&it.page(&number.to_string()).await).await;
            if number > 0 {
                it.store.mark_notice_sent("test", id.to_string()).await.unwrap();
            }
        }
        it.store.prune_deployments().await.unwrap();
        it.store.prune_records().await.unwrap();
        assert_eq!(it.rows_in("notices"), KEEP + 1);
        assert_eq!(it.store.take_notice("test").await.unwrap().unwrap().deployment.number, 1);
    }

    async fn running_rollback_keeps_what_it_brings_back(it) {
        let oldest = it.publish("oldest").await;
        for number in 0..KEEP * 2 {
            it.publish(&number.to_string()).await;
        }
        let rollback = it.win(&it.request(Intent::Rollback { deployment_id: oldest })).await;
        tidy(it).await;
        it.finish(rollback).await;
        tidy(it).await;
        assert!(holds(&it.store, it.app, b"oldest").await);
    }

    async fn upload_is_kept_while_it_is_young_or_a_build_runs(it) {
        it.publish("live").await;
        it.page("uploaded").await;
        it.store.collect_content().await.unwrap();
        let build = it.win(&it.page("building").await).await;
        tidy(it).await;
        let content = it.store.content(it.app);
        content.keep_only(content.survey().await.unwrap()).await.unwrap();
        assert!(holds(&it.store, it.app, b"uploaded").await);
        it.finish(build).await;
        tidy(it).await;
        assert!(!holds(&it.store, it.app, b"uploaded").await);
    }

    async fn pack_that_the_storage_did_not_delete_goes_in_a_later_round(it) {
        it.press_of(&Packed::of(&[("large", &noise(400_000))], Recipe::default())).await;
        let pack = stored_files(it).find(|file| !file.ends_with("variables.key")).unwrap();
        fs::remove_file(&pack).unwrap();
        fs::create_dir(&pack).unwrap();
        for is_due in [false, true] {
            pass_two_days(it);
            assert_eq!(it.store.collect_content().await.is_err(), is_due);
        }
        fs::remove_dir(&pack).unwrap();
        fs::write(&pack, "back").unwrap();
        it.store.collect_content().await.unwrap();
        assert!(!pack.exists() && it.rows_in("packs") == 0);
    }

    async fn what_an_absent_workspace_last_pressed_is_kept(it) {
        let mut press = it.page("away").await;
        press.envelope.origin = Some(Origin { workspace: WorkspaceId::random(), sequence: 1 });
        it.deploy(&press).await;
        for number in 0..KEEP * 2 {
            it.publish(&number.to_string()).await;
        }
        tidy(it).await;
        assert!(holds(&it.store, it.app, b"away").await && !holds(&it.store, it.app, b"0").await);
    }

    async fn publish_in_the_middle_of_a_collection_keeps_its_content(it) {
        it.publish("live").await;
        let (content, unused) = (it.store.content(it.app), it.page("unused").await);
        pass_two_days(it);
        let survey = content.survey().await.unwrap();
        it.deploy(&unused).await;
        content.keep_only(survey).await.unwrap();
        assert!(holds(&it.store, it.app, b"unused").await);
    }

    async fn upload_in_the_middle_of_a_collection_keeps_what_it_names(it) {
        let (content, site) = (it.store.content(it.app), Packed::page("old"));
        content.put_pack(pack::encode([&Object::new(Kind::Chunk, "old")])).await.unwrap();
        pass_two_days(it);
        let survey = content.survey().await.unwrap();
        let tree = pack::records(&site.pack).unwrap()[1].object(&site.pack);
        content.put_pack(pack::encode([&tree])).await.unwrap();
        content.keep_only(survey).await.unwrap();
        assert!(holds(&it.store, it.app, b"old").await);
    }

    async fn adopted_content_outlives_its_first_owners_need(it) {
        let site = Packed::page("shared");
        let press = it.press_of(&site).await;
        it.deploy(&press).await;
        let theirs = PressRequest { app: AppId::random(), slug: "shop".parse().ok(), ..press };
        it.store.content(theirs.app).adopt(site.id).await.unwrap();
        it.deploy(&theirs).await;
        for number in 0..KEEP * 2 {
            it.publish(&number.to_string()).await;
        }
        tidy(it).await;
        assert!(holds(&it.store, theirs.app, b"shared").await && !holds(&it.store, it.app, b"shared").await);
    }

    async fn copy_to_either_database_has_everything_and_no_running_claim(it) {
        let large = noise(400_000);
        it.deploy(&it.press_of(&Packed::of(&[("large", &large)], Recipe::default())).await).await;
        let live = it.publish("small").await;
        let running = it.win(&it.page("running").await).await;
        for target in [Fixture::on_sqlite().await, Fixture::on_postgres().await] {
            it.replica().await.copy_into(target.store.clone()).await.unwrap();
            let app = target.store.app(it.app).await.unwrap();
            assert_eq!((app.live.unwrap().id, app.running), (live, None));
            assert!(holds(&target.store, it.app, &large).await && holds(&target.store, it.app, b"small").await);
            let refusal = it.store.copy_into(target.store.clone()).await.unwrap_err();
            assert!(refusal.message.contains("not empty"));
        }
        running.beat().await.unwrap();
    }
}

#[tokio::test]
async fn copy_may_take_longer_to_commit_than_a_transaction_may_be_idle() {
    let (it, target) = (Fixture::on_postgres().await, Fixture::on_postgres().await);
    let live = it.publish("one").await;
    target.sql(
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(6); RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON apps INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION slow()",
    );
    let impatient = Config { dead_after: Duration::from_secs(5), ..it.config.clone() };
    let source = Store::open_beside_server(impatient).await.unwrap();
    source.copy_into(target.store.clone()).await.unwrap();
    assert_eq!(target.store.app(it.app).await.unwrap().live.unwrap().id, live);
}

#[tokio::test]
async fn write_ahead_log_gives_its_space_back_after_a_large_write() {
    let it = Fixture::on_sqlite().await;
    let claim = it.win(&it.page("one").await).await;
    let size = || fs::metadata(it.config.data.join("server.db-wal")).unwrap().len() >> 20;
    let line =
        |number| LogLine { number, at: 0, kind: LineKind::Output, text: "x".repeat(1 << 20) };
    claim.append_log(&(1..=70).map(line).collect::<Vec<_>>()).await.unwrap();
    assert!(size() >= 70);
    it.finish(claim).await;
    assert!(size() <= 64);
}
