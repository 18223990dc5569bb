//! A server's settings.

use std::{ffi::OsString, path::PathBuf, sync::Arc, time::Duration};

use shiponce_orchestrator::{Builder, Builds};

/// It has no `Debug`: it holds secrets.
pub struct Config {
    /// It must exist, and should be for its owner alone.
    pub data: PathBuf,
    /// Apps are at `SLUG.DOMAIN`.
    pub domain: String,
    pub admin_token: String,
    pub builds: Builds,
    pub heartbeat: Duration,
    pub dead_after: Duration,
    /// How long builds may go on after the server is asked to stop.
    pub grace: Duration,
    /// Whether this is the user's own local server.
    pub local: bool,
    /// The program, with its arguments, that ends up in [`crate::run_watchdog`].
    pub watchdog: (PathBuf, Vec<OsString>),
    /// Stands in for real builds.
    pub builder: Option<Arc<dyn Builder>>,
}

impl Config {
    /// The defaults of a team server.
    pub fn new(data: PathBuf, admin_token: String, watchdog: (PathBuf, Vec<OsString>)) -> Self {
        Self {
            data,
            domain: "localhost".into(),
            admin_token,
            builds: Builds::Container,
            heartbeat: Duration::from_secs(30),
            dead_after: Duration::from_secs(300),
            grace: Duration::from_secs(60),
            local: false,
            watchdog,
            builder: None,
        }
    }

    pub(crate) fn building(&self) -> shiponce_orchestrator::Config {
        shiponce_orchestrator::Config {
            heartbeat: self.heartbeat,
            builds: self.builds,
            local: self.local,
            check_site: Some(|content, root| {
                Box::pin(shiponce_hosting::check_rules(content, root))
            }),
            ..shiponce_orchestrator::Config::new(self.data.join("builds"), self.watchdog.clone())
        }
    }
}
