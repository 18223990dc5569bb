use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use shiponce_protocol::{AppId, Status};
use shiponce_tests::{Gate, Server, raw::Packed};

#[tokio::test(flavor = "multi_thread")]
async fn every_follower_gets_each_line_once_from_where_it_resumes() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let build =
        format!("{}; rm -r dist; for n in $(seq 40); do echo $n; sleep 0.01; done", gate.command());
    let api = server.raw();
    let answer =
        api.publish(AppId::random(), "blog", &Packed::built("one", &build), json!({})).await;
    let following = join_all((0..200).map(|number| api.follow(answer.deployment(), number % 5)));
    let (followed, ()) = tokio::join!(following, async {
        gate.reached_by(1).await;
        gate.open();
    });
    let (whole, _) = api.follow(answer.deployment(), 0).await;
    assert!(whole.len() > 40 && whole.iter().zip(1..).all(|(line, number)| line.number == number));
    for (number, (lines, end)) in followed.into_iter().enumerate() {
        assert_eq!(
            (&lines[..], end.unwrap().deployment.status),
            (&whole[number % 5..], Status::Live)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn follower_that_reads_nothing_holds_up_neither_the_build_nor_the_others() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    // More than the buffers of a socket can hold.
    let build = format!("{}; rm -r dist; yes $(printf %04000d 0) | head -n 3000", gate.command());
    let api = server.raw();
    let answer =
        api.publish(AppId::random(), "blog", &Packed::built("one", &build), json!({})).await;
    let path = format!("/v1/deployments/{}/log", answer.deployment());
    let stalled = api.request(Method::GET, &path).send().await.unwrap();
    gate.open();
    let (lines, end) = api.follow(answer.deployment(), 0).await;
    assert!(lines.len() > 3000 && end.unwrap().deployment.status == Status::Live);
    assert_eq!(stalled.text().await.unwrap().matches("data: ").count(), lines.len() + 1);
}
