//! Claims, deployments, logs and stored packs.
//!
//! # The claim protocol
//!
//! An app has at most one claim, in its own row, and the database decides who gets it.
//!
//! - **Taking.** One conditional write takes the claim if it is free, or if its heartbeat is older
//!   than `dead_after`. The same transaction adds the deployment. Whoever changes no row gets no
//!   [`Claim`], and only a `Claim` can log, fail or go live.
//! - **Keeping.** The holder beats. Only silence ends a claim, never duration. Time is the
//!   database's own. A process never expires a claim that it still holds, so a laptop may sleep.
//! - **Fencing.** Every write of a `Claim` begins, in the same transaction, with a write that is
//!   conditional on still holding it. A holder that wakes late can change nothing.
//! - **Ending.** Going live and freeing the claim are one transaction. So are failing and freeing it.
//! - **Death.** A silent claim's deployment becomes `interrupted`, by the next press or by
//!   [`Store::sweep`]. SQLite has one server, so a server that starts knows every claim to be dead.
//!
//! Every transaction that changes an app writes the app's row first. That row lock is what puts
//! them in order on a database that runs transactions side by side.

mod apps;
mod claim;
mod containers;
mod content;
mod database;
mod deployments;
mod expiry;
mod logs;
mod press;
mod routes;
pub mod rules;
#[cfg(test)]
mod tests;
mod variables;

use std::{path::PathBuf, sync::Arc, time::Duration};

use shiponce_protocol::{AppId, DeploymentId, Problem, Result};
use tokio::sync::broadcast;

pub use crate::{
    claim::{Claim, ClaimError, Job},
    containers::{AppContainers, ServedContainer},
    content::AppContent,
    deployments::Served,
    logs::{LogPage, LogWatch},
    press::{ClaimOutcome, PressRequest},
    routes::Route,
};
use crate::{
    content::Packs,
    database::{Driver, Mode, Sqlite, Transaction},
    expiry::HeldClaims,
    routes::RoutesEpoch,
    variables::Vault,
};

#[derive(Clone, Debug)]
pub struct Config {
    /// The server's data folder. It must exist.
    pub data: PathBuf,
    /// How long a claim may be silent.
    pub dead_after: Duration,
    pub links: Links,
}

impl Config {
    pub fn new(data: impl Into<PathBuf>) -> Self {
        let links = Links { before: "http://".into(), after: ".localhost/".into() };
        Self { data: data.into(), dead_after: Duration::from_secs(300), links }
    }
}

/// What stands around a slug to make its link.
#[derive(Clone, Debug)]
pub struct Links {
    pub before: String,
    pub after: String,
}

impl Links {
    fn to(&self, label: impl std::fmt::Display) -> String {
        format!("{}{label}{}", self.before, self.after)
    }
}

/// Something was committed. It is a reason to read again, and a receiver that lags does just that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    App(AppId),
    /// A deployment has new lines, or has ended.
    Log(DeploymentId),
}

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    config: Config,
    driver: Arc<dyn Driver>,
    packs: Packs,
    vault: Vault,
    held: HeldClaims,
    routes_epoch: RoutesEpoch,
    changes: broadcast::Sender<Change>,
}

impl Store {
    pub async fn open(config: Config) -> Result<Self> {
        let data = config.data.clone();
        let driver = blocking(move || Sqlite::open(&data)).await?;
        let store = Self::over(Arc::new(driver), config)?;
        if store.0.driver.has_one_server() {
            store.interrupt_claims(|_, _| true).await?;
        }
        Ok(store)
    }

    fn over(driver: Arc<dyn Driver>, config: Config) -> Result<Self> {
        Ok(Self(Arc::new(Inner {
            packs: Packs::open(&config)?,
            vault: Vault::open(&config.data)?,
            held: HeldClaims::default(),
            routes_epoch: RoutesEpoch::default(),
            changes: broadcast::channel(1024).0,
            driver,
            config,
        })))
    }

    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.0.changes.subscribe()
    }

    /// Runs `work` in one transaction, which an error rolls back. Once begun it runs to its end,
    /// announcements included, even if the caller has gone.
    async fn transact<T: Send + 'static, E: From<Problem> + Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&mut Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let store = self.clone();
        blocking(move || {
            let mut tx = Transaction::begin(&store, mode)?;
            let value = work(&mut tx)?;
            for change in tx.commit()? {
                // Nobody may be listening.
                let _ = store.0.changes.send(change);
            }
            Ok(value)
        })
        .await
    }
}

async fn blocking<T: Send + 'static, E: From<Problem> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work)).await.map_err(Problem::internal)?
}
