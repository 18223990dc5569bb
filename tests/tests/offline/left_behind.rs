//! What a mirror holds can be hours old, and must not decide a new press.

use rustix::process::Signal;
use shiponce_tests::*;

use crate::{PUBLISH, SYNC};

#[tokio::test]
async fn new_press_does_not_join_one_whose_build_ended_unseen() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "mine", &gate));
    home.start(&site, PUBLISH).says("first line").await;
    gate.open();
    let theirs = Site::gated("copy", "theirs", &gate);
    Home::of(server.url()).json(&theirs, &["publish", "--app", "blog"]).await;

    home.run(&site, PUBLISH).await.ended("published", 0);
    assert_eq!(get(server.link("blog")).await.text(), "mine");
}

#[tokio::test]
async fn new_press_does_not_join_a_build_of_other_variables() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let first = home.start(&site, PUBLISH);
    first.says("first line").await;
    let colleague = Home::of(server.url());
    colleague.json(&site, &["link", "blog"]).await;
    colleague.json(&site, &["env", "set", "COLOUR=blue"]).await;

    let second = home.start(&site, PUBLISH);
    second.says("are next").await;
    gate.open();
    second.finish().await.ended("published", 0);
}

#[tokio::test]
async fn old_queued_press_does_not_take_the_place_of_a_colleagues_waiting_one() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::gated("blog", "first", &gate));
    home.publish(&site).await;
    proxy.always(Fault::Reset);
    site.edit("old");
    home.run(&site, PUBLISH).await.ended("queued", 75);

    gate.close();
    let (failing, colleague) = (Home::of(server.url()), Home::of(server.url()));
    let (broken, new) = (Site::gated("a", "broken", &gate), Site::gated("b", "new", &gate));
    let running = failing.start(&broken, &["publish", "--app", "blog"]);
    running.says("first line").await;
    let waiting = colleague.start(&new, &["publish", "--app", "blog", "--json"]);
    waiting.says("are next").await;
    signal(waiting.pid(), Signal::STOP);
    gate.open();
    proxy.mend();
    home.json(&site, &["sync"]).await;
    signal(waiting.pid(), Signal::CONT);

    waiting.finish().await.ended("published", 0);
    assert_eq!(get(server.link("blog")).await.text(), "new");
}

#[tokio::test]
async fn closing_the_terminal_hands_the_waiting_press_on() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.start(&site, PUBLISH).says("first line").await;
    site.edit("two");
    let closed = home.start(&site, PUBLISH);
    closed.says("are next").await;
    signal(closed.pid(), Signal::HUP);
    closed.finish().await;
    gate.open();
    until("the press", async || (get(server.link("blog")).await.bytes == "two").then_some(()))
        .await;
}

#[tokio::test]
async fn status_gives_the_result_of_a_press_that_nobody_followed() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.start(&site, PUBLISH).says("first line").await;
    gate.open();
    until("the result", async || {
        (home.json(&site, &["status"]).await["headline"] == "Live").then_some(())
    })
    .await;
}

#[tokio::test]
async fn terminal_without_the_token_does_not_spoil_anothers_press() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (mut home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let publishing = home.start(&site, PUBLISH);
    publishing.says("first line").await;
    home.set("SHIPONCE_TOKEN", "");
    let other = home.start(&site, &["logs", "--follow"]);
    other.says("Trying again").await;
    gate.open();
    publishing.finish().await.ended("published", 0);
}

#[tokio::test]
async fn bare_token_goes_only_to_a_server_that_it_was_used_with() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (mut home, site) = (Home::local().with("SHIPONCE_TOKEN", TOKEN), Site::new("blog", "one"));
    proxy.always(Fault::Reset);
    home.run(&site, &["publish", "--server", &proxy.url(), "--json"]).await.ended("queued", 75);
    proxy.mend();

    home.set("SHIPONCE_TOKEN", "of-another-server");
    assert_eq!(home.run(home.path(), SYNC).await.code, 1);
    assert!(proxy.statuses("").is_empty());
    home.set("SHIPONCE_TOKEN", TOKEN);
    home.json(home.path(), &["sync"]).await;
}

#[tokio::test]
async fn link_to_a_wrong_name_keeps_the_queued_press() {
    let (mut server, other) = (Server::stopped(&[]), Server::started(&[]).await);
    let (mut home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    home.set("SHIPONCE_SERVER", "");
    assert_eq!(home.run(&site, &["link", "typo", "--server", &other.url()]).await.code, 1);
    server.start().await;
    home.json(&site, &["sync"]).await;
    assert_eq!(get(server.link("blog")).await.text(), "one");
}
