//! However a build ends, none of its processes is left.

use std::{fs, time::Duration};

use rustix::process::Signal;
use shiponce_tests::{
    Gate, Home, Running, Server, Site, get, is_alive, postgres::Postgres, signal, until,
};
use tempfile::NamedTempFile;

use crate::{PUBLISH, press, server_and_home};

/// A build whose processes ignore TERM. One is an orphan, and one has left its session.
struct Stubborn(NamedTempFile);

impl Stubborn {
    fn write(site: &Site, ending: &str) -> Self {
        let list = NamedTempFile::new().unwrap();
        let path = list.path().display();
        site.build_with(&format!(
            "trap '' TERM; mkdir dist; cp index.html dist; echo $PPID $$ >> {path}; \
             sleep 600 & echo $! >> {path}; (sleep 600 & echo $! >> {path}); \
             setsid sleep 600 & echo $! >> {path}; echo all started; {ending}"
        ));
        Self(list)
    }

    async fn start(home: &Home, site: &Site) -> (Self, Running) {
        let (build, running) = (Self::write(site, "sleep 600"), home.start(site, PUBLISH));
        until("the build's processes", async || (build.pids().len() == 5).then_some(())).await;
        assert_eq!(build.alive().len(), 5);
        (build, running)
    }

    /// The watchdog's is first, and that of the process which left is last.
    fn pids(&self) -> Vec<u32> {
        let text = fs::read_to_string(&self.0).unwrap();
        text.split_whitespace().take(5).map(|pid| pid.parse().unwrap()).collect()
    }

    fn alive(&self) -> Vec<u32> {
        self.pids().into_iter().filter(|&pid| is_alive(pid)).collect()
    }

    async fn gone(&self) {
        until("the processes to end", async || self.alive().is_empty().then_some(())).await;
    }
}

/// Waits for one of the app's deployments to have this status.
async fn has_status(server: &Server, status: &str) {
    let has_it = |deployment: &serde_json::Value| deployment["status"] == status;
    until(status, async || server.deployments("blog").await.into_iter().find(has_it)).await;
}

#[tokio::test]
async fn cancel_ends_the_whole_tree_before_the_claim_is_freed() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "live");
    let url = home.publish(&site).await;
    site.edit("canceled");
    let (build, running) = Stubborn::start(&home, &site).await;
    let _canceling = home.start(&site, &["cancel"]);
    has_status(&server, "canceled").await;
    assert_eq!(build.alive(), [0; 0]);
    running.finish().await.ended("canceled", 1);
    assert_eq!(get(&url).await.text(), "live");
}

#[tokio::test]
async fn cancel_after_the_end_is_too_late() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "live");
    site.build_with("mkdir dist; cp index.html dist");
    let report = press(&home, &site, "published").await.json();
    let path = format!("/v1/deployments/{}/cancel", report["deployment_id"].as_str().unwrap());
    let answer =
        server.request(reqwest::Method::POST, &path).json(&serde_json::json!({})).send().await;
    assert_eq!(answer.unwrap().json::<serde_json::Value>().await.unwrap()["code"], "too_late");
    assert_eq!(get(server.link("blog")).await.text(), "live");
}

#[tokio::test]
async fn build_that_leaves_processes_in_the_background_is_finished() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "built");
    let build = Stubborn::write(&site, "echo done");
    press(&home, &site, "published").await;
    assert_eq!((build.pids().len(), build.alive()), (5, vec![]));
    assert_eq!(get(server.link("blog")).await.text(), "built");
}

#[tokio::test]
async fn killed_server_leaves_no_process_and_the_app_publishes_again() {
    let (mut server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "one");
    let (build, running) = Stubborn::start(&home, &site).await;
    drop(running);
    server.kill();
    build.gone().await;
    server.start().await;
    assert_eq!(server.deployments("blog").await[0]["status"], "interrupted");
    site.build_with("mkdir dist; cp index.html dist");
    assert_eq!(get(home.publish(&site).await).await.text(), "one");
}

#[tokio::test]
async fn server_that_shuts_down_ends_what_outlasts_its_grace() {
    let (mut server, home) = server_and_home(&["--grace", "100ms"]).await;
    let site = Site::new("blog", "one");
    let (build, _running) = Stubborn::start(&home, &site).await;
    assert_eq!(server.stop().await.code, 0);
    assert_eq!(build.alive(), [0; 0]);
}

#[tokio::test]
async fn killed_watchdog_leaves_no_process_and_interrupts_the_build() {
    let (server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "one");
    let (build, running) = Stubborn::start(&home, &site).await;
    drop(running);
    signal(build.pids()[0], Signal::KILL);
    has_status(&server, "interrupted").await;
    build.gone().await;
}

#[tokio::test]
async fn frozen_replica_has_its_build_ended_before_its_claim_expires() {
    let (database, storage) = (Postgres::shared().new_database(), tempfile::tempdir().unwrap());
    let shared = ["--database", &database, "--storage", storage.path().to_str().unwrap()];
    let arguments = [shared, ["--heartbeat", "500ms", "--dead-after", "15s"]].concat();
    let (frozen, home) = server_and_home(&arguments).await;
    let other = Server::started(&arguments).await;
    let site = Site::new("blog", "one");
    let (build, running) = Stubborn::start(&home, &site).await;
    drop(running);
    frozen.signal(Signal::STOP);
    has_status(&other, "interrupted").await;
    assert_eq!(build.alive(), [0; 0]);
}

#[tokio::test]
async fn processes_whose_server_and_watchdog_were_both_killed_end_at_the_next_start() {
    let (mut server, home) = server_and_home(&[]).await;
    let site = Site::new("blog", "one");
    let (build, running) = Stubborn::start(&home, &site).await;
    drop(running);
    server.signal(Signal::STOP);
    signal(build.pids()[0], Signal::KILL);
    server.start().await;
    build.gone().await;
}

#[tokio::test]
async fn laptop_that_sleeps_twice_through_a_build_publishes_it() {
    let (server, home) = server_and_home(&["--heartbeat", "100ms", "--dead-after", "300ms"]).await;
    let gate = Gate::shut();
    let site = Site::gated("blog", "slept", &gate);
    let running = home.start(&site, PUBLISH);
    let everything = [gate.reached_by(1).await, server.pid(), running.pid()];
    for _ in 0..2 {
        everything.iter().for_each(|&pid| signal(pid, Signal::STOP));
        // The sleep is the subject: it outlasts `dead-after`.
        tokio::time::sleep(Duration::from_secs(1)).await;
        everything.iter().for_each(|&pid| signal(pid, Signal::CONT));
        assert_eq!(server.deployments("blog").await[0]["status"], "building");
    }
    gate.open();
    running.finish().await.ended("published", 0);
    assert_eq!(gate.builds(), ["slept"]);
}
