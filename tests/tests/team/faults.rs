use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;
use shiponce_protocol::{AppId, Status};
use shiponce_tests::{
    Gate, Home, Running, Server, Site, binary, is_alive,
    postgres::{Postgres, sql},
    raw::Packed,
    s3::S3,
    until,
};

use crate::cluster::{Cluster, metric, page_of, start_build};

const SHORT_CLAIMS: [&str; 4] = ["--heartbeat", "250ms", "--dead-after", "5s"];

#[tokio::test]
async fn followers_learn_that_the_building_replica_was_killed_and_the_app_publishes_again() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::shut(), AppId::random());
    let [mut builder, one, other] = cluster.replicas(&SHORT_CLAIMS).await;
    let id = start_build(&builder.raw(), app, "lost", &gate).await;
    let path = format!("/v1/deployments/{id}/log");
    let mut streams = Vec::new();
    for server in [&one, &other] {
        streams.push(server.raw().request(Method::GET, &path).send().await.unwrap());
    }
    builder.kill();
    for stream in streams {
        assert!(stream.text().await.unwrap().contains(r#""status":"interrupted""#));
    }
    assert!(!is_alive(gate.reached_by(1).await));
    one.raw().deploy(app, "blog", &Packed::page("next")).await;
    assert_eq!(page_of(&other, app).await, "next");
    assert_eq!(metric(&[&one, &other], "shiponce_claims_taken_over_total").await, 1.0);
}

#[tokio::test]
async fn replica_that_was_frozen_past_its_claim_changes_nothing_when_it_wakes() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::shut(), AppId::random());
    let [mut frozen, other] = cluster.replicas(&SHORT_CLAIMS).await;
    let old = start_build(&frozen.raw(), app, "old", &gate).await;
    frozen.signal(Signal::STOP);
    // Its build ends well, so it wakes with something to make live.
    gate.open();
    let (log, end) = other.raw().follow(&old, 0).await;
    assert_eq!(end.unwrap().deployment.status, Status::Interrupted);
    other.raw().deploy(app, "blog", &Packed::page("new")).await;
    let history = other.deployments(&app.to_string()).await;

    frozen.signal(Signal::CONT);
    until("it to give up", async || {
        frozen.log().contains("without recording a result").then_some(())
    })
    .await;
    assert_eq!(
        (page_of(&frozen, app).await, page_of(&other, app).await),
        ("new".into(), "new".into())
    );
    frozen.stop().await;
    assert_eq!(other.deployments(&app.to_string()).await, history);
    assert_eq!(other.raw().follow(&old, 0).await.0, log);
}

#[tokio::test]
async fn build_and_sites_outlive_a_crash_of_postgres() {
    let (postgres, gate) = (Postgres::start(), Gate::shut());
    let cluster = Cluster::on(&postgres);
    let [builder, other] = cluster.replicas(&[]).await;
    let shop = Site::new("shop", "shop");
    shop.write("unvisited.html", "never asked for");
    Home::of(builder.url()).publish(&shop).await;
    // It starts later, so it has only learned of the site.
    let [mut idle] = [cluster.stopped(&[])];
    idle.environment.push(("SHIPONCE_LOG".into(), "shiponce_api=debug".into()));
    idle.start().await;
    until("it to learn the site", async || idle.log().contains("learned").then_some(())).await;

    let (home, blog) = (Home::of(builder.url()), Site::gated("blog", "built", &gate));
    let publishing = home.start(&blog, &["publish", "--json"]);
    publishing.says("first line").await;
    let second = Home::of(other.url());
    let following = second.start(&blog, &["publish", "--app", "blog", "--json"]);
    following.says("first line").await;

    postgres.crash();
    gate.open();
    assert_eq!(idle.raw().visit("shop.localhost/unvisited").await, (200, "never asked for".into()));
    assert_eq!(idle.raw().get("/v1/apps").await.status, 503);
    until("its health to say so", async || {
        (idle.api("/healthz").await["status"] == "no_database").then_some(())
    })
    .await;
    until("the build to meet the outage", async || {
        builder.log().contains("trying again").then_some(())
    })
    .await;
    postgres.resume();

    for (run, outcome) in
        [(publishing.finish().await, "published"), (following.finish().await, "followed")]
    {
        run.ended(outcome, 0);
        assert_eq!(
            (run.stderr.matches("first line").count(), run.stderr.matches("last line").count()),
            (1, 1)
        );
    }
    assert_eq!(gate.builds().len(), 1);
    until("it to catch up", async || {
        (idle.raw().visit("blog.localhost").await.1 == "built").then_some(())
    })
    .await;
}

#[tokio::test]
async fn file_that_a_collection_has_moved_is_served_without_the_database() {
    let postgres = Postgres::start();
    let url = postgres.new_database();
    let mut server = Server::stopped(&["--database", &url, "--keep=1", "--collect-every=300ms"]);
    server.environment.push(("SHIPONCE_LOG".into(), "shiponce_api=debug".into()));
    server.start().await;
    let (home, site) = (Home::of(server.url()), Site::empty("blog"));
    site.write("shared.txt", "shared");
    for version in 0..4 {
        site.write("index.html", (0..2000).map(|_| fastrand::alphabetic()).collect::<String>());
        home.publish(&site).await;
        assert_eq!(server.deployments("blog").await[0]["number"], version + 1);
    }
    until("the pruning", async || (server.deployments("blog").await.len() == 2).then_some(()))
        .await;
    let first = sql(&url, "SELECT id FROM packs ORDER BY stored_at LIMIT 1");
    until("the first pack to go", async || {
        sql(&url, "UPDATE packs SET stored_at = 0, unused_since = unused_since - 86400000");
        sql(&url, &format!("SELECT 1 FROM packs WHERE id = {first}")).is_empty().then_some(())
    })
    .await;
    let rounds = || server.log().matches("learned").count();
    let before = rounds();
    until("it to learn of that", async || (rounds() > before + 1).then_some(())).await;

    postgres.crash();
    assert_eq!(server.raw().visit("blog.localhost/shared.txt").await, (200, "shared".into()));
}

#[tokio::test]
async fn sites_are_served_while_postgres_hangs() {
    let (postgres, app) = (Postgres::start(), AppId::random());
    let cluster = Cluster::on(&postgres);
    let [server] = cluster.replicas(&[]).await;
    server.raw().deploy(app, &app.to_string(), &Packed::page("one")).await;
    assert_eq!(page_of(&server, app).await, "one");
    let frozen = postgres.freeze();
    assert_eq!(page_of(&server, app).await, "one");
    assert_eq!(server.api("/healthz").await["status"], "no_database");
    drop(frozen);
    until("it to be back", async || (server.api("/healthz").await["status"] == "ok").then_some(()))
        .await;
    server.raw().deploy(app, "blog", &Packed::page("two")).await;
    assert_eq!(page_of(&server, app).await, "two");
}

#[tokio::test]
async fn replica_catches_up_on_what_it_missed_while_it_could_not_listen() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::shut(), AppId::random());
    let [builder, other] = cluster.replicas(&[]).await;
    let id = start_build(&builder.raw(), app, "one", &gate).await;
    let path = format!("/v1/deployments/{id}/log");
    let mut stream = other.raw().request(Method::GET, &path).send().await.unwrap();
    while !str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap().contains("first line") {
    }

    other.signal(Signal::STOP);
    sql(
        &cluster.database,
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
         WHERE datname = current_database() AND pid <> pg_backend_pid()",
    );
    gate.open();
    until("it to be live", async || (page_of(&builder, app).await == "one").then_some(())).await;
    other.signal(Signal::CONT);
    let rest = stream.text().await.unwrap();
    assert!(rest.contains("last line") && rest.contains(r#""status":"live""#), "{rest}");
}

#[tokio::test]
async fn sigterm_refuses_new_claims_and_lets_a_build_finish() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::shut(), AppId::random());
    let [mut leaving, other] = cluster.replicas(&[]).await;
    let api = leaving.raw();
    let id = start_build(&api, app, "one", &gate).await;
    let stream =
        api.request(Method::GET, &format!("/v1/deployments/{id}/log")).send().await.unwrap();
    let (run, ()) = tokio::join!(leaving.stop(), async {
        until("it to be stopping", async || {
            (api.get("/healthz").await.status == 503).then_some(())
        })
        .await;
        assert_eq!(
            api.publish(AppId::random(), "new", &Packed::page("new"), json!({})).await.status,
            503
        );
        gate.open();
    });
    assert_eq!((run.code, page_of(&other, app).await), (0, "one".into()));
    assert!(stream.text().await.unwrap().contains(r#""status":"live""#));
}

#[tokio::test]
async fn claim_that_outlasts_the_grace_period_is_freed_at_once() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::shut(), AppId::random());
    let [mut leaving, other] = cluster.replicas(&["--grace", "100ms"]).await;
    let id = start_build(&leaving.raw(), app, "one", &gate).await;
    assert_eq!(leaving.stop().await.code, 0);
    assert_eq!(other.api(&format!("/v1/deployments/{id}")).await["status"], "interrupted");
    assert_eq!(
        other.raw().deploy(app, "blog", &Packed::page("two")).await.deployment.status,
        Status::Live
    );
}

#[tokio::test]
async fn storage_that_hangs_is_given_up() {
    let cluster = Cluster::on(Postgres::shared());
    let [server] = cluster.replicas(&[]).await;
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut backup = std::process::Command::new(binary("shiponce"));
    backup
        .args(["backup", "new", "--data=.", "--database", &cluster.database])
        .args(["--storage", S3::STORAGE])
        .current_dir(server.data())
        .envs(cluster.s3.variables())
        .env("AWS_ENDPOINT", format!("http://{}", silent.local_addr().unwrap()));
    let run = Running::start(backup).finish().await;
    assert!(run.stderr.contains("can't use its storage"), "{run:#?}");
}
