//! Logs: a very long one, and one with very many followers.

use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use shiponce_tests::*;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use crate::measure::*;

const FOLLOWERS: usize = 1000;
const STAMPED_LINES: usize = 100;
const FINISH: &str = "mkdir dist; cp index.html dist";

pub async fn long_log() {
    let server = Server::started(&[]).await;
    for lines in [100_000, 1_000_000] {
        let (home, site, scratch) = (
            Home::of(server.url()),
            Site::new(&format!("log-{lines}"), "front"),
            Site::empty("file"),
        );
        let print = format!("seq -f 'compiling module %.0f of the site, which went well' {lines}");
        site.build_with(&format!("{print}; {FINISH}"));
        let ours = median((0..3).map(|_| timed(&mut home.command(&site, &["publish", "--force"]))));
        let plain =
            median((0..3).map(|_| shell(&format!("{print} > '{}/log'", scratch.path().display()))));
        row(
            &format!("Publish that prints {lines} lines, beyond printing to a file"),
            ours - plain,
            "ms",
        );
        row("Printing that log again", timed(&mut home.command(&site, &["logs"])), "ms");
        let agent = Agent::start(&home, &site).await;
        let page = agent.call("read_log", serde_json::json!({ "after": lines - 100 })).await;
        row("An agent reading its last page", page.milliseconds, "ms");
    }
}

pub async fn many() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (home, site) = (Home::of(server.url()), Site::new("site", "front"));
    let stamps =
        format!("for n in $(seq {STAMPED_LINES}); do date +stamp:%s%3N:; sleep 0.05; done");
    site.build_with(&format!("{}; {stamps}", gate.command()));
    let id = home.json(&site, &["publish", "--detach"]).await["deployment_id"]
        .as_str()
        .unwrap()
        .to_owned();

    let mut followers = tokio::task::JoinSet::new();
    for _ in 0..FOLLOWERS {
        let mut stream = BufReader::new(TcpStream::connect(server.port.address()).await.unwrap());
        let request = format!(
            "GET /v1/deployments/{id}/log HTTP/1.0\r\nhost: api\r\nauthorization: Bearer {TOKEN}\r\n\r\n"
        );
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.fill_buf().await.unwrap();
        followers.spawn(async move {
            let (mut lines, mut delays) = (stream.lines(), Vec::new());
            while let Some(line) = lines.next_line().await.unwrap() {
                let stamp = line
                    .split_once("\"stamp:")
                    .and_then(|(_, rest)| rest.split(':').next()?.parse::<f64>().ok());
                let now =
                    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64() * 1000.0;
                delays.extend(stamp.map(|stamp| now - stamp));
            }
            delays
        });
    }
    gate.open();
    let delays = followers.join_all().await.concat();
    row(
        &format!("Lines lost by {FOLLOWERS} followers"),
        (FOLLOWERS * STAMPED_LINES - delays.len()) as f64,
        "",
    );
    row("Line printed to line received, p99", percentile(delays, 0.99), "ms");
}
