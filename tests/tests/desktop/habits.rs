//! What people expect of a desktop program.

use serde_json::json;
use shiponce_tests::{desktop::*, *};

use crate::serves;

#[tokio::test]
async fn real_keys_alone_publish_switch_projects_and_quit() {
    let desktop = Desktop::of(Home::local());
    let (blog, shop) = (Site::new("blog", "one"), Site::new("shop", "one"));
    let link = desktop.home.publish(&shop).await;
    let (mut app, window) = desktop.open(&blog).await;
    let keys = |keys: &str| {
        desktop.screen.xdotool(&[&["key"][..], &Vec::from_iter(keys.split(' '))].concat())
    };
    window.holds("document.hasFocus()").await;

    keys("ctrl+Return");
    window.says("Live").await;
    keys("ctrl+3");
    window.sees("[role=tab][aria-selected=true]", "History").await;
    keys("ctrl+k");
    window.sees("dialog", "Rebuild").await;
    window.audit("palette").await;
    keys("s h o p Return");
    window.sees("h1", "shop").await;

    shop.edit("two");
    let is_on_publish = "return document.activeElement.innerText === 'Publish'";
    window
        .until("Tab to reach Publish", async || {
            let before = window.run("return document.activeElement.outerHTML", &[]).await;
            keys("Tab");
            window.holds(&format!("document.activeElement.outerHTML !== {before}")).await;
            (window.run(is_on_publish, &[]).await == true).then_some(())
        })
        .await;
    keys("space");
    serves(&link, "two").await;

    keys("ctrl+n");
    let second = app.next_window().await;
    second.sees("h1", "shop").await;
    second.holds("document.hasFocus()").await;
    keys("ctrl+q");
    app.ended().await;
}

#[tokio::test]
async fn a_second_launch_opens_a_window_and_a_later_start_restores_size_and_project() {
    let desktop = Desktop::of(Home::local());
    let (blog, shop) = (Site::new("blog", "one"), Site::new("shop", "one"));
    let (mut app, first) = desktop.open(&blog).await;
    let second = desktop.open_again(&mut app, &shop).await;
    second.sees("h1", "shop").await;
    first.sees("h1", "blog").await;
    second.resize(700, 520).await;
    app.quit().await;

    let (_app, window) = desktop.launch().await;
    window.sees("h1", "shop").await;
    window.holds("innerWidth === 700 && innerHeight === 520").await;
    window.click("Show projects").await;
    window.audit("drawer").await;
}

#[tokio::test]
async fn a_publish_that_ends_out_of_sight_gives_one_notification() {
    let (desktop, gate) = (Desktop::of(Home::local()), Gate::opened());
    let (blog, shop) = (Site::gated("blog", "one", &gate), Site::new("shop", "one"));
    let (mut app, first) = desktop.open(&blog).await;
    first.holds("document.hasFocus()").await;
    first.click("Publish").await;
    first.sees(crate::PROJECTS, "Live").await;

    let second = app.another_window(&first).await;
    gate.close();
    blog.edit("broken");
    second.click("Publish").await;
    gate.reached_by(2).await;
    let other = desktop.open_again(&mut app, &shop).await;
    other.holds("document.hasFocus()").await;
    gate.open();
    other.sees(crate::PROJECTS, "Failed").await;
    until("a notification", async || desktop.screen.notifications().pop()).await;
    app.quit().await;
    let told = desktop.screen.notifications();
    assert!(told.len() == 1 && told[0].contains("blog: Failed"), "{told:?}");
}

#[tokio::test]
async fn a_dropped_folder_becomes_a_project() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("dropped site", "one"));
    let (_app, window) = desktop.launch().await;
    let mut source = desktop.command(binary("examples/drag_source"));
    source.arg(site.path());
    let _source = Running::start(source);
    let (source, target) =
        (desktop.screen.window("^Drag$").await, desktop.screen.window("^Shiponce$").await);
    let xdotool = |words: String| desktop.screen.xdotool(&Vec::from_iter(words.split(' ')));
    xdotool(format!("mousemove --window {source} 50 50 mousedown 1"));
    let mut step = 0;
    window
        .until("the drop zone", async || {
            step += 1;
            xdotool(format!("mousemove --window {target} {} 400", 500 + step % 20));
            window.text("body").await.contains("Drop a folder to add it").then_some(())
        })
        .await;
    xdotool("mouseup 1".into());
    window.sees("h1", "dropped site").await;
}

#[tokio::test]
async fn the_page_follows_the_systems_look_and_can_reach_nothing_but_its_commands() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    let link = desktop.home.publish(&site).await;
    let (_app, window) = desktop.open(&site).await;
    desktop.screen.set_look(true, false);
    window.holds("getComputedStyle(document.body).backgroundColor === 'rgb(23, 24, 27)'").await;
    window.run("document.body.style.transition = 'color 1s'", &[]).await;
    window.holds("getComputedStyle(document.body).transitionProperty === 'none'").await;

    let attempts = "window.blocked = new Set();
        addEventListener('securitypolicyviolation', (it) => blocked.add(it.effectiveDirective));
        const add = (tag, fields) => document.body.append(Object.assign(document.createElement(tag), fields));
        add('iframe', { src: values[0] });
        add('script', { text: 'window.ran = true' });
        await fetch(values[0], { mode: 'no-cors' }).catch(() => {});
        const opened = Boolean(open(values[0]));
        const closing = __TAURI_INTERNALS__.invoke('plugin:window|close').catch(() => 'refused');
        location.href = values[0];
        return [opened, await closing]";
    assert_eq!(window.run(attempts, &[json!(link)]).await, json!([false, "refused"]));
    window.holds("blocked.size === 3 && !window.ran").await;
    window.click("History").await;
    window.sees("[aria-label='Deployment 1']", "Live").await;
}

#[tokio::test]
async fn a_window_opened_after_others_have_closed_has_its_menu_bar() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    let (mut app, first) = desktop.open(&site).await;
    for _ in 0..4 {
        let later = app.another_window(&first).await;
        later.holds("document.hasFocus()").await;
        // The first entry of the menu bar's last menu.
        desktop.screen.xdotool(&["key", "F10", "Left", "Down", "Return"]);
        later.sees("dialog", "Rebuild").await;
        desktop.screen.xdotool(&["key", "ctrl+w"]);
        first.holds("document.hasFocus()").await;
    }
}
