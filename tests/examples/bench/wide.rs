//! Every other feature, at a usual size and at ten times that.

use std::time::Instant;

use serde_json::json;
use shiponce_tests::*;

use crate::{measure::*, sites::Author};

pub async fn run() {
    for scale in [1, 10] {
        history(1000 * scale, 20 * scale).await;
        sync(20 * scale).await;
    }
}

async fn history(files: usize, deployments: usize) {
    let server = Server::started(&["--keep", &deployments.to_string()]).await;
    let (home, site) = (Home::of(server.url()), Author::new(1).site("site", files));
    for number in 0..deployments {
        site.edit(&number.to_string());
        timed(&mut home.command(&site, &["publish"]));
    }
    println!("With {files} files and {deployments} deployments:");
    for command in ["publish", "status", "history", "logs", "rollback"] {
        row(
            &format!("  shiponce {command}"),
            median((0..5).map(|_| timed(&mut home.command(&site, &[command])))),
            "ms",
        );
    }
    let began = Instant::now();
    server.deployments("site").await;
    row("  History through HTTP", since(began), "ms");
    let (agent, mut press) = (Agent::start(&home, &site).await, json!(null));
    for tool in [
        "publish",
        "wait_for_publish",
        "publish_status",
        "list_deployments",
        "read_log",
        "rollback",
        "cancel_publish",
    ] {
        let mut times = Vec::new();
        for round in 0..5 {
            site.edit(&format!("{tool} {round}"));
            let arguments =
                if tool == "wait_for_publish" { json!({ "press_id": press }) } else { json!({}) };
            let reply = agent.call(tool, arguments).await;
            times.push(reply.milliseconds);
            if tool == "publish" {
                press = reply.value["press_id"].clone();
            }
        }
        row(&format!("  Agent's {tool}"), median(times), "ms");
    }
}

async fn sync(projects: usize) {
    let mut server = Server::stopped(&[]);
    let (home, mut author) = (Home::of(server.url()), Author::new(1));
    let sites: Vec<_> =
        (0..projects).map(|number| author.site(&format!("site-{number}"), 20)).collect();
    for site in &sites {
        assert_eq!(home.command(site, &["publish"]).output().unwrap().status.code(), Some(75));
    }
    server.start().await;
    row(
        &format!("Sync of {projects} queued projects"),
        timed(&mut home.command(home.path(), &["sync"])),
        "ms",
    );
}
