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
mod changes;
mod claim;
mod config;
mod containers;
mod content;
mod copy;
mod database;
mod deployments;
mod domains;
mod ending;
mod expiry;
mod logs;
mod notices;
mod press;
mod prune;
mod routes;
pub mod rules;
mod tokens;
mod variables;

use std::sync::Arc;

use shiponce_protocol::{Problem, Result};

use crate::{
    changes::Changes,
    content::{Packs, SpareIndexes},
    database::Database,
    expiry::HeldClaims,
    variables::Vault,
};
pub use crate::{
    changes::{Change, Watch},
    claim::{Claim, ClaimError, Job},
    config::{Config, Event, Links},
    containers::{AppContainers, ServedContainer},
    content::{AppContent, Survey, make_private_folder},
    deployments::Served,
    logs::LogPage,
    notices::{Notice, NoticeKind},
    press::{ClaimOutcome, PressRequest},
    routes::{Host, Route},
};

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    config: Config,
    database: Database,
    packs: Packs,
    spare_indexes: SpareIndexes,
    vault: Vault,
    held: HeldClaims,
    changes: Arc<Changes>,
}

impl Store {
    /// Opens it for a server.
    pub async fn open(config: Config) -> Result<Self> {
        let store = Self::open_as(config, true).await?;
        if store.has_one_server() {
            store.interrupt_all_claims().await?;
        }
        Ok(store)
    }

    /// Opens it to be read while its server may be running.
    pub async fn open_beside_server(config: Config) -> Result<Self> {
        Self::open_as(config, false).await
    }

    async fn open_as(config: Config, to_serve: bool) -> Result<Self> {
        install_tls();
        let changes = Changes::new();
        let database = Database::open(&config, &changes, to_serve).await?;
        let (packs, key) = Packs::open(&config, &database, to_serve).await?;
        let (vault, (held, spare_indexes)) = (Vault::new(&key)?, Default::default());
        Ok(Self(Arc::new(Inner { config, database, packs, spare_indexes, vault, held, changes })))
    }

    /// Whether the database is inside this process, where no replica shares it and it can't be lost.
    pub fn has_one_server(&self) -> bool {
        self.0.database.driver.has_one_server()
    }

    /// `false` while the database is known to be out of reach.
    pub fn is_connected(&self) -> bool {
        self.0.database.driver.is_connected()
    }

    pub fn links(&self) -> &Links {
        &self.0.config.links
    }
}

/// Chooses the process's one provider of cryptography, unless it has one.
#[expect(deprecated, reason = "the other provider needs a C toolchain of its own")]
pub fn install_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

async fn blocking<T: Send + 'static, E: From<Problem> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work)).await.map_err(Problem::internal)?
}
