use shiponce_tests::*;

const PUBLISH: &[&str] = &["publish", "--json"];

#[tokio::test]
async fn newer_content_is_next_and_only_the_last_press_is_built() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let first = home.start(&site, PUBLISH);
    first.says("first line").await;
    site.edit("two");
    let second = home.start(&site, PUBLISH);
    second.says("Your newer changes are next").await;
    site.edit("three");
    let third = home.start(&site, PUBLISH);
    third.says("Your newer changes are next").await;
    site.edit("never pressed");
    gate.open();

    let last = third.finish().await.ended("published", 0);
    assert_eq!(
        second.finish().await.ended("superseded", 0)["deployment_id"],
        last["deployment_id"]
    );
    assert_eq!(first.finish().await.code, 0);
    assert_eq!(gate.builds(), ["one", "three"]);
    assert_eq!(get(server.link("blog")).await.text(), "three");
}

#[tokio::test]
async fn press_that_goes_back_to_what_is_live_is_not_called_up_to_date() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "old", &gate));
    let link = home.publish(&site).await;
    gate.close();
    site.edit("new");
    home.run(&site, &["publish", "--detach", "--json"]).await.ended("started", 0);
    site.edit("old");
    let reverting = home.start(&site, PUBLISH);
    reverting.says("are next").await;
    gate.open();

    reverting.finish().await.ended("published", 0);
    assert_eq!(get(link).await.text(), "old");
}

#[tokio::test]
async fn press_that_goes_back_to_what_is_building_drops_the_waiting_one() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.run(&site, &["publish", "--detach", "--json"]).await.ended("started", 0);
    site.edit("two");
    let second = home.start(&site, PUBLISH);
    second.says("are next").await;
    site.edit("one");
    let third = home.start(&site, PUBLISH);
    third.says("first line").await;
    gate.open();

    third.finish().await.ended("followed", 0);
    second.finish().await.ended("superseded", 0);
    assert_eq!(gate.builds(), ["one"]);
}

#[tokio::test]
async fn detached_sender_publishes_the_waiting_press() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    home.run(&site, &["publish", "--detach", "--json"]).await.ended("started", 0);
    site.edit("two");
    home.run(&site, &["publish", "--detach", "--json"]).await.ended("waiting", 75);
    gate.open();
    until("the waiting press", async || {
        (get(server.link("blog")).await.bytes == "two").then_some(())
    })
    .await;
    assert_eq!(gate.builds(), ["one", "two"]);
}

#[tokio::test]
async fn two_machines_behind_one_build_end_with_the_later_press() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let homes = [(); 3].map(|()| Home::of(server.url()));
    let sites = ["running", "earlier", "later"].map(|page| Site::gated("blog", page, &gate));
    homes[0].run(&sites[0], &["publish", "--detach", "--json"]).await.ended("started", 0);
    let joining = &["publish", "--app", "blog", "--json"];
    let earlier = homes[1].start(&sites[1], joining);
    earlier.says("are next").await;
    let later = homes[2].start(&sites[2], joining);
    later.says("are next").await;
    // The earlier press is made the last to ask again.
    signal(earlier.pid(), rustix::process::Signal::STOP);
    gate.open();
    later.finish().await.ended("published", 0);
    signal(earlier.pid(), rustix::process::Signal::CONT);

    earlier.finish().await.ended("superseded", 0);
    assert_eq!(get(server.link("blog")).await.text(), "later");
}

#[tokio::test]
async fn press_made_online_is_not_stopped_by_a_stale_mirror() {
    let server = Server::started(&[]).await;
    let (one, other) = (Home::of(server.url()), Home::of(server.url()));
    let (site, copy) = (Site::new("blog", "one"), Site::new("copy", "two"));
    let link = one.publish(&site).await;
    other.json(&copy, &["publish", "--app", "blog"]).await;
    site.edit("three");
    one.run(&site, PUBLISH).await.ended("published", 0);
    assert_eq!(get(link).await.text(), "three");
}

#[tokio::test]
async fn rollback_during_a_build_happens_and_the_older_waiting_press_does_not_undo_it() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "good", &gate));
    let link = home.publish(&site).await;
    gate.close();
    site.edit("bad");
    home.run(&site, &["publish", "--detach", "--json"]).await.ended("started", 0);
    site.edit("worse");
    let waiting = home.start(&site, PUBLISH);
    waiting.says("are next").await;
    let rolling = home.start(&site, &["rollback", "1", "--json"]);
    rolling.says("Following").await;
    gate.open();

    rolling.finish().await.ended("published", 0);
    waiting.finish().await.ended("superseded", 0);
    assert_eq!(get(link).await.text(), "good");
    assert_eq!(gate.builds(), ["good", "bad"]);
}

#[tokio::test]
async fn each_rollback_goes_further_back() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::empty("blog"));
    for page in ["one", "two", "three"] {
        site.edit(page);
        home.publish(&site).await;
    }
    for page in ["two", "one"] {
        home.json(&site, &["rollback"]).await;
        assert_eq!(get(server.link("blog")).await.text(), page);
    }
    home.run(&site, &["rollback", "--json"]).await.ended("refused", 1);
}

#[tokio::test]
async fn cancel_ends_every_press_that_joined_and_names_who_canceled() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let homes = [(); 2].map(|()| Home::of(server.url()));
    let site = Site::gated("blog", "one", &gate);
    let first = homes[0].start(&site, PUBLISH);
    let build = gate.reached_by(1).await;
    let second = homes[1].start(&site, &["publish", "--app", "blog", "--json"]);
    second.says("first line").await;
    homes[1].json(&site, &["cancel"]).await;

    assert!(!is_alive(build));
    for run in [first.finish().await, second.finish().await] {
        let message = run.ended("canceled", 1)["error"]["message"].to_string();
        assert!(message.contains("from a terminal"), "{message}");
    }
    assert_eq!(get(server.link("blog")).await.status, 404);
    assert_eq!(
        homes[0].run(&site, &["cancel", "--json"]).await.json()["error"]["code"],
        "too_late"
    );
}
