//! Collecting the content of an app, half of whose files have been replaced.

use std::fs;

use serde_json::Value;
use shiponce_tests::*;

use crate::{measure::*, sites::Author};

pub async fn run() {
    for files in [10_000, 100_000] {
        let mut server = Server::started(&["--json-logs"]).await;
        let (home, mut author) = (Home::of(server.url()), Author::new(1));
        let site = Site::new("site", "front");
        // Every other file changes, so each pack of the first publish is left partly in use.
        for (step, bytes) in [(1, 2000), (2, 1000)] {
            for number in (0..files).step_by(step) {
                let size = if number % 2 == 0 { bytes } else { 1000 };
                site.write(format!("{}/{number}.html", number / 50), author.page(size));
            }
            home.publish(&site).await;
        }
        site.edit("new front");
        home.publish(&site).await;
        let before = stored(&server);

        let options = ["--keep", "1", "--keep-uploads", "0s", "--collect-every", "500ms"];
        server.arguments.extend(options.map(Into::into));
        server.environment.push(("SHIPONCE_LOG".into(), "shiponce_api=debug".into()));
        server.start().await;
        until("the space to be freed", async || (stored(&server) < before * 0.6).then_some(()))
            .await;
        let log = server.stop().await.stderr;
        let rounds = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let rounds = rounds.filter(|line| line["fields"]["job"] == "collect content");
        let longest =
            percentile(rounds.filter_map(|line| line["fields"]["ms"].as_f64()).collect(), 1.0);
        let freed = format!("ms, from {before:.0} to {:.0} MB", stored(&server));
        row(&format!("Clean-up of {files} files, half of them replaced"), longest, &freed);
    }
}

/// Megabytes of packs.
fn stored(server: &Server) -> f64 {
    let folder = fs::read_dir(server.data().join("packs")).unwrap().next().unwrap().unwrap();
    let packs = fs::read_dir(folder.path()).unwrap().flatten();
    packs.filter_map(|pack| pack.metadata().ok()).map(|pack| pack.len() as f64 / 1e6).sum()
}
