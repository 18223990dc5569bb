use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use serde_json::json;
use shiponce_protocol::{AppId, Recipe};
use shiponce_tests::{
    Home, Run, Server, Site,
    podman::{Podman, write_web_app},
    postgres::Postgres,
    raw::Packed,
};

use crate::cluster::Cluster;

/// Runs `backup` or `restore` with the server's own places and environment.
async fn run(command: &str, folder: &Path, server: &Server) -> Run {
    let mut home = Home::local();
    home.environment.extend(server.environment.clone());
    let mut arguments =
        vec![command, folder.to_str().unwrap(), "--data", server.data().to_str().unwrap()];
    arguments.extend(server.arguments.iter().map(String::as_str));
    home.run("/", &arguments).await
}

async fn succeed(command: &str, folder: &Path, server: &Server) {
    let run = run(command, folder, server).await;
    assert_eq!(run.code, 0, "{run:#?}");
}

#[tokio::test]
async fn backup_of_a_busy_server_restores_on_postgres_and_s3_and_back_again() {
    let (source, folder, app) =
        (Server::started(&[]).await, tempfile::tempdir().unwrap(), AppId::random());
    let (api, first, second) =
        (source.raw(), folder.path().join("first"), folder.path().join("second"));
    // Large enough to rest in the storage, and each file tells its version.
    let version = |number: usize| {
        let (page, large) = (number.to_string(), format!("{number:09} ").repeat(30_000));
        Packed::of(
            &[("index.html", page.as_bytes()), ("large.bin", large.as_bytes())],
            Recipe::default(),
        )
    };
    let oldest = api.deploy(app, "blog", &Packed::page("oldest")).await.deployment.id;
    api.deploy(app, "blog", &version(0)).await;
    api.call(&format!("PATCH /v1/apps/{app}/variables"), json!({"set": {"KEY": "sealed-value"}}))
        .await;
    api.call(&format!("PUT /v1/apps/{app}/domains/www.my.localhost"), json!({})).await;
    let token = api.call("POST /v1/tokens", json!({"name": "Ada", "scope": "publish"})).await;

    let is_done = AtomicBool::new(false);
    let publishing = async {
        for number in (1..15).take_while(|_| !is_done.load(SeqCst)) {
            api.deploy(app, "blog", &version(number)).await;
        }
    };
    tokio::join!(publishing, async {
        succeed("backup", &first, &source).await;
        is_done.store(true, SeqCst);
    });

    let cluster = Cluster::on(Postgres::shared());
    let (mut team, mut single) = (cluster.stopped(&[]), Server::stopped(&[]));
    succeed("restore", &first, &team).await;
    team.start().await;
    succeed("backup", &second, &team).await;
    succeed("restore", &second, &single).await;
    single.start().await;
    for server in [&team, &single] {
        let ada = server.raw().with_token(token.text("secret"));
        let number: usize = ada.visit("www.my.localhost").await.1.parse().unwrap();
        assert!(
            ada.visit("blog.localhost/large.bin").await.1 == format!("{number:09} ").repeat(30_000)
        );
        ada.deploy(app, "blog", &Packed::built("opened", "test $KEY = sealed-value")).await;
        assert_eq!(ada.visit("blog.localhost").await.1, "opened");
        let rollback = json!({"action": "rollback", "deployment_id": oldest});
        ada.end_of(ada.call(&format!("POST /v1/apps/{app}/switch"), rollback).await.deployment())
            .await;
        assert_eq!(ada.visit("blog.localhost").await.1, "oldest");
    }

    assert!(run("restore", &first, &team).await.stderr.contains("not empty"));
    assert!(run("backup", &first, &source).await.stderr.contains("not empty"));
    let unused = Server::stopped(&[]);
    assert!(
        run("backup", &folder.path().join("third"), &unused)
            .await
            .stderr
            .contains("no server's data")
    );
    fs::remove_file(first.join("backup-complete")).unwrap();
    assert!(run("restore", &first, &unused).await.stderr.contains("not a whole backup"));
}

#[tokio::test]
async fn container_app_comes_back_on_a_new_engine_with_its_volume() {
    let (engines, folder) = ([Podman::start(), Podman::start()], tempfile::tempdir().unwrap());
    let [mut old, mut new] = engines.each_ref().map(|podman| {
        let mut server = Server::stopped(&[]);
        server.environment.push(("DOCKER_HOST".into(), podman.host().into()));
        server
    });
    old.start().await;
    let site = Site::empty("shop");
    write_web_app(site.path(), "one");
    site.write("shiponce.toml", "[container]\nvolumes = [\"/data\"]\n");
    Home::of(old.url()).publish(&site).await;
    old.raw().visit("shop.localhost/count").await;

    succeed("backup", folder.path(), &old).await;
    let after_the_backup = old.raw().visit("shop.localhost/count").await;
    assert!(after_the_backup.1.contains('2'), "{after_the_backup:?}");
    succeed("restore", folder.path(), &new).await;
    new.start().await;
    assert_eq!(new.raw().visit("shop.localhost/count").await, after_the_backup);
}
