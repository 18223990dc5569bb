//! A volume outlives every version, and two never share it.

use shiponce_tests::{get, podman::DOCKERFILE};

use crate::{
    rig::{Rig, VOLUME},
    visitors::{Line, Visitors},
};

/// The app itself ends if it finds its volume open, so each success shows that it was not.
#[tokio::test]
async fn requests_wait_while_versions_hand_over_and_a_failure_brings_the_old_one_back() {
    let rig = Rig::with_app(VOLUME).await;
    rig.publish("v1").await;
    assert_eq!(rig.page("count").await, "1");
    let visitors = Visitors::start(&rig.server.link("app"));

    let mut slow = Line::slow(&rig.server, "v1").await;
    let running = rig.start("v2");
    running.says("the old one stops first").await;
    slow.say("\n").await;
    slow.hears("ended by v1").await;
    running.finish().await.ended("published", 0);
    assert_eq!(rig.page("count").await, "2");

    let run = rig.start("crash").finish().await;
    run.ended("failed", 1);
    assert!(run.stderr.contains("no database"), "{run:#?}");
    assert_eq!([rig.page("").await, rig.page("count").await], ["v2", "3"]);
    visitors.saw(&["v1", "v2"]).await;
}

#[tokio::test]
async fn volume_survives_an_unpublish_and_a_preview_never_sees_it() {
    let rig = Rig::with_app("").await;
    rig.site.write("Dockerfile", format!("{DOCKERFILE}VOLUME /data"));
    rig.command(&["env", "set", "API_TOKEN=live-only"]).await;
    rig.publish("v1").await;
    assert_eq!([rig.page("count").await, rig.page("token").await], ["1", "live-only"]);

    let preview = rig.command(&["publish", "--preview"]).await;
    let preview = async |path| get(format!("{}{path}", preview["url"].as_str().unwrap())).await;
    assert_eq!([preview("count").await.text(), preview("token").await.text()], ["1", ""]);

    rig.command(&["unpublish"]).await;
    rig.has_containers(0).await;
    assert_eq!(preview("").await.status, 404);
    rig.publish("v2").await;
    assert_eq!(rig.page("count").await, "2");
}

#[tokio::test]
async fn server_killed_during_a_handover_brings_the_old_version_back() {
    let mut rig = Rig::with_app(VOLUME).await;
    rig.publish("v1").await;
    rig.page("count").await;
    let running = rig.start("sick");
    running.says("starting sick").await;
    drop(running);
    rig.server.start().await;
    assert_eq!([rig.page("").await, rig.page("count").await], ["v1", "2"]);
}

#[tokio::test]
async fn publish_waits_for_an_app_that_a_backup_has_paused() {
    let rig = Rig::with_app(VOLUME).await;
    rig.publish("v1").await;
    rig.podman.run(["pause", "--all"]);
    let running = rig.start("v2");
    running.says("paused while a backup").await;
    rig.podman.run(["unpause", "--all"]);
    running.finish().await.ended("published", 0);
}

/// Backs up an app, and restores it to an empty engine. Returns a file's owner there.
async fn owner_after_a_restore(steps: &str) -> String {
    let rig = Rig::with_app(VOLUME).await;
    // MySQL, for one, has a folder of this name, which Podman leaves out of an ordinary copy.
    let data = "RUN mkdir -p /data/sys && ls > /data/sys/table && chown -R 1000 /data";
    rig.site.write("Dockerfile", format!("{DOCKERFILE}{data}\n{steps}"));
    rig.publish("v1").await;
    rig.page("count").await;
    let name = &rig.podman.containers()[0];
    let folder = tempfile::tempdir().unwrap();
    let backup = folder.path().join("backup");
    let operate = async |verb: &str, rig: &Rig| {
        let home = shiponce_tests::Home::local().with("DOCKER_HOST", rig.podman.host());
        let [backup, data] = [&*backup, rig.server.data()].map(|path| path.to_str().unwrap());
        home.json(&folder, &[verb, backup, "--data", data]).await;
    };
    operate("backup", &rig).await;
    assert_eq!(rig.page("count").await, "2");
    assert_eq!(rig.podman.containers().len(), 1);

    let mut restored = Rig::stopped(&[]);
    operate("restore", &restored).await;
    restored.server.start().await;
    assert_eq!([restored.page("").await, restored.page("count").await], ["v1", "2"]);
    restored.podman.run(["exec", name, "busybox", "stat", "-c%u", "/data/sys/table"])
}

#[tokio::test]
async fn backup_brings_an_app_and_its_whole_volume_to_an_empty_engine() {
    assert_eq!(owner_after_a_restore("USER 1000").await, "1000\n");
}

#[tokio::test]
async fn backup_keeps_the_owners_of_an_app_that_starts_as_root() {
    assert_eq!(owner_after_a_restore("RUN busybox ln -s busybox /bin/tar").await, "1000\n");
}
