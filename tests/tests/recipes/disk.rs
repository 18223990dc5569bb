//! A server whose disk fills up.

use std::{fs, io::Write};

use shiponce_tests::{Gate, Home, Server, Site, get};

use crate::{PUBLISH, failure, press};

/// Its data folder is a small disk that only it can see.
async fn server_on_a_small_disk() -> Server {
    let mut server = Server::stopped(&[]);
    let script =
        format!("mount -t tmpfs -o size=24m small {} && exec \"$@\"", server.data().display());
    let wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", &script, "sh"];
    server.wrapper = wrapper.map(String::from).into();
    server.start().await;
    server
}

#[tokio::test]
async fn build_that_fills_the_disk_is_told_so_and_gives_the_space_back() {
    let server = server_on_a_small_disk().await;
    let (home, site) = (Home::of(server.url()), Site::new("blog", "live"));
    let url = home.publish(&site).await;
    site.edit("next");
    for command in [
        "mkdir dist; head -c 30M /dev/urandom > dist/film",
        // It fits once, but not again in the store.
        "mkdir dist; head -c 14M /dev/urandom > dist/film",
    ] {
        site.build_with(command);
        assert!(failure(&home, &site, "disk_full").await.contains("the disk is full"));
        assert_eq!(get(&url).await.text(), "live");
    }
    site.build_with("mkdir dist; cp index.html dist");
    press(&home, &site, "published").await;
    assert_eq!(get(&url).await.text(), "next");
}

#[tokio::test]
async fn disk_that_something_else_fills_harms_no_site_and_sticks_no_app() {
    let server = server_on_a_small_disk().await;
    let (home, site, gate) = (Home::of(server.url()), Site::new("blog", "live"), Gate::shut());
    let url = home.publish(&site).await;
    site.edit("next");
    site.build_with(&gate.command());
    let running = home.start(&site, PUBLISH);
    running.says("first line").await;

    let filler = format!("/proc/{}/root{}/filler", server.pid(), server.data().display());
    assert!(fs::File::create(&filler).unwrap().write_all(&vec![1; 25 << 20]).is_err());
    gate.open();
    shiponce_tests::until("the refusal", async || {
        server.log().contains("disk is full").then_some(())
    })
    .await;
    assert_eq!(get(&url).await.text(), "live");
    fs::remove_file(&filler).unwrap();
    assert_eq!(running.finish().await.ended("failed", 1)["error"]["code"], "disk_full");
    press(&home, &site, "published").await;
    assert_eq!(get(&url).await.text(), "next");
}
