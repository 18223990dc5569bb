//! What goes into an image, and what is left on the engine.

use std::process::Command;

use shiponce_protocol::AppId;
use shiponce_tests::{podman::DOCKERFILE, until};

use crate::rig::Rig;

#[tokio::test]
async fn image_gets_public_and_declared_variables_and_no_secret_file() {
    let rig = Rig::with_app("").await;
    rig.site.write(".env", "VITE_API=https://api\nDB_PASSWORD=hunter2");
    rig.site.write(".dockerignore", "*.md\n");
    rig.site.write("notes.md", "");
    rig.command(&["env", "set", "DECLARED=yes", "UNDECLARED=no"]).await;
    let look = "COPY . /src\nARG DECLARED\nRUN (ls /src; cat /src/.env; echo $DECLARED,$UNDECLARED.) > /version";
    rig.site.write("Dockerfile", format!("{DOCKERFILE}{look}"));
    rig.publish("").await;
    let expected = "Dockerfile\nversion\nVITE_API='https://api'\nyes,.\n";
    assert_eq!(rig.page("").await, expected);
}

#[tokio::test]
async fn image_build_ends_on_cancel_and_with_its_server() {
    let mut rig = Rig::with_app("").await;
    let mark = AppId::random().to_string();
    rig.site
        .write("Dockerfile", format!("{DOCKERFILE}RUN echo sle''eping; sleep 300; echo {mark}"));
    let is_running =
        || Command::new("pgrep").args(["-f", &mark]).output().unwrap().status.success();

    let running = rig.start("v1");
    running.says("sleeping").await;
    assert!(is_running());
    rig.command(&["cancel"]).await;
    running.finish().await.ended("canceled", 1);
    assert!(!is_running());

    let running = rig.start("v2");
    running.says("sleeping").await;
    rig.server.kill();
    until("the build to end", async || (!is_running()).then_some(())).await;
}

#[tokio::test]
async fn clean_up_takes_only_our_own_unneeded_images_and_containers() {
    let mut rig = Rig::with_app("").await;
    rig.publish("v1").await;
    let images = || rig.podman.run(["images", "--format={{.Repository}}:{{.Tag}}"]);
    let live = images().lines().find(|name| name.contains("shiponce")).unwrap().to_owned();
    // Another server's image, and a container that somebody runs by hand from ours.
    let theirs = format!("localhost/shiponce-other/app:{}", AppId::random());
    rig.podman.run(["tag", &live, &theirs]);
    rig.podman.run(["run", "--detach", "--name=by-hand", "--env=PORT=80", &live]);
    rig.start("crash").finish().await.ended("failed", 1);

    rig.server.arguments.extend(["--collect-every".into(), "1s".into()]);
    rig.server.start().await;
    until("clean-up", async || (images().matches("shiponce").count() == 2).then_some(())).await;
    assert!(images().contains(&live) && images().contains(&theirs));
    assert!(rig.podman.run(["ps", "--format={{.Names}}"]).contains("by-hand"));
    assert_eq!(rig.page("").await, "v1");
}

#[tokio::test]
async fn clean_up_takes_the_earlier_stages_of_an_image_with_it() {
    let mut rig = Rig::with_app("").await;
    let images = |rig: &Rig| rig.podman.run(["images", "--all", "--quiet"]);
    let before = images(&rig);
    rig.site
        .write("Dockerfile", format!("{DOCKERFILE}RUN mkdir /a\n{DOCKERFILE}COPY --from=0 /a /a"));
    rig.start("crash").finish().await.ended("failed", 1);
    assert_ne!(images(&rig), before);
    rig.server.arguments.extend(["--collect-every".into(), "1s".into()]);
    rig.server.start().await;
    until("clean-up", async || (rig.podman.stored_images() == 1).then_some(())).await;
    assert_eq!(images(&rig), before);
}
