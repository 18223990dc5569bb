//! The app stays up through a republish, and through a failed one.

use shiponce_tests::podman::DOCKERFILE;

use crate::{
    rig::Rig,
    visitors::{Line, Visitors},
};

#[tokio::test]
async fn no_request_fails_across_ten_republishes_of_which_some_fail() {
    let rig = Rig::with_app("").await;
    rig.publish("v0").await;
    let visitors = Visitors::start(&rig.server.link("app"));
    let mut live = vec!["v0"];
    for version in ["v1", "v2", "crash1", "v3", "v4", "unbuildable", "v5", "crash2", "v6", "v7"] {
        let more = if version == "unbuildable" { "RUN echo no compiler; exit 1" } else { "" };
        rig.site.write("Dockerfile", format!("{DOCKERFILE}{more}"));
        let run = rig.start(version).finish().await;
        if version.starts_with('v') {
            run.ended("published", 0);
            live.push(version);
        } else {
            let (code, output) = match more {
                "" => ("start_failed", "no database at db:5432"),
                _ => ("build_failed", "\nno compiler"),
            };
            assert_eq!(run.ended("failed", 1)["error"]["code"], code);
            assert!(run.stderr.replace("\n  ", "\n").contains(output), "{run:#?}");
        }
        assert_eq!(rig.page("").await, live[live.len() - 1]);
    }
    visitors.saw(&live).await;
    rig.has_containers(1).await;
}

#[tokio::test]
async fn slow_request_and_socket_that_span_a_switch_complete_on_the_old_version() {
    let rig = Rig::with_app("").await;
    rig.publish("old").await;
    let mut slow = Line::slow(&rig.server, "old").await;
    let upgrade = "connection: upgrade\r\nupgrade: websocket";
    let mut socket = Line::open(&rig.server, "GET /socket", upgrade).await;
    socket.hears("101").await;
    // The second leaves time for the first one's clean-up.
    rig.publish("new").await;
    rig.publish("newer").await;
    rig.has_containers(2).await;
    assert_eq!(rig.page("").await, "newer");

    slow.say("\n").await;
    slow.hears("ended by old").await;
    socket.say("hello\n").await;
    socket.hears("old: hello").await;
    drop(socket);
    rig.has_containers(1).await;
}

#[tokio::test]
async fn unhealthy_version_is_never_served_and_cancel_removes_it() {
    let rig = Rig::with_app("[container]\nhealth = '/up'\nport = 3000").await;
    rig.publish("well").await;
    assert_eq!(rig.page("port").await, "3000");
    let visitors = Visitors::start(&rig.server.link("app"));
    let running = rig.start("sick");
    running.says("starting sick").await;
    rig.command(&["cancel"]).await;
    running.finish().await.ended("canceled", 1);
    assert_eq!(rig.podman.containers().len(), 1);
    visitors.saw(&["well"]).await;
}

#[tokio::test]
async fn rollback_builds_nothing_and_a_site_can_take_an_apps_place() {
    let rig = Rig::with_app("").await;
    rig.publish("app").await;
    let visitors = Visitors::start(&rig.server.link("app"));
    std::fs::remove_file(rig.site.path().join("Dockerfile")).unwrap();
    rig.site.edit("site");
    rig.publish("").await;
    rig.has_containers(0).await;
    let run = rig.home.run(&rig.site, &["rollback"]).await;
    assert!(run.code == 0 && !run.stderr.contains("Build image"), "{run:#?}");
    visitors.saw(&["app", "site", "app"]).await;
}
