//! Where a store keeps things, and for how long.

use std::{fmt::Display, path::PathBuf, sync::Arc, time::Duration};

use shiponce_protocol::Status;

/// It has no `Debug`: the database's address may hold a password.
#[derive(Clone)]
pub struct Config {
    /// The server's data folder. It must exist.
    pub data: PathBuf,
    /// A PostgreSQL URL. Without one, the database is SQLite in the data folder.
    pub database: Option<String>,
    /// A folder or `s3://BUCKET/PREFIX`. Without one, packs rest in the data folder.
    pub storage: Option<String>,
    /// The most bytes of S3's packs that are kept in the data folder.
    pub cache_bytes: u64,
    /// How long a claim may be silent.
    pub dead_after: Duration,
    /// How many deployments of each app are kept.
    pub keep: u32,
    /// How long content that no deployment needs is kept after its upload.
    pub keep_uploads: Duration,
    /// The names of the ways in which notices are sent. Each gets its own copy of a notice.
    pub notice_channels: Vec<&'static str>,
    pub links: Links,
    /// Called after the commit, on the replica that made it.
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Config {
    pub fn new(data: impl Into<PathBuf>) -> Self {
        Self {
            data: data.into(),
            database: None,
            storage: None,
            cache_bytes: 2 << 30,
            dead_after: Duration::from_secs(300),
            keep: 20,
            keep_uploads: Duration::from_secs(24 * 60 * 60),
            notice_channels: Vec::new(),
            links: Links { scheme: "http", domain: "localhost".into(), port: None },
            on_event: Arc::new(drop),
        }
    }
}

/// How visitors reach this server.
#[derive(Clone, Debug)]
pub struct Links {
    pub scheme: &'static str,
    pub domain: String,
    /// `None` for the scheme's own.
    pub port: Option<u16>,
}

impl Links {
    /// The link of a slug or a preview.
    pub fn to(&self, label: impl Display) -> String {
        self.to_host(format_args!("{label}.{}", self.domain))
    }

    pub fn to_host(&self, host: impl Display) -> String {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{host}{port}/", self.scheme)
    }
}

/// What an operator may want to count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    ClaimWon,
    /// A press met a running deployment, and follows it.
    ClaimJoined,
    /// A silent holder lost its claim.
    ClaimTakenOver,
    Ended {
        status: Status,
        took: Duration,
    },
}

pub(crate) fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}
