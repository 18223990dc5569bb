//! Publishing, as the whole command until the content is served, beside `rsync` to a daemon.

use std::{path::Path, process::Command};

use shiponce_tests::*;

use crate::{measure::*, sites::Author};

const REPUBLISHES: usize = 11;

struct Rsync {
    target: Site,
    port: Port,
    _daemon: Running,
}

impl Rsync {
    async fn start() -> Self {
        let (target, port) = (Site::empty("rsync"), Port::reserve());
        let folder = target.path().display();
        let user = if rustix::process::getuid().is_root() { "uid = 0\ngid = 0" } else { "" };
        target.write("conf", format!("use chroot = no\nreverse lookup = no\nlog file = /dev/null\n{user}\n[to]\npath = {folder}\nread only = no\n"));
        let mut command = Command::new("rsync");
        command
            .args(["--daemon", "--no-detach", "--address=127.0.0.1"])
            .stdin(std::process::Stdio::null());
        command.args([format!("--port={}", port.number), format!("--config={folder}/conf")]);
        let daemon = Running::start(command);
        until("rsync", async || std::net::TcpStream::connect(port.address()).ok()).await;
        Self { target, port, _daemon: daemon }
    }

    fn command(&self, options: &str, from: &Path, to: &str) -> String {
        format!("rsync -a {options} '{}/' rsync://{}/to/{to}/", from.display(), self.port.address())
    }
}

pub async fn of_size(files: usize) {
    let site = Author::new(1).site("site", files);
    compare(
        &format!("{files} files"),
        &site,
        "book-3/chapter-7/3351.html",
        if files > 10_000 { 1 } else { 5 },
    )
    .await;
}

/// Inputs that nothing was tuned to.
pub async fn shapes() {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    let manual = Path::new(String::from_utf8(sysroot).unwrap().trim()).join("share/doc/rust/html");
    let docs = Site::empty("docs");
    shell(&format!("cp -R '{}/.' '{}'", manual.display(), docs.path().display()));
    compare("the Rust manuals", &docs, "std/vec/index.html", 1).await;
    drop(docs);

    let (mut author, videos) = (Author::new(2), Site::new("videos", "front"));
    (0..4).for_each(|number| author.video(&videos, &format!("{number}.mp4"), 250));
    compare("4 videos, 1 GB", &videos, "index.html", 1).await;
    drop(videos);

    let deep = Site::new("deep", "front");
    for (branch, depth) in (0..50).flat_map(|branch| (1..=100).map(move |depth| (branch, depth))) {
        deep.write(format!("{branch}/{}page.html", "d/".repeat(depth)), author.page(2000));
    }
    compare("5000 folders, 100 deep", &deep, &format!("7/{}page.html", "d/".repeat(100)), 1).await;
}

async fn compare(name: &str, site: &Site, edited: &str, first_publishes: usize) {
    let (rsync, mut times, mut last) = (Rsync::start().await, [const { Vec::new() }; 5], None);
    // Whichever went first would otherwise read the site from the disk for the other.
    let settle =
        format!("sync; find '{}' -type f -exec cat {{}} + >/dev/null", site.path().display());
    for round in 0..first_publishes {
        let server = Server::started(&[]).await;
        let home = Home::of(server.url());
        shell(&settle);
        times[0].push(timed(&mut home.command(site, &["publish", "--slug", "site"])));
        shell(&settle);
        times[1].push(shell(&format!(
            "{}; sync",
            rsync.command("", site.path(), &format!("first-{round}"))
        )));
        last = Some((server, home));
    }
    let ((server, home), target) = (last.unwrap(), rsync.target.path().display());
    shell(&format!("cp -al '{target}/first-0' '{target}/release-0'"));
    let mut author = Author::new(3);
    for round in 1..=REPUBLISHES {
        let page = author.page(8000 + round * 20);
        site.write(edited, &page);
        shell("sync");
        times[2].push(timed(&mut home.command(site, &["publish"])));
        let path = edited.trim_end_matches("index.html").trim_end_matches(".html");
        assert_eq!(get(server.link("site") + path).await.text(), page);
        times[3].push(shell(&rsync.command("--delete", site.path(), "first-0")));
        if round <= 3 {
            let copy = rsync.command(
                &format!("--link-dest=../release-{}", round - 1),
                site.path(),
                &format!("release-{round}"),
            );
            times[4].push(shell(&format!(
                "{copy}; cd '{target}'; ln -sfn release-{round} next; mv -T next live; sync"
            )));
        }
    }
    let [first, rsync_first, again, in_place, atomic] = times.map(median);
    beside(&format!("First publish, {name}"), first, "rsync and sync", rsync_first);
    beside(&format!("Republish of one file, {name}"), again, "rsync in place", in_place);
    beside("", again, "rsync atomic", atomic);
    site.write(edited, author.page(8000));
    let listing = (0..3).map(|_| timed(&mut home.command(site, &["publish", "--dry-run"])));
    row(&format!("List of changes, {name}"), median(listing), "ms");
    if first_publishes > 1 {
        count_requests(&server, site, edited).await;
    }
}

async fn count_requests(server: &Server, site: &Site, edited: &str) {
    let proxy = Proxy::before(server).await;
    let home = Home::of(proxy.url());
    home.json(site, &["publish", "--app", "site"]).await;
    let (before, page) = (proxy.seen("").len(), Author::new(4).page(8000));
    site.write(edited, &page);
    home.publish(site).await;
    let requests = proxy.seen("").split_off(before);
    row("Requests for that republish", requests.len() as f64, "round trips");
    let sent = requests.iter().map(|seen| seen.bytes).sum::<usize>() - page.len();
    row("Sent beyond the file", sent as f64 / 1000.0, "KB");
}
