//! Everything that the command line can change about a project.

use shiponce_tests::{desktop::*, *};

use crate::serves;

#[tokio::test]
async fn variables_the_link_name_and_taking_a_site_down_need_no_terminal() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    site.build_with("mkdir dist; printf \"$GREETING $NAME\" > dist/index.html");
    let (_app, window) = desktop.open(&site).await;
    window.click("Settings").await;
    window.fill("Variable name", "GREETING").await;
    window.enter("Variable value", "hello-$HOME").await;
    window.sees("[aria-label=Variables]", "GREETING").await;
    let file = desktop.screen.file("values.env");
    std::fs::write(&file, "\u{feff}NAME=Zoë\r\nUNUSED=1\r\n").unwrap();
    window.click("Import a .env file…").await;
    desktop.screen.answer_file_dialog("Import variables", &file).await;
    window.confirm("Remove UNUSED", "Remove").await;
    window.stops_seeing("[aria-label=Variables]", "UNUSED").await;
    window.click("Publish").await;
    let old = window.link().await;
    assert_eq!(get(&old).await.text(), "hello-$HOME Zoë");

    window.click("Settings").await;
    assert!(!window.text("body").await.contains("hello-"));
    window.enter("Link name", "journal").await;
    window.click("Rename").await;
    window.sees("[aria-label=Link] a", "journal").await;
    let link = window.link().await;
    assert_eq!((get(&link).await.status, get(&old).await.status), (200, 404));

    window.confirm("Unpublish…", "Cancel").await;
    assert_eq!(get(&link).await.status, 200);
    window.confirm("Unpublish…", "Take it offline").await;
    window.says("Unpublished").await;
    assert_eq!(get(&link).await.status, 404);
    window.confirm("Remove project…", "Remove").await;
    window.sees("h1", "Publish a folder").await;
}

#[tokio::test]
async fn a_project_moves_to_a_team_server_and_manages_its_login_and_domains() {
    let server = Server::started(&[]).await;
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    let local = desktop.home.publish(&site).await;
    let (_app, window) = desktop.open(&site).await;
    window.click("Settings").await;
    window.click("Log in to a server…").await;
    window.fill("Server address", &server.url()).await;
    window.enter("Token", "wrong").await;
    window.sees(ALERT, "token").await;
    window.audit("login").await;
    window.enter("Token", TOKEN).await;
    window.confirm("Move here…", "Move").await;
    window.says("Not published").await;
    site.edit("two");
    window.click("Publish").await;
    assert_eq!(window.link().await, server.link("blog"));
    assert_eq!(get(local).await.text(), "one");

    let domain = format!("http://blog.invalid:{}/", server.port.number);
    window.click("Settings").await;
    window.enter("Custom domain", "Blog.invalid").await;
    window.sees("[aria-label='blog.invalid']", "Check again").await;
    serves(&domain, "two").await;
    window.audit("settings").await;
    window.confirm("Remove blog.invalid", "Remove").await;
    window.stops_seeing("main", "blog.invalid").await;
    assert_ne!(get(&domain).await.status, 200);

    window.confirm("Log out", "Forget the token").await;
    site.edit("three");
    window.click("Publish").await;
    window.says("Login needed").await;
    window.audit("login-needed").await;
    window.click_in("State", "Log in…").await;
    window.enter("Token", TOKEN).await;
    serves(&server.link("blog"), "three").await;

    let shop = Home::of(server.url()).publish(&Site::new("shop", "theirs")).await;
    window.click("Settings").await;
    window.enter("Join an app", "shop").await;
    window.click("Join the app").await;
    window.sees("[aria-label=Link] a", "shop").await;
    window.click("Publish").await;
    serves(&shop, "three").await;
}

#[tokio::test]
async fn a_container_apps_own_output_is_beside_its_build_log() {
    let (podman, site) = (podman::Podman::start(), Site::empty("shop"));
    podman::write_web_app(site.path(), "one");
    let desktop = Desktop::of(Home::local().with("DOCKER_HOST", podman.host()));
    let (_app, window) = desktop.open(&site).await;
    window.sees("main", "Detected: Dockerfile").await;
    window.click("Publish").await;
    assert_eq!(get(window.link().await).await.text(), "one");
    window.click("App").await;
    window.sees("[aria-label='App log']", "starting one").await;
    window.audit("app-log").await;
}
