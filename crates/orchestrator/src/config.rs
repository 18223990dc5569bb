//! How a server builds.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use futures_util::future::BoxFuture;
use shiponce_content::{Folder, Source};
use shiponce_protocol::Result;

/// Where install, build and release commands run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builds {
    /// As the server's own user, with the tools on its `PATH`.
    Host,
    /// In a container of the recipe's image.
    Container,
}

/// Looks at a site that is about to be served, and returns notes for its log.
pub type SiteCheck = for<'a> fn(&'a dyn Source, Folder) -> BoxFuture<'a, Result<Vec<String>>>;

#[derive(Clone, Debug)]
pub struct Config {
    /// Holds builds and per-app caches. No two servers may share it.
    pub scratch: PathBuf,
    pub heartbeat: Duration,
    pub builds: Builds,
    /// The user's own local server, whose release commands may use the user's logins.
    pub local: bool,
    /// The program and arguments that end up in [`crate::run_watchdog`].
    pub watchdog: (PathBuf, Vec<OsString>),
    /// Builds that may run at once. Static sites don't count, and never wait.
    pub max_builds: usize,
    /// Bytes of memory for each step that runs in a container.
    pub build_memory: u64,
    /// Cores for each step that runs in a container.
    pub build_cpus: f64,
    /// Processes and threads for each step that runs in a container.
    pub build_processes: u32,
    pub check_site: Option<SiteCheck>,
}

impl Config {
    /// The defaults of a team server.
    pub fn new(scratch: PathBuf, watchdog: (PathBuf, Vec<OsString>)) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            scratch,
            heartbeat: Duration::from_secs(30),
            builds: Builds::Container,
            local: false,
            watchdog,
            max_builds: cores.max(4),
            build_memory: 4 << 30,
            build_cpus: cores.min(2) as f64,
            build_processes: 2048,
            check_site: None,
        }
    }
}
