//! Memory and idle processor time.

use std::time::{Duration, Instant};

use shiponce_tests::*;

use crate::{measure::*, sites::Author};

const IDLE: Duration = Duration::from_secs(20);

pub async fn run() {
    let server = Server::started(&[]).await;
    let (home, site) = (Home::of(server.url()), Site::new("site", "front"));
    get(home.publish(&site).await).await.text();
    let before = cpu_seconds(server.pid());
    tokio::time::sleep(IDLE).await;
    row("Idle server, resident", memory(server.pid(), "VmRSS").unwrap(), "MB");
    row(
        "Idle server",
        (cpu_seconds(server.pid()) - before) / IDLE.as_secs_f64() * 100.0,
        "% of a core",
    );

    Author::new(1).video(&site, "film.mp4", 2048);
    let (began, mut publishing, mut peak) =
        (Instant::now(), home.start(&site, &["publish", "--json"]), 0.0);
    let run = loop {
        peak = memory(publishing.pid(), "VmHWM").unwrap_or(peak);
        match publishing.result() {
            Some(run) => break run,
            None => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    };
    run.ended("published", 0);
    row("Publishing a 2 GB file", since(began), "ms");
    row("Its peak memory in the command", peak, "MB");
    row("Its peak memory in the server", memory(server.pid(), "VmHWM").unwrap(), "MB");
}
