//! Builds, releases and folders, through the real command line and server.

mod browser;
mod builds;
mod disk;
mod folders;
mod frameworks;
mod processes;
mod release;
mod variables;

use shiponce_tests::{Home, Run, Server, Site};

const PUBLISH: &[&str] = &["publish", "--json"];

async fn server_and_home(arguments: &[&str]) -> (Server, Home) {
    let server = Server::started(arguments).await;
    let home = Home::of(server.url());
    (server, home)
}

/// Asserts that a press ends with this outcome, and exits with success.
async fn press(home: &Home, site: &Site, outcome: &str) -> Run {
    let run = home.run(site, PUBLISH).await;
    run.ended(outcome, 0);
    run
}

/// Asserts that a press fails with this code, and gives its message and hint.
async fn failure(home: &Home, site: &Site, code: &str) -> String {
    let run = home.run(site, PUBLISH).await;
    let error = &run.json()["error"];
    assert_eq!((run.code, error["code"].as_str()), (1, Some(code)), "{run:#?}");
    ["message", "hint"].map(|part| error[part].as_str().unwrap()).join("\n")
}
