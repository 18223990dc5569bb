//! What a build gives, and how it fails.

use shiponce_tests::{Gate, Site, get};

use crate::{PUBLISH, failure, press, server_and_home};

#[tokio::test]
async fn each_way_to_fail_is_named_and_leaves_the_site_alone() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "live");
    let url = home.publish(&site).await;
    site.edit("never served");
    for (command, code, said) in [
        ("mkdir dist; cp index.html dist; exit 3", "build_failed", "exit status 3"),
        ("no-such-tool build", "missing_tool", "`no-such-tool` was not found"),
        ("kill -9 $$", "build_failed", "want of memory"),
        ("true", "empty_output", "\"dist\""),
        ("mkdir dist", "empty_output", "\"dist\""),
        ("mkdir dist; echo K=v > dist/.env", "empty_output", "Left out: .env"),
        ("ln -s .. dist", "invalid_recipe", "inside the project"),
    ] {
        site.build_with(command);
        let words = failure(&home, &site, code).await;
        assert!(words.contains(said), "{command}: {words}");
        assert_eq!(get(&url).await.text(), "live");
    }
}

#[tokio::test]
async fn missing_package_manager_is_named_with_its_remedy() {
    let mut server = shiponce_tests::Server::stopped(&[]);
    let site = Site::new("blog", "");
    server.environment.push(("PATH".into(), site.path().into()));
    server.start().await;
    site.write("package.json", r#"{"scripts": {"build": "x"}, "dependencies": {"x": "1"}}"#);
    site.write("pnpm-lock.yaml", "");
    let words = failure(&shiponce_tests::Home::of(server.url()), &site, "missing_tool").await;
    assert!(words.contains("`pnpm`") && words.contains("npm install --global pnpm"), "{words}");
}

#[tokio::test]
async fn build_starts_from_the_snapshot_alone_and_its_secrets_are_not_served() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "one");
    site.write(".env", "K=v");
    site.build_with(
        "test ! -e dist -a ! -e .env && mkdir dist && cp index.html dist && touch dist/id_rsa",
    );
    let url = home.publish(&site).await;
    site.edit("two");
    let log = press(&home, &site, "published").await.stderr;
    assert!(log.contains("Left out id_rsa: private key"), "{log}");
    assert_eq!(get(&url).await.text(), "two");
    assert_eq!(get(format!("{url}id_rsa")).await.status, 404);
    assert!(!site.path().join("dist").exists());
}

#[tokio::test]
async fn dependencies_are_kept_per_app_until_their_inputs_change() {
    let (_server, home) = server_and_home(&[]).await;
    // `public` is a source here, so the output is the folder that the build writes to.
    let script =
        "mkdir build && node -p \"require('is-number/package.json').version\" > build/index.html";
    let write = |site: &Site, version: &str| {
        let (scripts, needs) =
            (serde_json::json!({ "build": script }), serde_json::json!({ "is-number": version }));
        site.write(
            "package.json",
            serde_json::json!({ "scripts": scripts, "dependencies": needs }).to_string(),
        );
        site.write("public/index.html", "a source");
    };
    let installs = async |site: &Site, version: &str| {
        let run = press(&home, site, "published").await;
        assert_eq!(get(run.json()["url"].as_str().unwrap()).await.text().trim(), version);
        run.stderr.contains("$ npm install")
    };
    let (site, other) = (Site::empty("one"), Site::empty("other"));
    write(&site, "6.0.0");
    assert!(installs(&site, "6.0.0").await);
    site.write("edit", "");
    assert!(!installs(&site, "6.0.0").await);
    write(&other, "6.0.0");
    assert!(installs(&other, "6.0.0").await);
    write(&site, "7.0.0");
    assert!(installs(&site, "7.0.0").await);
}

#[tokio::test]
async fn build_past_the_cap_waits_says_so_and_keeps_its_claim() {
    let (server, home) = server_and_home(&["--max-builds", "1"]).await;
    let gate = Gate::shut();
    let [first, second, third] = ["a", "b", "c"].map(|name| Site::gated(name, name, &gate));
    let running = home.start(&first, PUBLISH);
    gate.reached_by(1).await;
    let [waiting, canceled] = [&second, &third].map(|site| home.start(site, PUBLISH));
    waiting.says("Waiting for another build to end").await;
    canceled.says("Waiting for another build to end").await;
    let joined = home.start(&second, PUBLISH);
    joined.says("Waiting for another build to end").await;

    home.json(&third, &["cancel"]).await;
    canceled.finish().await.ended("canceled", 1);
    home.publish(&Site::new("plain", "needs no turn")).await;
    assert_eq!(gate.builds(), ["a"]);
    gate.open();
    running.finish().await.ended("published", 0);
    waiting.finish().await.ended("published", 0);
    joined.finish().await.ended("followed", 0);
    assert_eq!(gate.builds(), ["a", "b"]);
    assert_eq!(server.deployments("b").await.len(), 1);
}

#[tokio::test]
async fn long_log_keeps_every_line_of_both_outputs_in_order() {
    let (_server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "");
    site.build_with("seq 100000; seq 100001 200000 >&2; printf 200001; mkdir dist; touch dist/a");
    let log = press(&home, &site, "published").await.stderr;
    assert!(log.lines().filter_map(|line| line.trim().parse::<u32>().ok()).eq(1..=200_001));
}
