use std::{fs, path::Path};

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use shiponce_protocol::{AppId, Recipe, Status};
use shiponce_tests::{
    Gate, Home, Server,
    postgres::{Postgres, sql},
    raw::Packed,
    until,
};

use crate::cluster::{Cluster, metric, page_of, start_build};

fn bytes_below(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).unwrap().flatten();
    let size = |path: &Path| {
        if path.is_dir() { bytes_below(path) } else { path.metadata().map_or(0, |it| it.len()) }
    };
    entries.map(|entry| size(&entry.path())).sum()
}

#[tokio::test]
async fn sixty_publishes_over_three_processes_run_one_build_which_all_count_and_serve() {
    let (cluster, gate, app) = (Cluster::on(Postgres::shared()), Gate::opened(), AppId::random());
    let servers: [_; 3] = cluster.replicas(&[]).await;
    let (apis, slug) = (servers.each_ref().map(|server| server.raw()), app.to_string());
    for page in ["first", "second"] {
        gate.close();
        let site = Packed::built(page, &format!("{} && rm -r dist", gate.command()));
        let presses =
            apis.iter().cycle().take(60).map(|api| api.publish(app, &slug, &site, json!({})));
        let answers = join_all(presses).await;
        gate.open();
        assert_eq!(answers.iter().filter(|answer| answer.status == 202).count(), 1);
        assert!(answers.iter().all(|answer| answer.deployment() == answers[0].deployment()));
        let logs = join_all(apis.iter().map(|api| api.follow(answers[0].deployment(), 0))).await;
        for (server, (lines, _)) in servers.iter().zip(&logs) {
            assert_eq!((lines, page_of(server, app).await), (&logs[0].0, page.into()));
        }
    }
    assert_eq!(gate.builds(), ["first", "second"]);
    let all = servers.each_ref();
    assert_eq!(metric(&all, "shiponce_claims_won_total").await, 2.0);
    assert_eq!(metric(&all, "shiponce_claims_joined_total").await, 118.0);
    assert_eq!(metric(&all, "shiponce_build_duration_seconds_count{status=\"ready\"}").await, 2.0);
}

#[tokio::test]
async fn every_replica_serves_the_new_version_by_the_time_that_anyone_is_told_live() {
    let (cluster, app) = (Cluster::on(Postgres::shared()), AppId::random());
    let [one, other] = cluster.replicas(&[]).await;
    let (builder, visitor) = (one.raw(), other.raw());
    for version in (0..30).map(|version| version.to_string()) {
        builder.deploy(app, "blog", &Packed::page(&version)).await;
        assert_eq!(visitor.visit("blog.localhost").await, (200, version));
    }
}

#[tokio::test]
async fn any_replica_cancels_any_build_and_revokes_any_stream() {
    let (cluster, gate) = (Cluster::on(Postgres::shared()), Gate::shut());
    let [builder, other] = cluster.replicas(&[]).await;
    let id = start_build(&builder.raw(), AppId::random(), "one", &gate).await;

    let made = other.raw().call("POST /v1/tokens", json!({"name": "Ada", "scope": "read"})).await;
    let ada = builder.raw().with_token(made.text("secret"));
    let paths = ["/v1/events".into(), format!("/v1/deployments/{id}/log")];
    let streams =
        join_all(paths.iter().map(|path: &String| ada.request(Method::GET, path).send())).await;
    other.raw().call("DELETE /v1/tokens/Ada", Value::Null).await;
    assert_eq!(ada.get("/v1/apps").await.status, 401);
    for stream in streams {
        let text = stream.unwrap().error_for_status().unwrap().text().await.unwrap();
        assert!(!text.contains("event: end"), "it ended while the build ran");
    }

    other.raw().call(&format!("POST /v1/deployments/{id}/cancel"), json!({})).await;
    assert_eq!(other.raw().end_of(&id).await.deployment.status, Status::Canceled);
}

#[tokio::test]
async fn cache_of_s3_stays_within_its_limit_and_the_bucket_is_collected() {
    let cluster = Cluster::on(Postgres::shared());
    let options =
        ["--cache-size", "1MB", "--keep", "1", "--keep-uploads", "3s", "--collect-every", "200ms"];
    let [server] = cluster.replicas(&options).await;
    let (api, app) = (server.raw(), AppId::random());
    for letter in ["a", "b", "c", "d", "e", "f"] {
        let page = letter.repeat(400_000);
        api.deploy(app, "blog", &Packed::of(&[("index.html", page.as_bytes())], Recipe::default()))
            .await;
        assert!(api.visit("blog.localhost").await == (200, page));
        assert!(bytes_below(&server.data().join("pack-cache")) <= 1_000_000);
    }
    let only_two_are_left =
        async || (bytes_below(&cluster.s3.objects()) / 400_000 == 2).then_some(());
    until("the bucket to be collected", only_two_are_left).await;
    let [fresh] = cluster.replicas(&["--cache-size", "1KB"]).await;
    assert!(fresh.raw().visit("blog.localhost").await == (200, "f".repeat(400_000)));
}

#[tokio::test]
async fn json_logs_name_the_app_and_the_deployment_and_hold_no_secret() {
    let (cluster, app) = (Cluster::on(Postgres::shared()), AppId::random());
    let [mut server] = cluster.replicas(&["--json-logs"]).await;
    let id = server.raw().deploy(app, "blog", &Packed::page("one")).await.deployment.id;
    let log = server.stop().await.stderr;
    let lines: Vec<Value> =
        log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(
        lines.iter().any(
            |line| line["span"]["app"] == json!(app) && line["span"]["deployment"] == json!(id)
        )
    );
    assert!(!log.contains(shiponce_tests::TOKEN) && !log.contains(&cluster.s3.variables()[3].1));
}

#[tokio::test]
async fn database_over_tls_is_used_only_if_its_certificate_is_trusted() {
    let postgres = Postgres::start();
    let (authority, plain) = (postgres.enable_tls(), postgres.new_database());
    let url = format!("{plain}?sslmode=verify-full");
    let home = Home::local();
    let serve = ["serve", "--listen", "127.0.0.1:0", "--data", "data", "--database", &url];
    let refused = home.run(home.path(), &serve).await;
    assert!(refused.code == 1 && refused.stderr.contains("certificate"), "{refused:#?}");

    let mut server = Server::stopped(&["--database", &url]);
    server.environment.push(("SSL_CERT_FILE".into(), authority.into()));
    server.start().await;
    server.raw().deploy(AppId::random(), "blog", &Packed::page("one")).await;
    let ours = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name = 'shiponce'";
    assert_eq!(sql(&plain, ours), "t");
}
