//! Publishing to another host: a real `rsync` daemon on loopback.

use std::{fs, path::PathBuf, process::Command};

use shiponce_tests::{Home, Port, Running, Site, get, until};
use tempfile::TempDir;

use crate::{PUBLISH, failure, press, server_and_home};

struct Host {
    daemon: Option<Running>,
    port: Port,
    folder: TempDir,
}

impl Host {
    fn down() -> Self {
        let host = Self { daemon: None, port: Port::reserve(), folder: TempDir::new().unwrap() };
        fs::create_dir(host.file("")).unwrap();
        let root = if rustix::process::getuid().is_root() { "uid = 0\ngid = 0" } else { "" };
        let www = host.file("");
        let settings =
            format!("use chroot = no\nread only = no\n{root}\n[www]\npath = {}\n", www.display());
        fs::write(host.folder.path().join("rsyncd.conf"), settings).unwrap();
        host
    }

    async fn up(mut self) -> Self {
        let mut daemon = Command::new("rsync");
        daemon.args(["--daemon", "--no-detach", "--address=127.0.0.1", "--log-file=/dev/null"]);
        daemon.arg(format!("--port={}", self.port.number)).stdin(std::process::Stdio::null());
        daemon.arg("--config").arg(self.folder.path().join("rsyncd.conf"));
        self.daemon = Some(Running::start(daemon));
        until("rsync", async || std::net::TcpStream::connect(self.port.address()).ok()).await;
        self
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join("www").join(name)
    }

    fn page(&self) -> String {
        fs::read_to_string(self.file("index.html")).unwrap()
    }

    fn send(&self, folder: &str) -> String {
        format!("rsync -a --delete {folder}/ rsync://{}/www/", self.port.address())
    }
}

fn configure(site: &Site, build: &str, release: &str) {
    let [build, release] = [build, release].map(serde_json::Value::from);
    let settings = format!("[build]\ncommand = {build}\n[release]\ncommand = {release}\n");
    site.write("shiponce.toml", settings + "url = 'https://blog.example.com'");
}

const BUILD: &str =
    "mkdir dist && cp index.html dist && date +%N > dist/stamp && echo K=v > dist/.env";

#[tokio::test]
async fn release_sends_the_output_and_rollback_sends_the_same_bytes_again() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down().up().await);
    let site = Site::new("blog", "one");
    configure(&site, BUILD, &host.send("dist"));
    assert_eq!(home.publish(&site).await, "https://blog.example.com");
    let stamp = fs::read(host.file("stamp")).unwrap();
    assert!(!host.file(".env").exists());
    press(&home, &site, "unchanged").await;
    site.edit("two");
    press(&home, &site, "published").await;
    assert_eq!(host.page(), "two");
    home.json(&site, &["rollback"]).await;
    assert_eq!((host.page(), fs::read(host.file("stamp")).unwrap()), ("one".into(), stamp));
}

#[tokio::test]
async fn quick_edits_of_the_same_size_each_reach_the_host() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down().up().await);
    let site = Site::new("blog", "");
    site.write(".env", "K=v");
    configure(&site, "", &host.send("."));
    for page in ["1", "2", "3", "4"] {
        site.edit(page);
        press(&home, &site, "published").await;
        assert_eq!(host.page(), page);
    }
    assert_eq!(fs::read_dir(host.file("")).unwrap().count(), 1);
}

#[tokio::test]
async fn preview_never_releases_and_promotion_does() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down().up().await);
    let site = Site::new("blog", "draft");
    configure(&site, BUILD, &host.send("dist"));
    let preview = home.json(&site, &["publish", "--preview"]).await;
    assert_eq!(get(preview["url"].as_str().unwrap()).await.text(), "draft");
    assert!(!host.file("index.html").exists());
    home.json(&site, &["promote", preview["deployment_id"].as_str().unwrap()]).await;
    assert_eq!(host.page(), "draft");
}

#[tokio::test]
async fn press_whose_host_is_down_is_queued_with_its_bytes() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down());
    let site = Site::new("blog", "pressed");
    configure(&site, BUILD, &host.send("dist"));
    home.run(&site, PUBLISH).await.ended("queued", 75);
    site.edit("edited later");
    let host = host.up().await;
    home.json(&site, &["sync"]).await;
    assert_eq!(host.page(), "pressed");
}

#[tokio::test]
async fn after_a_failed_release_nothing_is_up_to_date() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down().up().await);
    let site = Site::new("blog", "good");
    configure(&site, BUILD, &format!("{} && grep -q good index.html", host.send("dist")));
    press(&home, &site, "published").await;
    site.edit("half released");
    failure(&home, &site, "release_failed").await;
    site.edit("good");
    press(&home, &site, "published").await;
    assert_eq!(host.page(), "good");
    press(&home, &site, "unchanged").await;
}

#[tokio::test]
async fn empty_output_does_not_wipe_the_host() {
    let ((_server, home), host) = (server_and_home(&[]).await, Host::down().up().await);
    fs::write(host.file("index.html"), "live").unwrap();
    let site = Site::new("blog", "");
    configure(&site, "mkdir dist", &host.send("dist"));
    failure(&home, &site, "empty_output").await;
    assert_eq!(host.page(), "live");
}

#[tokio::test]
async fn local_release_has_the_users_logins_and_the_build_does_not() {
    let home =
        Home::local().with("SSH_AUTH_SOCK", "/run/agent").with("HOST_TOKEN", "users-own-login");
    let site = Site::new("blog", "");
    let print = |step| format!("echo {step}=$SSH_AUTH_SOCK,$HOST_TOKEN.");
    configure(&site, &print("build"), &print("release"));
    let log = press(&home, &site, "published").await.stderr;
    assert!(log.contains("build=,.") && log.contains("release=/run/agent,***."), "{log}");
}

#[tokio::test]
async fn unpublish_says_that_the_other_host_still_serves_the_site() {
    let ((_server, home), site) = (server_and_home(&[]).await, Site::new("blog", "one"));
    configure(&site, "", "true");
    press(&home, &site, "published").await;
    let run = home.run(&site, &["unpublish"]).await;
    assert!(run.code == 0 && run.stderr.contains("take it down there"), "{run:#?}");
}
