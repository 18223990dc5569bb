//! A live app is kept running, and its output can be read.

use shiponce_tests::{Home, Server, Site, get, podman::write_web_app, try_get, until};

use crate::rig::Rig;

#[tokio::test]
async fn app_comes_back_after_its_own_death_a_reboot_and_its_removal() {
    let mut rig = Rig::with_app("").await;
    rig.publish("v1").await;
    let url = rig.server.link("app");
    assert_eq!(get(format!("{url}die")).await.status, 502);
    until("the app", async || try_get(&url).await.ok().filter(|page| page.status == 200)).await;

    for damage in [&["stop", "--all"][..], &["rm", "--all", "--force"]] {
        rig.server.kill();
        rig.podman.run(damage);
        rig.server.start().await;
        // With no visitor to wake it.
        until("a running app", async || rig.podman.run(["ps", "-q"]).lines().next().map(drop))
            .await;
        assert_eq!(rig.page("").await, "v1");
    }
}

#[tokio::test]
async fn what_an_app_prints_is_shown_without_its_secrets() {
    let rig = Rig::with_app("").await;
    rig.command(&["env", "set", "API_TOKEN=sk-walrus-otter"]).await;
    let build = rig.publish("v1").await.stderr;
    assert!(!build.contains("walrus"), "{build}");
    assert_eq!(rig.page("token").await, "sk-walrus-otter");
    // The container still holds the old value.
    rig.command(&["env", "set", "API_TOKEN=another-value"]).await;
    let run = rig.home.run(&rig.site, &["logs", "--app-logs"]).await;
    assert!(format!("{}{}", run.stdout, run.stderr).contains("starting v1 with ***\n"), "{run:#?}");
}

#[tokio::test]
async fn with_no_engine_the_press_says_how_to_get_one() {
    let site = Site::empty("app");
    write_web_app(site.path(), "v1");
    let mut server = Server::stopped(&[]);
    let absent = format!("unix://{}/no-socket", site.path().display());
    server.environment.push(("DOCKER_HOST".into(), absent.into()));
    server.start().await;
    let run = Home::of(server.url()).run(&site, &["publish", "--json"]).await;
    let error = &run.ended("failed", 1)["error"];
    assert_eq!(error["code"], "missing_tool");
    assert!(error["hint"].as_str().unwrap().contains("Install Docker"), "{error}");
}
