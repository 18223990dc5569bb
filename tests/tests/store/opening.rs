use futures_util::future::join_all;
use shiponce_protocol::{Code, Status};
use shiponce_store::{Config, Store};
use shiponce_tests::{
    postgres::{Postgres, sql},
    until,
};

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

#[tokio::test]
async fn database_that_no_server_has_used_is_not_backed_up() {
    let (folder, url) = (tempfile::tempdir().unwrap(), Postgres::shared().new_database());
    let config = Config { database: Some(url.clone()), ..Config::new(folder.path()) };
    assert_eq!(Store::open_beside_server(config).await.err().unwrap().code, Code::NotFound);
    assert_eq!(sql(&url, "SELECT to_regclass('shiponce')"), "");
}

#[tokio::test]
async fn user_who_may_not_make_tables_is_told_what_to_grant() {
    let (folder, url) = (tempfile::tempdir().unwrap(), Postgres::shared().new_database());
    sql(&url, "CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    let database = Some(url.replace("postgres@", "guest@"));
    let refusal = Store::open(Config { database, ..Config::new(folder.path()) }).await;
    assert!(refusal.err().unwrap().hint.contains("owner"));
}

#[tokio::test]
async fn connection_made_to_a_standby_during_a_failover_is_not_kept() {
    let it = Fixture::on_postgres().await;
    let url = it.config.database.as_ref().unwrap();
    let (server, name) = url.rsplit_once('/').unwrap();
    let administer = |statement: String| sql(&format!("{server}/postgres"), &statement);
    let rename = async || it.store.name_app(it.app, "blog".parse().unwrap()).await;
    administer(format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    administer(format!(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'"
    ));
    assert_eq!(rename().await.unwrap_err().code, Code::Unreachable);
    administer(format!("ALTER DATABASE {name} RESET default_transaction_read_only"));
    until("a write to succeed", async || rename().await.ok()).await.unwrap();
}
