//! Pressing Publish, alone and together.

use std::{fs, path::Path, process::Command};

use shiponce_tests::{desktop::*, *};

use crate::serves;

#[tokio::test]
async fn three_windows_send_one_request_and_all_show_the_log_and_the_link() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (proxy, site) = (Proxy::before(&server).await, Site::gated("blog", "one", &gate));
    let desktop = Desktop::of(Home::of(proxy.url()));
    let (mut app, first) = desktop.open(&site).await;
    let windows = [app.another_window(&first).await, app.another_window(&first).await, first];

    for window in &windows {
        window.click("Publish").await;
    }
    for window in &windows {
        window.sees(LOG, "first line").await;
        window.says("Publishing").await;
    }
    windows[0].audit("publishing").await;
    gate.open();
    for window in &windows {
        window.sees(LOG, "last line").await;
        window.says("Live").await;
        assert_eq!(get(window.link().await).await.text(), "one");
        window.assert_never_alerted().await;
    }
    assert_eq!(proxy.seen("/publish").len(), 1);
    assert_eq!(gate.builds(), ["one"]);
    windows[0].audit("live").await;
}

#[tokio::test]
async fn a_press_during_another_workspaces_build_follows_it_and_the_last_press_goes_live() {
    let (server, gate) = (Server::started(&[]).await, Gate::shut());
    let (proxy, site) = (Proxy::before(&server).await, Site::gated("blog", "one", &gate));
    let (desktop, colleague) = (Desktop::of(Home::of(proxy.url())), Home::of(server.url()));
    let theirs = colleague.start(&site, &["publish", "--json"]);
    gate.reached_by(1).await;
    desktop.home.json(&site, &["link", "blog"]).await;
    let (_app, window) = desktop.open(&site).await;

    window.click("Publish").await;
    until("the answer", async || proxy.statuses("/publish").contains(&409).then_some(())).await;
    window.sees(LOG, "first line").await;
    window.sees(STATUS, "from a terminal").await;
    window.audit("following").await;

    // An edit that is pressed during a build is next, and can be discarded.
    site.edit("discarded");
    window.click("Publish").await;
    window.sees(STATE, "Your newer changes are next").await;
    window.audit("next").await;
    window.confirm("Discard", "Discard the press").await;
    window.stops_seeing(STATE, "are next").await;
    site.edit("two");
    window.click("Publish").await;
    window.sees(STATE, "Your newer changes are next").await;
    site.edit("never pressed");
    gate.open();
    assert_eq!(theirs.finish().await.code, 0);
    serves(&server.link("blog"), "two").await;
    window.says("Live").await;

    // So is a press that goes back to what is live.
    gate.close();
    site.edit("three");
    window.click("Publish").await;
    gate.reached_by(3).await;
    window.sees(STATE, "· usually").await;
    site.edit("two");
    window.click("Publish").await;
    window.sees(STATE, "Your newer changes are next").await;
    gate.open();
    window.sees(STATE, "Publish #4").await;
    assert_eq!(get(server.link("blog")).await.text(), "two");
    assert_eq!(gate.builds(), ["one", "two", "three", "two"]);
    window.assert_never_alerted().await;
}

#[tokio::test]
async fn a_fresh_vite_project_comes_back_byte_for_byte() {
    let parent = Site::empty("projects");
    let npm = |folder: &Path, arguments: &[&str]| {
        let run = Command::new("npm").args(arguments).current_dir(folder).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    };
    let template = ["--template", "vanilla", "--no-interactive"];
    npm(parent.path(), &[&["create", "--yes", "vite@8", "shop", "--"][..], &template].concat());
    let folder = parent.path().join("shop");
    let desktop = Desktop::of(Home::local());
    let (_app, window) = desktop.open(&folder).await;
    window.sees("main", "Detected: Vite").await;
    window.click("Publish").await;
    let link = window.link().await;
    window.sees(LOG, "built in").await;

    assert!(!folder.join("node_modules").exists(), "the build ran in the project's own folder");
    npm(&folder, &["install", "--prefer-offline", "--no-audit", "--no-fund"]);
    npm(&folder, &["run", "build"]);
    assert!(compare(&folder.join("dist"), &link).await >= 3);
}

#[tokio::test]
async fn sqlites_documentation_comes_back_byte_for_byte() {
    let (desktop, folder) = (Desktop::of(Home::local()), Path::new("/usr/share/doc/sqlite3"));
    let (_app, window) = desktop.open(folder).await;
    window.click("Publish").await;
    assert!(compare(folder, &window.link().await).await > 700);
}

/// Asserts that each file below the folder is served as it is, and counts them.
async fn compare(root: &Path, link: &str) -> usize {
    let (client, mut folders, mut count) = (client(), vec![root.to_owned()], 0);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
                continue;
            }
            let url = format!("{link}{}", path.strip_prefix(root).unwrap().display());
            let served = client.get(&url).send().await.unwrap().bytes().await.unwrap();
            assert!(served == fs::read(path).unwrap(), "{url} differs");
            count += 1;
        }
    }
    count
}

#[tokio::test]
async fn an_upload_shows_its_progress_in_bytes() {
    let server = Server::started(&[]).await;
    let (proxy, site) = (Proxy::before(&server).await, Site::new("films", "one"));
    let mut film = vec![0; 20_000_000];
    fastrand::Rng::with_seed(1).fill(&mut film);
    site.write("film.mp4", film);
    let mut packs = 0;
    proxy.rule(move |line| {
        packs += usize::from(line.ends_with("/packs"));
        if packs > 1 { Fault::Hang } else { Fault::None }
    });
    let desktop = Desktop::of(Home::of(proxy.url()));
    let (_app, window) = desktop.open(&site).await;
    window.sees("main", "20 MB to upload").await;
    window.click("Publish").await;
    window.sees(STATE, " MB of 20 MB").await;
    window.sees(STATE, "Discard").await;
    window.audit("uploading").await;
    proxy.always(Fault::None);
    window.says("Live").await;
    window.assert_never_alerted().await;
}
