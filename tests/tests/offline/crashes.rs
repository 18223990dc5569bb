use rustix::process::Signal;
use shiponce_tests::*;

use crate::PUBLISH;

#[tokio::test]
async fn another_process_takes_over_the_press_of_one_that_was_killed() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let first = home.start(&site, PUBLISH);
    first.says("first line").await;
    site.edit("two");
    let owner = home.start(&site, PUBLISH);
    owner.says("are next").await;
    let joiner = home.start(&site, PUBLISH);
    joiner.says("are next").await;
    drop((first, owner));
    gate.open();

    joiner.finish().await.ended("followed", 0);
    assert_eq!(gate.builds(), ["one", "two"]);
}

#[tokio::test]
async fn killed_server_leaves_no_build_and_its_press_is_sent_again_once() {
    let (mut server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let publishing = home.start(&site, PUBLISH);
    for count in [1, 2] {
        let build = gate.reached_by(count).await;
        server.kill();
        until("the build to end", async || (!is_alive(build)).then_some(())).await;
        server.start().await;
    }
    assert_eq!(publishing.finish().await.ended("failed", 1)["error"]["code"], "interrupted");
    assert_eq!(home.json(&site, &["status"]).await["state"]["kind"], "held");

    gate.open();
    home.json(&site, &["sync"]).await;
    assert_eq!(gate.builds(), ["one"; 3]);
    assert_eq!(get(server.link("blog")).await.text(), "one");
}

#[tokio::test]
async fn follower_starts_a_killed_local_server_again() {
    let (home, gate) = (Home::local(), Gate::shut());
    let site = Site::gated("blog", "one", &gate);
    let publishing = home.start(&site, PUBLISH);
    gate.reached_by(1).await;
    publishing.says("first line").await;
    signal(home.local_server().unwrap(), Signal::KILL);
    gate.reached_by(2).await;
    gate.open();
    let report = publishing.finish().await.ended("published", 0);
    assert_eq!(get(report["url"].as_str().unwrap()).await.text(), "one");
}

#[tokio::test]
async fn laptop_that_sleeps_through_a_build_twice_still_publishes_it_once() {
    let (server, gate) =
        (Server::started(&["--heartbeat", "100ms", "--dead-after", "300ms"]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let publishing = home.start(&site, PUBLISH);
    publishing.says("first line").await;
    for _ in 0..2 {
        [server.pid(), publishing.pid()].into_iter().for_each(|pid| signal(pid, Signal::STOP));
        // The sleep is the fault itself: it outlasts the claim.
        tokio::time::sleep(std::time::Duration::from_millis(900)).await;
        [server.pid(), publishing.pid()].into_iter().for_each(|pid| signal(pid, Signal::CONT));
        assert_eq!(server.deployments("blog").await[0]["status"], "building");
    }
    gate.open();
    publishing.finish().await.ended("published", 0);
    assert_eq!(gate.builds(), ["one"]);
}

#[tokio::test]
async fn clock_that_is_put_back_changes_neither_the_order_nor_the_queue() {
    let mut server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "tomorrow"));
    let a_day_ahead = |arguments: &[&str]| {
        let mut command = std::process::Command::new("faketime");
        command
            .args(["-m", "--exclude-monotonic", "-f", "+1d"])
            .arg(binary("shiponce"))
            .args(arguments);
        command.current_dir(&site).envs(home.environment.clone());
        Running::start(command).finish()
    };
    a_day_ahead(PUBLISH).await.ended("published", 0);
    site.edit("today");
    assert_eq!(get(home.publish(&site).await).await.text(), "today");

    server.kill();
    site.edit("queued tomorrow");
    a_day_ahead(PUBLISH).await.ended("queued", 75);
    server.start().await;
    home.json(&site, &["sync"]).await;
    assert_eq!(get(server.link("blog")).await.text(), "queued tomorrow");
}

#[tokio::test]
async fn full_disk_under_the_workspace_is_a_clear_error() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let link = home.publish(&site).await;
    site.write(
        "video.mp4",
        std::iter::repeat_with(|| fastrand::u8(..)).take(2 << 20).collect::<Vec<_>>(),
    );
    let mut command = std::process::Command::new("unshare");
    let script =
        r#"mount -t tmpfs -o size=1m none "$SHIPONCE_HOME/outbox" && exec "$0" publish --json"#;
    command.args(["-rm", "sh", "-c", script]).arg(binary("shiponce"));
    command.current_dir(&site).envs(home.environment.clone());

    assert_eq!(
        Running::start(command).finish().await.ended("refused", 1)["error"]["code"],
        "disk_full"
    );
    assert_eq!(get(link).await.text(), "one");
    home.run(&site, PUBLISH).await.ended("published", 0);
}

#[tokio::test]
async fn suspended_terminal_does_not_hold_up_the_press_that_it_follows() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let suspended = home.start(&site, PUBLISH);
    suspended.says("first line").await;
    signal(suspended.pid(), Signal::STOP);
    let other = home.start(&site, PUBLISH);
    other.says("first line").await;
    gate.open();
    other.finish().await.ended("followed", 0);
}

#[tokio::test]
async fn open_workspace_starts_a_local_server_that_crashed_but_not_one_that_was_stopped() {
    let (home, site) = (Home::local(), Site::new("blog", "one"));
    home.publish(&site).await;
    let (_open, crashed) = (Agent::start(&home, &site).await, home.local_server().unwrap());
    signal(crashed, Signal::KILL);
    until("a new server", async || home.local_server().filter(|pid| *pid != crashed)).await;

    home.json(&site, &["local", "stop"]).await;
    let workspace = home.open();
    let is_stopped = |it: &shiponce_protocol::Problem| it.message.contains("has been stopped");
    until("the news", async || workspace.servers().unwrap().remove(0).trouble.filter(is_stopped))
        .await;
    assert_eq!(home.local_server(), None);
}
