use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use futures_util::future::join_all;
use serde_json::json;
use shiponce_protocol::{AppId, Recipe, Status};
use shiponce_tests::{Home, Server, Site, raw::Packed, until};

#[tokio::test(flavor = "multi_thread")]
async fn no_request_fails_across_fifty_republishes_and_a_slow_one_completes() {
    // Only one deployment is kept, and the rest are collected, as the requests go on.
    let server = Server::started(&["--keep", "1", "--collect-every", "200ms"]).await;
    let (api, home, site) = (server.raw(), Home::of(server.url()), Site::new("blog", "0"));
    let video: Vec<u8> = (0..24 << 20).map(|index: usize| (index / 4099) as u8).collect();
    site.write("video.mp4", &video);
    home.publish(&site).await;
    let app = server.deployments("blog").await[0]["app_id"].as_str().unwrap().parse().unwrap();
    let mut slow = api.visitor("blog.localhost/video.mp4").send().await.unwrap();
    let start = slow.chunk().await.unwrap().unwrap();

    let (told_live, is_done) = (AtomicUsize::new(0), AtomicBool::new(false));
    let visitors = join_all((0..4).map(async |_| {
        let mut visits = 0;
        while !is_done.load(SeqCst) {
            let at_least = told_live.load(SeqCst);
            let (status, page) = api.visit("blog.localhost").await;
            let is_current = page.parse().is_ok_and(|version: usize| version >= at_least);
            assert!(status == 200 && is_current, "{status} {page:?} after {at_least} was live");
            visits += 1;
        }
        visits
    }));
    let publisher = async {
        for version in 1..=50 {
            if version % 5 == 0 {
                let failed = api.deploy(app, "blog", &Packed::built("broken", "exit 1")).await;
                assert_eq!(failed.deployment.status, Status::Failed);
            }
            let end = api.deploy(app, "blog", &Packed::page(&version.to_string())).await;
            assert_eq!(end.deployment.status, Status::Live);
            told_live.store(version, SeqCst);
        }
        is_done.store(true, SeqCst);
    };
    let (visits, ()) = tokio::join!(visitors, publisher);
    assert!(visits.iter().sum::<usize>() >= 50, "{visits:?}");
    assert!([start, slow.bytes().await.unwrap()].concat() == video);
    until("the old deployments to go", async || {
        (server.deployments("blog").await.len() == 2).then_some(())
    })
    .await;
}

#[tokio::test]
async fn replaced_assets_stay_for_open_tabs_and_all_goes_with_an_unpublish() {
    let server = Server::started(&[]).await;
    let (api, app, script) = (server.raw(), AppId::random(), "blog.localhost/main.3f2a9c1b.js");
    let files: [(_, &[u8]); 3] =
        [("index.html", b"one"), ("gone.html", b"gone"), ("main.3f2a9c1b.js", b"old")];
    api.deploy(app, "blog", &Packed::of(&files, Recipe::default())).await;
    assert_eq!(api.visit("blog.localhost/gone").await.0, 200);
    api.deploy(app, "blog", &Packed::page("two")).await;
    assert_eq!(
        (api.visit(script).await, api.visit("blog.localhost/gone").await.0),
        ((200, "old".into()), 404)
    );

    let preview =
        api.publish(app, "blog", &Packed::page("three"), json!({"target": "preview"})).await;
    let preview = api.end_of(preview.deployment()).await.deployment.url.unwrap();
    assert_eq!(
        (api.visit(&preview).await.1, api.visit("blog.localhost").await.1),
        ("three".into(), "two".into())
    );

    let unpublish =
        api.call(&format!("POST /v1/apps/{app}/switch"), json!({"action": "unpublish"})).await;
    api.end_of(unpublish.deployment()).await;
    for link in [script, "blog.localhost", &preview] {
        assert_eq!(api.visit(link).await.0, 404, "{link}");
    }
}

#[tokio::test]
async fn rules_apply_to_a_published_folder_and_the_log_names_the_lines_that_do_not() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "home"));
    site.write("_redirects", "\u{feff}/old  /  302\r\n/fr/*  /france  302  Country=fr\r\n");
    site.write("_headers", "/*\r\n  X-Frame-Options: DENY\r\n");
    let run = home.run(&site, &["publish"]).await;
    assert!(run.code == 0 && run.stderr.contains("_redirects line 2"), "{run:#?}");
    let get = async |link| server.raw().visitor(link).send().await.unwrap();
    assert_eq!(get("blog.localhost/old?a=1").await.headers()["location"], "/?a=1");
    assert_eq!(get("blog.localhost").await.headers()["x-frame-options"], "DENY");
    assert_eq!(get("blog.localhost/_redirects").await.status(), 404);
}

#[tokio::test]
async fn quiet_connection_is_probed_so_that_a_vanished_peer_does_not_keep_it() {
    let server = Server::started(&[]).await;
    let stream = std::net::TcpStream::connect(server.port.address()).unwrap();
    let ends = format!(
        ":{:04X} 0100007F:{:04X} ",
        server.port.number,
        stream.local_addr().unwrap().port()
    );
    shiponce_tests::until("the keep-alive timer", async || {
        let sockets = std::fs::read_to_string("/proc/net/tcp").unwrap();
        let row = sockets.lines().find(|row| row.contains(&ends))?;
        row.split_whitespace().nth(5)?.starts_with("02:").then_some(())
    })
    .await;
}
