use shiponce_tests::*;
use tokio::sync::watch;

use crate::PUBLISH;

#[tokio::test]
async fn lost_reply_is_retried_to_the_same_deployment() {
    let (server, gate) = (Server::started(&[]).await, Gate::opened());
    let proxy = Proxy::before(&server).await;
    // A build that fails shows it best: nothing is live or running for a second try to join.
    let (home, site) = (Home::of(proxy.url()), Site::gated("blog", "broken", &gate));
    proxy.once("/publish", Fault::DropReply);
    home.run(&site, PUBLISH).await.ended("queued", 75);
    let ended =
        async || server.deployments("blog").await.pop().filter(|it| it["status"] == "failed");
    let first = until("the build to fail", ended).await;

    let synced = home.run(&site, crate::SYNC).await.json();
    assert_eq!(synced["presses"][0]["deployment_id"], first["id"]);
    assert_eq!(gate.builds(), ["broken"]);
}

#[tokio::test]
async fn request_that_arrives_late_does_not_replace_a_newer_press() {
    let server = Server::started(&[]).await;
    let (proxy, (arrive, late)) = (Proxy::before(&server).await, watch::channel(false));
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "old"));
    proxy.once("/publish", Fault::Late(late));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    site.edit("new");
    home.publish(&site).await;

    arrive.send_replace(true);
    assert_eq!(until("the answer", async || proxy.statuses("/publish").get(1).copied()).await, 409);
    assert!(server.log().contains("Superseded"));
    assert_eq!(get(server.link("blog")).await.text(), "new");
}

#[tokio::test]
async fn discard_stops_a_request_that_is_still_on_its_way() {
    let server = Server::started(&[]).await;
    let (proxy, (arrive, late)) = (Proxy::before(&server).await, watch::channel(false));
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    proxy.once("/publish", Fault::Late(late));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    home.json(&site, &["discard"]).await;
    until("the withdrawal", async || proxy.statuses("/withdraw").pop()).await;

    arrive.send_replace(true);
    assert_eq!(until("the answer", async || proxy.statuses("/publish").pop()).await, 409);
    assert!(server.deployments("blog").await.is_empty());
}

#[tokio::test]
async fn discard_that_comes_too_late_is_announced() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    proxy.once("/publish", Fault::DropReply);
    home.run(&site, PUBLISH).await.ended("queued", 75);
    let run = home.run(&site, &["discard"]).await;
    assert!(
        run.stderr.contains("had already reached the server") && !run.stderr.contains("Discarded"),
        "{run:?}"
    );
}

#[tokio::test]
async fn upload_resumes_inside_a_large_file() {
    const MIB: usize = 1 << 20;
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    let mut video = vec![0; 20 * MIB];
    fastrand::Rng::with_seed(1).fill(&mut video);
    site.write("video.mp4", &video);
    proxy.rule(|line| {
        if line.ends_with("/packs") { Fault::CutRequest(5 * MIB + 4096) } else { Fault::None }
    });
    home.run(&site, PUBLISH).await.ended("queued", 75);
    assert_eq!(home.run(&site, crate::SYNC).await.code, 75);

    proxy.mend();
    home.json(&site, &["sync"]).await;
    let sent: usize = proxy.seen("/packs").iter().map(|seen| seen.bytes).sum();
    assert!(sent < 23 * MIB, "{sent} bytes were sent");
    assert!(get(format!("{}video.mp4", server.link("blog"))).await.bytes == video);
}

#[tokio::test]
async fn log_resumes_with_each_line_once() {
    let server = Server::started(&[]).await;
    let proxy = Proxy::before(&server).await;
    let (home, site) = (Home::of(proxy.url()), Site::new("blog", "one"));
    site.build_with("seq -f 'line é %g' 600; mkdir dist; cp index.html dist");
    let mut random = fastrand::Rng::with_seed(1);
    proxy.rule(move |line| {
        if line.ends_with("/log") { Fault::CutReply(random.u64(10..6000)) } else { Fault::None }
    });

    let run = home.run(&site, PUBLISH).await;
    run.ended("published", 0);
    let numbers =
        run.stderr.lines().filter_map(|line| line.trim().strip_prefix("line é ")?.parse().ok());
    assert_eq!(numbers.collect::<Vec<u32>>(), (1..=600).collect::<Vec<_>>());
    assert!(proxy.seen("/log").len() > 5);
}
