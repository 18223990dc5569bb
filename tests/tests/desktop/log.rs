//! The build log.

use std::fs;

use fantoccini::key::Key;
use shiponce_tests::{desktop::*, *};

const CHOSEN: &str = "[role=log] .chosen";
const SCROLLER: &str = "document.querySelector('[role=log]')";

#[tokio::test]
async fn the_log_reads_like_a_terminal_and_can_be_searched_copied_and_saved() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    let markup = "<img src=x onerror=alert(1)>";
    let opening = format!("\x1b[32mgreen\x1b[0m 構築\n10%\r55%\rall done\n{markup}\n");
    site.write("output", format!("{opening}error: a Needle\nanother needle\n"));
    site.build_with("cat output; mkdir dist; cp index.html dist");
    let (_app, window) = desktop.open(&site).await;
    window.click("Publish").await;
    window.says("Live").await;
    window.sees(LOG, &format!("green 構築\nall done\n{markup}\n")).await;
    assert_eq!(window.text("[role=log] .green").await, "green");
    assert_eq!(window.count("[role=log] img").await, 0);
    window.sees("[aria-label=Steps]", "Build").await;

    window.click("Timestamps").await;
    window
        .holds("/^\\d\\d:\\d\\d:\\d\\d$/.test(document.querySelector('[data-time]')?.dataset.time)")
        .await;
    window.fill("Search the log", "needle").await;
    window.sees("main", "1 of 2").await;
    window.click("Next match").await;
    window.sees(CHOSEN, "another needle").await;
    window.audit("log").await;
    window.click("First error").await;
    window.sees(CHOSEN, "error: a Needle").await;
    window.click("Copy the chosen lines").await;
    desktop.screen.copied("error: a Needle\n").await;

    let file = desktop.screen.file("saved.log");
    window.click("Save the log").await;
    desktop.screen.answer_file_dialog("Save the log", &file).await;
    window.sees("main", "Saved the log").await;
    let saved = fs::read_to_string(file).unwrap();
    assert!(saved.contains(&format!("green 構築\nall done\n{markup}\n")), "{saved}");
    window.run(&format!("{SCROLLER}.focus()"), &[]).await;
    window.keys(Key::Control + "a").await;
    window.keys(Key::Control + "c").await;
    desktop.screen.copied(&saved).await;
}

#[tokio::test]
async fn a_million_lines_scroll_and_search_a_hidden_window_catches_up_and_cancel_answers() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("blog", "one"));
    let (first, second) = (Gate::shut(), Gate::shut());
    let megabyte = "head -c 1000000 /dev/zero | tr '\\0' x; echo";
    let (pause, wait) = (first.command(), second.command());
    site.build_with(&format!("seq 1000000; {megabyte}; {pause}; echo the very end; {wait}"));
    let (_app, window) = desktop.open(&site).await;
    window.click("Publish").await;
    let line = "Number(document.querySelector('[role=log] .line')?.dataset.number)";
    for passed in [300_000, 600_000] {
        window.holds(&format!("{line} > {passed}")).await;
    }
    window.sees(LOG, "1000000\nxxxx").await;
    assert!(window.count("[role=log] .line").await < 200);
    assert!(window.text(LOG).await.len() < 10_000);

    // Scrolling leaves the tail, and new lines then move nothing.
    window.run(&format!("{SCROLLER}.scrollTop = {SCROLLER}.scrollHeight / 2"), &[]).await;
    window.holds(&format!("Math.abs({line} - 500000) < 1000")).await;
    window.fill("Search the log", "777777").await;
    window.sees(CHOSEN, "777777").await;
    let id = desktop.screen.xdotool(&["getactivewindow"]);
    desktop.screen.xdotool(&["windowminimize", "--sync", id.trim()]);
    first.open();
    second.reached_by(1).await;
    desktop.screen.xdotool(&["windowactivate", "--sync", id.trim()]);
    window.sees(CHOSEN, "777777").await;
    window.click("Latest").await;
    window.sees(LOG, "the very end").await;

    window.sees(STATE, "no output for").await;
    window.confirm("Cancel", "Cancel the build").await;
    window.says("Canceled").await;
    window.assert_never_alerted().await;
    window.audit("canceled").await;
}
