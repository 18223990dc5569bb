//! What Shiponce adds to a build.

use std::process::Command;

use shiponce_tests::*;

use crate::{measure::*, sites::Author};

const ROUNDS: usize = 5;

pub async fn cached_rebuild() {
    let (server, site) = (Server::started(&[]).await, Site::empty("site"));
    let home = Home::of(server.url());
    let by_hand = |script| timed(Command::new("sh").args(["-ec", script]).current_dir(&site));
    by_hand("npm create --yes vite@9 . -- --template vanilla --no-interactive; npm install");
    let mut author = Author::new(1);
    for pages in [100, 1000] {
        (0..pages).for_each(|page| site.write(format!("public/{page}.html"), author.page(10_000)));
        home.publish(&site).await;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            site.write("public/0.html", author.page(10_000));
            ours.push(timed(&mut home.command(&site, &["publish"])));
            theirs.push(by_hand("npm run build"));
        }
        let work = format!("Cached Vite rebuild with {pages} pages, until it is live");
        beside(&work, median(ours), "npm run build", median(theirs));
    }
}
