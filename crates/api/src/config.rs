//! A server's settings.

use std::{ffi::OsString, path::PathBuf, sync::Arc, time::Duration};

use shiponce_orchestrator::{Builder, Builds};
use shiponce_store::Links;

/// It has no `Debug`: it holds secrets.
pub struct Config {
    /// It must exist, and should be for its owner alone.
    pub data: PathBuf,
    /// Apps are at `SLUG.DOMAIN`.
    pub domain: String,
    /// The port on which a proxy in front provides HTTPS, if one does.
    pub https: Option<u16>,
    pub admin_token: String,
    /// A PostgreSQL URL. Without one, the database is SQLite in the data folder.
    pub database: Option<String>,
    /// A folder or `s3://BUCKET/PREFIX`.
    pub storage: Option<String>,
    pub builds: Builds,
    pub limits: Limits,
    pub heartbeat: Duration,
    pub dead_after: Duration,
    /// How long builds may go on after the server is asked to stop.
    pub grace: Duration,
    pub collect_every: Duration,
    /// Where notices are posted.
    pub webhook: Option<String>,
    pub mail: Option<Mail>,
    /// Whether this is the user's own local server.
    pub local: bool,
    /// The program, with its arguments, that ends up in [`crate::run_watchdog`].
    pub watchdog: (PathBuf, Vec<OsString>),
    /// Stands in for real builds.
    pub builder: Option<Arc<dyn Builder>>,
}

/// `None` is the default of the part that enforces the limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub max_builds: Option<usize>,
    pub build_memory: Option<u64>,
    pub build_cpus: Option<f64>,
    pub build_processes: Option<u32>,
    pub cache_bytes: Option<u64>,
    /// Deployments of each app.
    pub keep: Option<u32>,
    pub keep_uploads: Option<Duration>,
}

/// How notices are e-mailed.
pub struct Mail {
    pub smtp: String,
    pub from: String,
    pub to: Vec<String>,
}

impl Config {
    /// The defaults of a team server.
    pub fn new(data: PathBuf, admin_token: String, watchdog: (PathBuf, Vec<OsString>)) -> Self {
        Self {
            data,
            domain: "localhost".into(),
            https: None,
            admin_token,
            database: None,
            storage: None,
            builds: Builds::Container,
            limits: Limits::default(),
            heartbeat: Duration::from_secs(30),
            dead_after: Duration::from_secs(300),
            grace: Duration::from_secs(60),
            collect_every: Duration::from_secs(3600),
            webhook: None,
            mail: None,
            local: false,
            watchdog,
            builder: None,
        }
    }

    pub(crate) fn links(&self, listening_on: u16) -> Links {
        let (scheme, port, usual) = match self.https {
            Some(port) => ("https", port, 443),
            None => ("http", listening_on, 80),
        };
        Links {
            scheme,
            domain: self.domain.to_ascii_lowercase(),
            port: (port != usual).then_some(port),
        }
    }

    pub(crate) fn storing(&self) -> shiponce_store::Config {
        let usual = shiponce_store::Config::new(&self.data);
        shiponce_store::Config {
            database: self.database.clone(),
            storage: self.storage.clone(),
            dead_after: self.dead_after,
            cache_bytes: self.limits.cache_bytes.unwrap_or(usual.cache_bytes),
            keep: self.limits.keep.unwrap_or(usual.keep),
            keep_uploads: self.limits.keep_uploads.unwrap_or(usual.keep_uploads),
            ..usual
        }
    }

    pub(crate) fn building(&self) -> shiponce_orchestrator::Config {
        let usual =
            shiponce_orchestrator::Config::new(self.data.join("builds"), self.watchdog.clone());
        shiponce_orchestrator::Config {
            heartbeat: self.heartbeat,
            builds: self.builds,
            local: self.local,
            max_builds: self.limits.max_builds.unwrap_or(usual.max_builds),
            build_memory: self.limits.build_memory.unwrap_or(usual.build_memory),
            build_cpus: self.limits.build_cpus.unwrap_or(usual.build_cpus),
            build_processes: self.limits.build_processes.unwrap_or(usual.build_processes),
            check_site: Some(|content, root| {
                Box::pin(shiponce_hosting::check_rules(content, root))
            }),
            ..usual
        }
    }
}
