//! The rig for testing the whole product: real binaries, real servers and real windows.

mod agent;
pub mod counting;
pub mod desktop;
mod home;
pub mod podman;
pub mod postgres;
mod process;
mod proxy;
pub mod raw;
pub mod s3;
mod server;
mod site;
mod web;

use std::time::{Duration, Instant};

pub use crate::{
    agent::{Agent, Reply},
    home::{Home, Run, Running},
    process::{Port, binary, is_alive, signal},
    proxy::{Fault, Proxy, Seen},
    server::{Server, TOKEN},
    site::{Gate, Site},
    web::{Page, client, get, try_get},
};

/// Long enough for a machine that is running every other test too.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits for `look` to find something.
pub async fn until<T>(what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
    within(PATIENCE, look).await.unwrap_or_else(|| panic!("Waited in vain for {what}"))
}

pub async fn within<T>(limit: Duration, mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        let found = look().await;
        if found.is_some() || began.elapsed() > limit {
            return found;
        }
        tokio::time::sleep((began.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
