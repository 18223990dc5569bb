use std::{collections::HashSet, fs, os::unix::fs::PermissionsExt};

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::Value;
use shiponce_tests::*;

#[tokio::test]
async fn processes_that_start_it_at_once_get_one_server() {
    let home = Home::local();
    let started = join_all([(); 8].map(|()| home.json(home.path(), &["local", "start"]))).await;
    let servers: HashSet<String> = started.iter().map(Value::to_string).collect();
    assert_eq!(servers.len(), 1, "{servers:?}");
}

#[tokio::test]
async fn it_wants_a_token_that_only_the_user_can_read() {
    let home = Home::local();
    let url = home.json(home.path(), &["local", "start"]).await["url"].as_str().unwrap().to_owned();
    assert!(url.starts_with("http://127.0.0.1:"));
    assert_eq!(get(format!("{url}/v1/apps")).await.status, 401);
    let mode = fs::metadata(home.path().join("local/server.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);
}

#[tokio::test]
async fn links_keep_their_port_through_a_stop_and_a_crash() {
    let (home, site, port) = (Home::local(), Site::new("blog", "one"), Port::reserve());
    let access = format!(r#"{{"port": {}, "token": "", "version": "", "pid": 0}}"#, port.number);
    fs::write(home.path().join("local/server.json"), access).unwrap();
    let link = home.publish(&site).await;
    assert_eq!(home.json(&site, &["local", "stop"]).await["running"], false);
    assert!(try_get(&link).await.is_err());
    home.json(&site, &["local", "start"]).await;
    assert_eq!(get(&link).await.text(), "one");

    signal(home.local_server().unwrap(), Signal::KILL);
    until("the server to die", async || home.local_server().is_none().then_some(())).await;
    site.edit("two");
    assert_eq!(home.publish(&site).await, link);
    assert_eq!(get(&link).await.text(), "two");
}

#[tokio::test]
async fn builds_find_the_tools_on_the_login_path() {
    let (tools, site) = (Site::empty("tools"), Site::new("blog", "one"));
    tools.write("make-site", "#!/bin/sh\nmkdir dist; echo made > dist/index.html");
    fs::set_permissions(tools.path().join("make-site"), fs::Permissions::from_mode(0o755)).unwrap();
    tools.write(".profile", "echo Welcome; PATH=$HOME:$PATH");
    let home = Home::local().with("SHELL", "/bin/sh").with("HOME", tools.path());
    site.build_with("make-site");
    assert_eq!(get(home.publish(&site).await).await.text(), "made\n");
}

#[tokio::test]
async fn server_of_another_release_is_replaced_once_its_builds_end() {
    let (home, gate) = (Home::local(), Gate::shut());
    let site = Site::gated("blog", "one", &gate);
    let publishing = home.start(&site, &["publish", "--json"]);
    publishing.says("first line").await;
    let file = home.path().join("local/server.json");
    let mut access: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    access["version"] = "0.0.1".into();
    fs::write(&file, access.to_string()).unwrap();

    assert_eq!(home.json(&site, &["local", "start"]).await["pid"], access["pid"]);
    gate.open();
    publishing.finish().await.ended("published", 0);
    let renewed = home.json(&site, &["local", "start"]).await;
    assert_ne!(renewed["pid"], access["pid"]);
    assert_eq!(renewed["version"], shiponce_protocol::VERSION);
}
