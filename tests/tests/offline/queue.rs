use serde_json::Value;
use shiponce_tests::*;

use crate::{PUBLISH, SYNC};

fn reply(head: &str, body: &str) -> Fault {
    Fault::Reply(format!(
        "HTTP/1.1 {head}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    ))
}

/// A process that stays open, and sends what is queued as a window does.
fn attendant(home: &Home) -> Running {
    let mut command = home.command(home.path(), &["mcp"]);
    command.stdin(std::process::Stdio::piped());
    Running::start(command)
}

#[tokio::test]
async fn ten_offline_presses_become_one_publish_of_the_last() {
    let (mut server, gate) = (Server::stopped(&[]), Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "", &gate));
    for number in 1..=10 {
        site.edit(&format!("press {number}"));
        assert_eq!(
            home.run(&site, PUBLISH).await.ended("queued", 75)["error"]["code"],
            "unreachable"
        );
    }
    assert_eq!(home.json(&site, &["status"]).await["headline"], "Queued");
    assert_eq!(home.run(&site, SYNC).await.code, 75);
    std::fs::remove_dir_all(&site).unwrap();

    server.start().await;
    assert_eq!(home.json(home.path(), &["sync"]).await["presses"][0]["outcome"], "published");
    assert_eq!(gate.builds(), ["press 10"]);
    assert_eq!(get(server.link("blog")).await.text(), "press 10");
    assert_eq!(std::fs::read_dir(home.path().join("outbox")).unwrap().count(), 0);
}

#[tokio::test]
async fn queued_press_needs_neither_the_folder_nor_what_the_server_had() {
    let mut server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.write("about.html", "about");
    let link = home.publish(&site).await;
    server.kill();
    site.edit("two");
    home.run(&site, PUBLISH).await.ended("queued", 75);
    std::fs::remove_dir_all(server.data()).unwrap();
    site.write("about.html", "edited afterwards");

    server.start().await;
    home.json(&site, &["sync"]).await;
    assert_eq!(get(format!("{link}about")).await.text(), "about");
}

#[tokio::test]
async fn whatever_is_not_our_server_counts_as_offline() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    let portal = "<html>Accept the terms</html>";
    for fault in [
        Fault::Reset,
        reply("503 Service Unavailable", ""),
        reply("200 OK", portal),
        reply("401 Unauthorized", portal),
        reply("302 Found\r\nlocation: /login", ""),
        Fault::Hang,
    ] {
        proxy.always(fault);
        home.run(&site, PUBLISH).await.ended("queued", 75);
    }
    assert!(proxy.seen("/login").is_empty());
    proxy.mend();
    home.json(&site, &["sync"]).await;
    assert_eq!(server.deployments("blog").await.len(), 1);
}

#[tokio::test]
async fn open_workspace_sends_it_by_itself_when_the_server_is_back() {
    let mut server = Server::stopped(&[]);
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let _open = attendant(&home);
    home.run(&site, PUBLISH).await.ended("queued", 75);
    server.start().await;
    until("the site", async || (get(server.link("blog")).await.bytes == "one").then_some(())).await;
}

#[tokio::test]
async fn retry_after_sets_the_next_try() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    proxy.always(reply("503 Busy\r\nretry-after: 600", ""));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    let status = home.json(&site, &["status"]).await;
    let wait = status["state"]["retry_at"].as_i64().unwrap()
        - status["waiting"][0]["made_at"].as_i64().unwrap();
    assert!(wait >= 600_000, "{status}");
}

#[tokio::test]
async fn refused_token_keeps_the_press_and_a_login_sends_it() {
    let server = Server::started(&[]).await;
    let (mut home, site) =
        (Home::of(server.url()).with("SHIPONCE_TOKEN", "stale"), Site::new("blog", "one"));
    assert_eq!(home.run(&site, PUBLISH).await.ended("refused", 1)["error"]["code"], "unauthorized");
    assert_eq!(home.json(&site, &["status"]).await["headline"], "Login needed");
    site.edit("not pressed");

    home.set("SHIPONCE_TOKEN", TOKEN);
    home.json(&site, &["login", &server.url()]).await;
    until("the site", async || (get(server.link("blog")).await.bytes == "one").then_some(())).await;
}

/// A queued press of "mine", made before a colleague published `theirs`.
async fn overtaken(server: &Server, theirs: &str) -> (Home, Site, Proxy) {
    let proxy = Proxy::before(server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "first"));
    home.publish(&site).await;
    proxy.always(Fault::Reset);
    site.edit("mine");
    home.run(&site, PUBLISH).await.ended("queued", 75);
    Home::of(server.url()).json(&Site::new("copy", theirs), &["publish", "--app", "blog"]).await;
    proxy.mend();
    // Learning of the change first must not make the press any newer.
    assert_eq!(home.json(&site, &["status"]).await["live"]["number"], 2);
    (home, site, proxy)
}

#[tokio::test]
async fn queued_press_does_not_overwrite_what_was_published_since() {
    let server = Server::started(&[]).await;
    let (home, site, _proxy) = overtaken(&server, "theirs").await;
    for _ in 0..2 {
        let run = home.run(&site, SYNC).await;
        assert_eq!(
            (run.code, &run.json()["presses"][0]["error"]["code"]),
            (1, &Value::from("live_changed"))
        );
    }
    assert_eq!(get(server.link("blog")).await.text(), "theirs");
    home.json(&site, &["publish", "--force"]).await;
    assert_eq!(get(server.link("blog")).await.text(), "mine");
}

#[tokio::test]
async fn queued_press_of_what_was_published_since_is_up_to_date() {
    let server = Server::started(&[]).await;
    let (home, site, _proxy) = overtaken(&server, "mine").await;
    assert_eq!(home.json(&site, &["sync"]).await["presses"][0]["outcome"], "unchanged");
}

#[tokio::test]
async fn status_history_and_logs_come_from_the_mirror_when_offline() {
    let (mut server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.publish(&site).await;
    server.kill();
    let status = home.run(&site, &["status"]).await;
    assert!(status.stdout.contains("blog: Live") && status.stderr.contains("as of"), "{status:?}");
    assert_eq!(home.json(&site, &["history"]).await["deployments"][0]["status"], "live");
    assert!(home.run(&site, &["logs"]).await.stdout.contains("last line"));
}

#[tokio::test]
async fn build_begun_elsewhere_reaches_the_mirror_by_itself() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.publish(&site).await;
    let _open = attendant(&home);
    let workspace = home.open();
    gate.close();
    let (other, copy) = (Home::of(server.url()), Site::gated("copy", "broken", &gate));
    let _elsewhere = other.start(&copy, &["publish", "--app", "blog"]);

    let says = async |headline| {
        until(headline, async || {
            workspace.projects().unwrap().pop().filter(|it| it.headline == headline)
        })
        .await
    };
    let running = says("Publishing").await.latest.unwrap().id;
    gate.open();
    says("Failed").await;
    until("the log", async || workspace.log_summary(running).unwrap().complete.then_some(())).await;
}

#[tokio::test]
async fn open_workspace_without_the_token_leaves_a_terminals_presses_to_it() {
    terminal_publishes_beside_a_workspace_with(&Server::started(&[]).await, "").await;
}

#[tokio::test]
async fn open_workspace_with_a_wrong_token_leaves_a_terminals_presses_to_it() {
    terminal_publishes_beside_a_workspace_with(&Server::started(&[]).await, "stale").await;
}

#[tokio::test]
async fn token_for_another_app_does_not_end_a_queued_press() {
    let mut server = Server::started(&[]).await;
    let (mut home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let shop = Site::new("shop", "");
    home.publish(&shop).await;
    let made = home.json(&shop, &["token", "create", "shop", "--app", "shop"]).await;
    server.kill();
    home.run(&site, PUBLISH).await.ended("queued", 75);
    server.start().await;

    home.set("SHIPONCE_TOKEN", made["secret"].as_str().unwrap());
    assert_eq!(home.run(home.path(), SYNC).await.code, 1);
    home.set("SHIPONCE_TOKEN", TOKEN);
    home.json(home.path(), &["sync"]).await;
    assert_eq!(get(server.link("blog")).await.text(), "one");
}

async fn terminal_publishes_beside_a_workspace_with(server: &Server, token: &str) {
    let gate = Gate::shut();
    let mut home = Home::of(server.url()).with("SHIPONCE_TOKEN", token);
    let site = Site::gated("blog", "one", &gate);
    let _open = Agent::start(&home, &site).await;
    home.set("SHIPONCE_TOKEN", TOKEN);
    let first = home.start(&site, PUBLISH);
    first.says("first line").await;
    site.edit("two");
    let second = home.start(&site, PUBLISH);
    second.says("are next").await;
    // Long enough for the other process to have tried both presses.
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    gate.open();
    assert_eq!(first.finish().await.code, 0);
    second.finish().await.ended("published", 0);
}
