//! Builds the UI when it is missing or stale, so that plain `cargo build` makes a whole program.

use std::{fs, path::Path, process::Command, time::SystemTime};

const LOCK_FILE: &str = "ui/package-lock.json";
const SOURCES: &[&str] =
    &["ui/src", "ui/index.html", "ui/vite.config.ts", "icons/icon.svg", LOCK_FILE];
const PAGE: &str = "ui/dist/index.html";

fn main() {
    for path in SOURCES.iter().chain([&PAGE]) {
        println!("cargo:rerun-if-changed={path}");
    }
    let newest = SOURCES.iter().filter_map(last_change).max().expect("the UI's sources exist");
    if last_change(PAGE) != Some(newest) {
        if last_change("ui/node_modules/.package-lock.json") < last_change(LOCK_FILE) {
            npm(&["ci", "--include=dev", "--no-audit", "--no-fund"]);
        }
        npm(&["run", "build"]);
        // The page takes its sources' time. With the present time, Cargo would see a change
        // made during this build, and build again.
        let page = fs::File::options().write(true).open(PAGE);
        page.and_then(|page| page.set_modified(newest)).expect("the UI's page is writable");
    }
    // The page has no capabilities. Unless it is given a pattern, Tauri has Cargo watch their
    // missing folder, and every build then compiles the program again.
    let attributes = tauri_build::Attributes::new().capabilities_path_pattern("capabilities/*");
    tauri_build::try_build(attributes).expect("Tauri's settings are valid");
}

fn last_change(path: impl AsRef<Path>) -> Option<SystemTime> {
    let own = fs::metadata(&path).and_then(|found| found.modified()).ok();
    let children = fs::read_dir(path).into_iter().flatten().flatten();
    children.map(|child| last_change(child.path())).fold(own, Ord::max)
}

fn npm(arguments: &[&str]) {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let status = Command::new(program).args(arguments).current_dir("ui").status();
    let status = status.unwrap_or_else(|error| {
        panic!(
            "The UI is built with npm, which can't be run: {error}. Install Node.js 20.19 or later"
        )
    });
    assert!(status.success(), "`npm {}` failed in ui/", arguments.join(" "));
}
