use futures_util::future::join_all;
use shiponce_tests::*;

#[tokio::test]
async fn folder_goes_live_and_a_second_press_is_up_to_date() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let first = home.run(&site, &["publish", "--json"]).await.ended("published", 0);
    assert_eq!(first["url"], server.link("blog"));
    assert_eq!(get(server.link("blog")).await.text(), "one");

    let again = home.run(&site, &["publish", "--json"]).await.ended("unchanged", 0);
    assert_eq!((&again["deployment_id"], &again["url"]), (&first["deployment_id"], &first["url"]));
    let forced = home.run(&site, &["publish", "--force", "--json"]).await.ended("published", 0);
    assert_ne!(forced["deployment_id"], first["deployment_id"]);
    assert_eq!(
        std::fs::read_dir(site.path()).unwrap().count(),
        1,
        "nothing is written into the folder"
    );
}

#[tokio::test]
async fn presses_of_one_workspace_make_one_request_and_all_follow_the_log() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::gated("blog", "one", &gate));
    let terminals = [(); 5].map(|()| home.start(&site, &["publish", "--json"]));
    join_all(terminals.iter().map(|terminal| terminal.says("first line"))).await;
    gate.open();

    let runs = join_all(terminals.map(Running::finish)).await;
    let mut outcomes: Vec<_> =
        runs.iter().map(|run| (run.json()["outcome"].to_string(), run.code)).collect();
    outcomes.sort();
    assert_eq!(outcomes[..4], vec![("\"followed\"".to_owned(), 0); 4]);
    assert_eq!(outcomes[4], ("\"published\"".to_owned(), 0));
    assert!(runs.iter().all(|run| run.stderr.matches("last line").count() == 1), "{runs:#?}");
    assert_eq!(proxy.statuses("/publish"), [202]);
    assert_eq!(gate.builds(), ["one"]);
}

#[tokio::test]
async fn loser_follows_the_winner_from_the_first_line_and_sees_no_error() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (winner, loser) = (Home::of(server.url()), Home::of(server.url()));
    let (site, copy) = (Site::gated("blog", "one", &gate), Site::gated("copy", "one", &gate));
    let winning = winner.start(&site, &["publish", "--json"]);
    winning.says("first line").await;
    let losing = loser.start(&copy, &["publish", "--app", "blog", "--json"]);
    losing.says("first line").await;
    gate.open();

    let (won, lost) = (winning.finish().await, losing.finish().await);
    assert_eq!(
        lost.ended("followed", 0)["deployment_id"],
        won.ended("published", 0)["deployment_id"]
    );
    assert!(
        lost.stderr.contains("Following the build started by") && !lost.stderr.contains("error")
    );
    assert_eq!(gate.builds(), ["one"]);
}

#[tokio::test]
async fn failure_gives_its_reason_and_leaves_the_site_alone() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let (home, site) = (Home::of(server.url()), Site::gated("blog", "one", &gate));
    let link = home.publish(&site).await;
    site.edit("broken");
    let run = home.run(&site, &["publish", "--json"]).await;
    assert_eq!(run.ended("failed", 1)["error"]["code"], "build_failed");
    assert!(run.stderr.contains("the page is broken"));
    assert_eq!(get(&link).await.text(), "one");

    site.edit("two");
    assert!(home.json(&site, &["publish"]).await.get("error").is_none());
    assert!(server.deployments("blog").await[0]["error"].is_null());
}

#[tokio::test]
async fn republishing_one_file_takes_two_small_requests() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    for number in 0..2000 {
        site.write(
            format!("part-{}/page-{number}.html", number % 40),
            format!("{number} ").repeat(200),
        );
    }
    let link = home.publish(&site).await;
    let before = proxy.seen("").len();
    site.write("part-7/page-7.html", "changed");
    home.publish(&site).await;

    let requests = proxy.seen("").split_off(before);
    assert_eq!(requests.len(), 2, "{requests:?}");
    assert!(requests.iter().map(|seen| seen.bytes).sum::<usize>() < 20_000, "{requests:?}");
    assert_eq!(get(format!("{link}part-7/page-7")).await.text(), "changed");
    assert_eq!(get(format!("{link}part-8/page-8")).await.text(), "8 ".repeat(200));
}

#[tokio::test]
async fn secrets_never_reach_the_server() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    let secrets =
        [".env", ".env.local", "deep/.env.production", ".git/config", "id_rsa", ".ssh/config"];
    secrets.iter().for_each(|path| site.write(path, "SECRET=hunter2"));
    site.write(".well-known/security.txt", "contact");
    let link = home.publish(&site).await;

    for path in secrets {
        assert_eq!(get(format!("{link}{path}")).await.status, 404, "{path}");
    }
    assert_eq!(get(format!("{link}.well-known/security.txt")).await.text(), "contact");
    let search = std::process::Command::new("grep")
        .args(["-r", "hunter2"])
        .args([server.data(), home.path()])
        .output();
    assert_eq!(search.unwrap().status.code(), Some(1));
}

#[tokio::test]
async fn server_that_lost_its_data_is_sent_everything_again() {
    let mut server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "one"));
    site.write("about.html", "about");
    let link = home.publish(&site).await;
    server.kill();
    std::fs::remove_dir_all(server.data()).unwrap();
    server.start().await;

    site.edit("two");
    home.run(&site, &["publish", "--json"]).await.ended("published", 0);
    assert_eq!(get(format!("{link}about")).await.text(), "about");
    let status = home.json(&site, &["status"]).await;
    assert_eq!((&status["headline"], &status["latest"]["number"]), (&"Live".into(), &1.into()));
}
