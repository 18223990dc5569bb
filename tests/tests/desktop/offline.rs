//! Pressing with no server, and ending the app at a bad moment.

use shiponce_tests::{desktop::*, *};

use crate::{PROJECTS, serves};

#[tokio::test]
async fn a_press_made_offline_is_published_as_pressed_at_the_next_start() {
    let (mut server, gate) = (Server::stopped(&[]), Gate::opened());
    let (desktop, site) =
        (Desktop::of(Home::of(server.url())), Site::gated("blog", "pressed", &gate));
    let (mut app, first) = desktop.open(&site).await;
    let second = app.another_window(&first).await;
    first.click("Publish").await;
    second.says("Queued").await;
    second.click("Publish").await;
    for window in [&first, &second] {
        window.says("Queued").await;
        window.sees(STATE, "Next try in").await;
        window.sees(PROJECTS, "Queued").await;
        window.assert_never_alerted().await;
    }
    second.audit("queued").await;
    site.edit("edited afterwards");
    app.quit().await;
    let told = async || desktop.screen.notifications().pop();
    assert!(until("parting words", told).await.contains("will go out when Shiponce is next open"));

    server.start().await;
    let (_app, window) = desktop.launch().await;
    window.says("Live").await;
    assert_eq!(get(window.link().await).await.text(), "pressed");
    assert_eq!(gate.builds(), ["pressed"]);
    window.sees(PROJECTS, "Changed").await;
}

#[tokio::test]
async fn a_window_opens_from_the_mirror_and_a_stale_press_waits_for_the_persons_choice() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (proxy, site) = (Proxy::before(&server).await, Site::gated("blog", "one", &gate));
    let desktop = Desktop::of(Home::of(proxy.url()));
    desktop.home.publish(&site).await;

    proxy.always(Fault::Hang);
    let (_app, window) = desktop.open(&site).await;
    window.sees(LOG, "last line").await;
    window.click("History").await;
    window.sees("[aria-label='Deployment 1']", "Live").await;
    proxy.always(Fault::Reset);
    window.sees(STATE, "can't be reached. What you see is from").await;
    window.audit("offline").await;

    site.edit("discarded");
    window.click("Publish").await;
    window.says("Queued").await;
    window.confirm("Discard", "Discard the press").await;
    window.says("Live").await;

    site.edit("mine");
    window.click("Publish").await;
    window.says("Queued").await;
    let tries = proxy.seen("").len();
    window.click("Retry now").await;
    until("another try", async || (proxy.seen("").len() > tries).then_some(())).await;
    let theirs = Site::new("theirs", "theirs");
    Home::of(server.url()).json(&theirs, &["publish", "--app", "blog"]).await;
    proxy.mend();
    window.says("Changed elsewhere").await;
    window.sees(STATE, "from a terminal").await;
    window.sees(PROJECTS, "Needs you").await;
    window.audit("conflict").await;
    assert_eq!(get(server.link("blog")).await.text(), "theirs");

    window.confirm("Publish anyway", "Replace it").await;
    serves(&server.link("blog"), "mine").await;
    assert_eq!(gate.builds(), ["one", "mine"]);
    window.assert_never_alerted().await;
}

#[tokio::test]
async fn a_press_outlives_its_window_a_killed_app_and_a_quit() {
    let gate = Gate::shut();
    let (desktop, site) = (Desktop::of(Home::local()), Site::gated("blog", "one", &gate));
    let (mut app, first) = desktop.open(&site).await;
    let second = app.another_window(&first).await;
    second.click("Publish").await;
    second.sees(LOG, "first line").await;
    second.close().await;
    gate.open();
    let link = first.link().await;

    gate.close();
    site.edit("two");
    first.click("Publish").await;
    gate.reached_by(2).await;
    site.edit("three");
    first.click("Publish").await;
    first.sees(STATE, "Your newer changes are next").await;
    app.kill().await;

    let (app, window) = desktop.launch().await;
    window.sees(LOG, "first line").await;
    window.sees(STATE, "Your newer changes are next").await;
    app.quit().await;
    gate.open();
    serves(&link, "three").await;
    assert_eq!(gate.builds(), ["one", "two", "three"]);
}

#[tokio::test]
async fn a_damaged_mirror_is_told_of_until_the_person_dismisses_it() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    desktop.home.json(&site, &["publish", "--dry-run"]).await;
    for file in std::fs::read_dir(desktop.home.path().join("mirror")).unwrap().flatten() {
        std::fs::write(file.path(), "not a database. ".repeat(500)).unwrap();
    }
    let (_app, window) = desktop.open(&site).await;
    window.sees("[aria-label=Notices]", "damaged").await;
    window.audit("notice").await;
    window.click("Dismiss").await;
    window.stops_seeing("[aria-label=Notices]", "damaged").await;
}
