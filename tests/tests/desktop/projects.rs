//! Adding projects, and what is shown before a press.

use std::fs;

use shiponce_tests::{desktop::*, *};

use crate::{FILES, PROJECTS, serves};

#[tokio::test]
async fn two_actions_lead_from_an_empty_workspace_to_a_link_that_opens_and_copies() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("My Site", "hello"));
    let (_app, window) = desktop.launch().await;
    window.audit("empty").await;
    window.click("Choose a folder…").await;
    desktop.screen.answer_file_dialog("Choose a folder to publish", site.path()).await;
    window.sees("main", "Detected: Plain HTML").await;
    window.sees("main", "Opens only on this computer").await;
    window.audit("first").await;
    window.click("Publish").await;

    let link = window.link().await;
    assert!(link.starts_with("http://my-site.localhost:"), "{link}");
    assert_eq!(get(&link).await.text(), "hello");
    window.click("Open").await;
    until("the browser", async || (desktop.screen.opened() == [link.clone()]).then_some(())).await;
    window.click("Copy").await;
    desktop.screen.copied(&link).await;
}

#[tokio::test]
async fn the_name_and_recipe_can_be_edited_first_and_a_taken_name_offers_a_free_one() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("site", "source"));
    let other = desktop.home.publish(&Site::new("blog", "another project")).await;
    let (_app, window) = desktop.open(&site).await;
    window.enter("Link name", "no spaces!").await;
    window.sees(ALERT, "no spaces!").await;
    window.enter("Folder to serve", "out").await;
    window.enter("Build command", "mkdir out && printf built > out/index.html").await;
    // A field that is still being edited is saved by the press.
    window.fill("Link name", "blog").await;
    window.click("Publish").await;

    window.says("Name taken").await;
    assert_eq!(window.count(ALERT).await, 0);
    window.audit("name-taken").await;
    window.click("Use this name").await;
    let link = window.link().await;
    assert!(link.starts_with("http://blog-2."), "{link}");
    assert_eq!(get(link).await.text(), "built");
    assert_eq!(get(other).await.text(), "another project");
}

#[tokio::test]
async fn changes_follow_the_folder_and_name_what_is_private_or_left_out() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    site.write("old.html", "old");
    desktop.home.publish(&site).await;
    let (_app, window) = desktop.open(&site).await;
    window.click("Changes").await;
    window.sees("main", "No changes").await;

    site.edit("two");
    fs::remove_file(site.path().join("old.html")).unwrap();
    site.write(format!("記事/{}/<img src=x>.html", "a-long-folder-name-".repeat(8)), [b'x'; 2000]);
    site.write("backup.sql", "secret");
    site.write(".env", "PASSWORD=secret");
    window.sees("main", "1 added, 1 changed, 1 removed").await;
    window.sees("main", "2.0 kB to upload").await;
    window.sees(FILES, "<img src=x>.html").await;
    assert_eq!(window.count("main img").await, 0);
    window.sees("[aria-label='Kept back']", "backup.sql").await;
    window.sees(PROJECTS, "Changed").await;
    window.click("Left out").await;
    window.sees("details", "environment file").await;
    window.audit("changes").await;

    site.write(".shiponceignore", "!backup.sql");
    window.sees(STATE, "backup.sql looks private").await;
    site.write(".shiponceignore", "backup.sql");
    window.stops_seeing(STATE, "looks private").await;
    window.sees("details", "listed in .shiponceignore").await;
    site.write("shiponce.toml", "[build");
    window.sees("main", "This folder can't be published as it is").await;
    window.audit("invalid").await;
}

#[tokio::test]
async fn the_sidebar_shows_every_state_and_a_moved_or_replaced_folder_asks_what_to_do() {
    let (desktop, gate) = (Desktop::of(Home::local()), Gate::opened());
    let long =
        "東京の写真と旅の記録 – a very long folder name that goes on and on and on and on and on";
    let sites = [long, "مدونة الفريق", "Заметки", "moving"].map(|name| Site::new(name, "one"));
    let mut links = Vec::new();
    for site in &sites {
        links.push(desktop.home.publish(site).await);
    }
    let broken = Site::gated("broken", "broken", &gate);
    desktop.home.run(&broken, &["publish"]).await;
    sites[2].edit("two");
    let moved = sites[3].path().with_file_name("moved");
    fs::rename(&sites[3], &moved).unwrap();

    let (_app, window) = desktop.open(&sites[0]).await;
    for row in ["broken\nFailed", "Заметки\nChanged", "moving\nMissing", "مدونة الفريق\nLive"]
    {
        window.sees(PROJECTS, row).await;
    }
    window.audit("names").await;
    window.fill("Search projects", "ЗАМ").await;
    window.holds("document.querySelectorAll('nav [role=option]').length === 1").await;
    window.enter("Search projects", "moving").await;
    window.sees(STATE, "moved or deleted").await;
    window.audit("missing").await;
    window.click("Locate…").await;
    desktop.screen.answer_file_dialog("Choose where the folder is now", &moved).await;
    window.sees("h1", "moved").await;
    fs::write(moved.join("index.html"), "two").unwrap();
    window.click("Publish").await;
    serves(&links[3], "two").await;

    fs::rename(&moved, moved.with_file_name("away")).unwrap();
    fs::create_dir(&moved).unwrap();
    for name in ["index.html", "shop.html", "cart.html"] {
        fs::write(moved.join(name), "a shop").unwrap();
    }
    window.click("Publish").await;
    window.says("Another project?").await;
    window.audit("replaced").await;
    window.click("Add as a new project").await;
    window.says("Not published").await;
    assert_eq!(get(&links[3]).await.text(), "two");
}

#[tokio::test]
async fn every_project_of_a_long_list_can_be_reached_by_keys_and_by_scrolling() {
    let desktop = Desktop::of(Home::local());
    let sites = Vec::from_iter((0..45).map(|it| Site::new(&format!("site-{it:02}"), "")));
    for site in &sites {
        desktop.home.publish(site).await;
    }
    let (_app, window) = desktop.open(&sites[44]).await;
    window.sees(PROJECTS, "site-43").await;
    window.stops_seeing(PROJECTS, "site-00").await;
    window.run(&format!("document.querySelector('{PROJECTS}').scrollTop = 0"), &[]).await;
    window.sees(PROJECTS, "site-00").await;
    window.fill("Search projects", "site-3").await;
    window.holds("document.querySelectorAll('nav [role=option]').length === 10").await;
    window.enter("Search projects", "site-3").await;
    window.sees("h1", "site-30").await;
    window.sees(PROJECTS, "site-29").await;
}
