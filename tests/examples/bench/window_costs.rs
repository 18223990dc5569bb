//! What a window costs to start and to keep open, beside an empty Tauri window that paints the same way.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    process::Command,
    time::{Duration, Instant},
};

use shiponce_tests::{desktop::*, *};
use tempfile::TempDir;
use tokio::time::sleep;

use crate::measure::*;

const PROJECTS: usize = 200;
const STARTS: usize = 7;
const SETTLING: Duration = Duration::from_secs(8);
const IDLE: Duration = Duration::from_secs(20);
/// The colour of a live project's mark, as the screen holds it.
const GREEN: [u8; 3] = [0x3f, 0x70, 0x16];

pub async fn run() {
    let (mut server, pixels) = (Server::started(&[]).await, TempDir::new().unwrap());
    let screen = Screen::start_with(&["-fbdir", pixels.path().to_str().unwrap()]);
    let desktop = Desktop { screen: screen.into(), home: Home::of(server.url()) };
    let pixels = File::open(pixels.path().join("Xvfb_screen0")).unwrap();
    let sites: Vec<Site> =
        (0..PROJECTS).map(|it| Site::new(&format!("site-{it:03}"), "")).collect();
    for site in &sites {
        desktop.home.publish(site).await;
    }
    sites[1].build_with("seq 1000000; mkdir dist; cp index.html dist");
    desktop.home.publish(&sites[1]).await;
    server.kill();

    let start = async |program: &str, site: &Site| {
        until("a clear screen", async || (!is_drawn(&pixels)).then_some(())).await;
        let mut command = desktop.command(binary(program));
        command.arg(site.path());
        let (began, running) = (Instant::now(), Running::start(command));
        while !is_drawn(&pixels) {
            assert!(began.elapsed() < PATIENCE, "nothing was drawn: {:#?}", running.so_far());
            sleep(Duration::from_millis(3)).await;
        }
        (since(began), running)
    };
    let (ours, empty) = ("shiponce-desktop", "examples/empty_window");
    let (mut our_times, mut empty_times) = (Vec::new(), Vec::new());
    for _ in 0..STARTS {
        for (program, times) in [(ours, &mut our_times), (empty, &mut empty_times)] {
            times.push(start(program, &sites[0]).await.0);
            sleep(Duration::from_secs(1)).await;
        }
    }
    let work = "Start to usable, offline, with 200 projects";
    // The best of each: WebKit often holds an empty page's first paint back for half a second.
    beside(work, percentile(our_times, 0.0), "an empty Tauri window", percentile(empty_times, 0.0));

    for (work, program, site) in [
        ("An empty Tauri window", empty, &sites[0]),
        ("One window, with 200 projects", ours, &sites[0]),
        ("The same, with a million-line log open", ours, &sites[1]),
    ] {
        let (_, running) = start(program, site).await;
        sleep(SETTLING).await;
        row(work, family(running.pid()).map(proportional_memory).sum(), "MB (PSS)");
    }

    server.start().await;
    let (_, running) = start(ours, &sites[0]).await;
    sleep(SETTLING * 2).await;
    let spent = || family(running.pid()).map(cpu_seconds).sum::<f64>();
    let before = spent();
    sleep(IDLE).await;
    row("Idle window", (spent() - before) / IDLE.as_secs_f64() * 100.0, "% of a core");
}

/// Whether the foot of the sidebar shows a project. The window opens in the middle of the screen.
fn is_drawn(pixels: &File) -> bool {
    let (width, height) = Screen::SIZE;
    let first = pixels.metadata().unwrap().len() - width * height * 4;
    let (left, mut line) = (width / 2 - 540, [0; 40 * 4]);
    (height / 2 + 240..height / 2 + 280).any(|y| {
        pixels.read_exact_at(&mut line, first + (y * width + left) * 4).unwrap();
        line.chunks(4).any(|pixel| pixel[..3] == GREEN)
    })
}

/// A program, and the web view's processes.
fn family(pid: u32) -> impl Iterator<Item = u32> {
    let children = Command::new("pgrep").arg("--parent").arg(pid.to_string()).output().unwrap();
    let children = String::from_utf8(children.stdout).unwrap();
    Vec::from_iter(children.lines().map(|child| child.parse().unwrap())).into_iter().chain([pid])
}

fn proportional_memory(pid: u32) -> f64 {
    let totals = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let size = totals.lines().find_map(|line| line.strip_prefix("Pss:")).unwrap();
    size.split_whitespace().next().unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}
