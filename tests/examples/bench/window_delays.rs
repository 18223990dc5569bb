//! How soon windows draw what happens. Each page notes the times itself, by the system's clock.

use std::time::Duration;

use shiponce_tests::{desktop::*, *};
use tokio::time::sleep;

use crate::measure::*;

const WINDOWS: usize = 5;
const PRESSES: usize = 20;
const LINES: usize = 200;

/// A task that is queued from an animation frame runs once that frame is painted.
const NOTE_TIMES: &str = "
    Object.assign(window, { pressed: [], begun: [], delays: [] });
    const whenPainted = (note) => requestAnimationFrame(() => setTimeout(() => note(Date.now())));
    addEventListener('click', () => pressed.push(Date.now()), true);
    let [wasPublishing, newest] = [false, 0];
    new MutationObserver(() => {
      const is = document.querySelector('[role=status] strong').textContent === 'Publishing';
      if (is && !wasPublishing) whenPainted((now) => begun.push(now));
      wasPublishing = is;
      for (const line of document.querySelectorAll('[role=log] .line')) {
        const printed = Number(line.textContent);
        if (printed > Math.max(newest, 1e12)) whenPainted((now) => delays.push(now - printed));
        if (printed > newest) newest = printed;
      }
    }).observe(document.body, { subtree: true, childList: true, characterData: true })";

const NOTE_FRAMES: &str = "
    window.gaps = [];
    let last = performance.now();
    (function frame() {
      gaps.push(performance.now() - last);
      last = performance.now();
      requestAnimationFrame(frame);
    })()";

pub async fn five_windows() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("site", "front"));
    site.build_with("sleep 0.4; mkdir dist; cp index.html dist");
    desktop.home.publish(&site).await;
    let (mut app, first) = desktop.open(&site).await;
    let mut windows = vec![first.clone()];
    while windows.len() < WINDOWS {
        windows.push(app.another_window(&first).await);
    }
    for window in &windows {
        window.run(NOTE_TIMES, &[]).await;
    }

    // The driver stays out of the way while something is being timed.
    for round in 0..PRESSES {
        site.edit(&round.to_string());
        sleep(Duration::from_millis(500)).await;
        first.click("Publish").await;
        sleep(Duration::from_secs(1)).await;
        first.sees(STATE, &format!("Publish #{}", round + 2)).await;
    }
    let (pressed, mut in_all) = (noted(&first, "pressed").await, vec![0.0f64; PRESSES]);
    for window in &windows {
        let begun = noted(window, "begun").await;
        assert_eq!(begun.len(), PRESSES, "a window did not draw each press once");
        for ((slowest, begun), pressed) in in_all.iter_mut().zip(begun).zip(&pressed) {
            *slowest = slowest.max(begun - pressed);
        }
    }
    row("Press to \"Publishing\" drawn in all 5 windows, median", median(in_all.clone()), "ms");
    row("The same, p95", percentile(in_all, 0.95), "ms");

    let printing = format!("for _ in $(seq {LINES}); do date +%s%3N; sleep 0.1; done");
    site.build_with(&format!("sleep 2; {printing}; mkdir dist; cp index.html dist"));
    first.click("Publish").await;
    sleep(Duration::from_millis(3000 + 110 * LINES as u64)).await;
    let mut delays = Vec::new();
    for window in &windows {
        window.holds(&format!("delays.length === {LINES}")).await;
        delays.extend(noted(window, "delays").await);
    }
    row("Line printed to line drawn in 5 windows, median", median(delays.clone()), "ms");
    row("The same, p99", percentile(delays, 0.99), "ms");
}

pub async fn long_log() {
    let (desktop, site) = (Desktop::of(Home::local()), Site::new("site", "front"));
    site.build_with(
        "seq -f 'Compiling module %.0f of the site' 1000000; mkdir dist; cp index.html dist",
    );
    let (_app, window) = desktop.open(&site).await;
    sleep(Duration::from_secs(3)).await;
    window.run(NOTE_FRAMES, &[]).await;
    window.click("Publish").await;
    window.link().await;
    window.sees(LOG, "module 1000000 of").await;
    let longest = async || percentile(noted(&window, "gaps.splice(0)").await, 1.0);
    row("Longest frame while 1,000,000 lines arrive", longest().await, "ms");

    let scroll = "const log = document.querySelector('[role=log]');
        for (let step = 0; step < 200; step++) {
          log.scrollTop -= step < 100 ? 60 : log.scrollHeight / 101;
          await new Promise(requestAnimationFrame);
        }";
    window.run(scroll, &[]).await;
    row("Longest frame while they are scrolled", longest().await, "ms");

    let began = std::time::Instant::now();
    window.fill("Search the log", "777777").await;
    window.sees("[role=log] .chosen", "777777").await;
    row("Typing a search of them, until the match is drawn", since(began), "ms");
}

async fn noted(window: &Window, list: &str) -> Vec<f64> {
    serde_json::from_value(window.run(&format!("return {list}"), &[]).await).unwrap()
}
