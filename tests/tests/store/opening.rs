use futures_util::future::join_all;
use shiponce_protocol::{Code, Status};
use shiponce_store::{Config, Store};
use shiponce_tests::postgres::Postgres;

use crate::fixture::Fixture;

on_both_databases! {
    async fn data_of_a_newer_release_is_refused(it) {
        let is_sqlite = it.config.database.is_none();
        it.sql(if is_sqlite { "PRAGMA user_version = 99" } else { "UPDATE shiponce SET schema_version = 99" });
        let refusal = Store::open_beside_server(it.config.clone()).await.err().unwrap();
        assert_eq!(refusal.code, Code::NewerData);
    }

    async fn storage_that_is_not_the_databases_is_refused(it) {
        let storage = Some(it.config.data.join("other").display().to_string());
        let refusal = Store::open_beside_server(Config { storage, ..it.config.clone() }).await.err().unwrap();
        assert!(refusal.hint.contains("--storage"), "{refusal:?}");
    }
}

#[tokio::test]
async fn sqlite_has_one_server_which_ends_the_claims_of_the_last_at_once() {
    let mut it = Fixture::on_sqlite().await;
    let id = it.win(&it.page("one").await).await.job.deployment;
    let second = Store::open(it.config.clone()).await.err().unwrap();
    assert!(second.message.contains("Another server"), "{second}");
    it.store = it.replica().await;
    let restarted = Store::open(it.config.clone()).await.unwrap();
    assert_eq!(restarted.deployment(id).await.unwrap().status, Status::Interrupted);
}

#[tokio::test]
async fn replicas_that_start_together_migrate_once_and_agree_on_one_key() {
    let folder = tempfile::tempdir().unwrap();
    let config =
        Config { database: Some(Postgres::shared().new_database()), ..Config::new(folder.path()) };
    for opened in join_all((0..6).map(|_| Store::open(config.clone()))).await {
        opened.map(drop).unwrap();
    }
    let folders = std::fs::read_dir(folder.path().join("packs")).unwrap().flatten();
    assert_eq!(folders.filter(|it| it.path().join("variables.key").exists()).count(), 1);
}

#[tokio::test]
async fn bad_database_address_is_explained_without_its_password() {
    let folder = tempfile::tempdir().unwrap();
    let unknown = Postgres::shared().new_database().replace("postgres@", "postgres:hunter2@") + "x";
    for url in [unknown, "postgres://me:hunter2@127.0.0.1:port/db".into()] {
        let config = Config { database: Some(url), ..Config::new(folder.path()) };
        let refusal = format!("{:?}", Store::open(config).await.err().unwrap());
        assert!(refusal.contains("database") && !refusal.contains("hunter2"), "{refusal}");
    }
}
