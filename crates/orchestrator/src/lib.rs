//! Builds, releases and heartbeats: all that happens between winning a claim and giving it back.

mod backup;
mod build;
mod config;
mod engine;
mod log;
mod platform;
mod run;
mod runtime;
mod scratch;
mod step;
mod watchdog;
mod work;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use shiponce_protocol::{AppId, DeploymentId, Problem, Result, RuntimeLog};
use shiponce_store::{Claim, Served, Store};
use tokio::sync::{Semaphore, broadcast};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::Instrument;

pub use crate::{
    backup::{export_containers, import_containers},
    config::{Builds, Config, SiteCheck},
    runtime::{Death, Upstream},
    watchdog::run_watchdog,
    work::Work,
};

/// Turns the snapshot of a publish into something that can be served.
#[async_trait]
pub trait Builder: Send + Sync {
    /// The future is dropped on a cancel, on shutdown and when the claim is lost.
    async fn build(&self, work: &Work) -> Result<Served>;
}

/// What all of a server's jobs share.
struct Shared {
    store: Store,
    config: Config,
    builder: Arc<dyn Builder>,
    scratch: scratch::Scratch,
    runtime: Arc<runtime::Runtime>,
    build_slots: Semaphore,
    jobs: TaskTracker,
    /// The grace period of a shutdown is over.
    closing: CancellationToken,
}

#[derive(Clone)]
pub struct Orchestrator(Arc<Shared>);

impl Orchestrator {
    pub async fn new(store: Store, config: Config) -> Result<Self> {
        Self::with_builder(store, config, Arc::new(build::RecipeBuilder)).await
    }

    /// Rollback, promotion and unpublish build nothing, so they never reach `builder`.
    pub async fn with_builder(
        store: Store,
        config: Config,
        builder: Arc<dyn Builder>,
    ) -> Result<Self> {
        let scratch = scratch::Scratch::open(&config.scratch)?;
        Ok(Self(Arc::new(Shared {
            runtime: runtime::Runtime::open(store.clone(), &config, scratch.replica()?).await?,
            scratch,
            build_slots: Semaphore::new(config.max_builds.max(1)),
            jobs: TaskTracker::new(),
            closing: CancellationToken::new(),
            store,
            config,
            builder,
        })))
    }

    /// Carries the claim to its end in the background.
    pub fn start(&self, claim: Claim) {
        let span =
            tracing::info_span!("job", app = %claim.job.app, deployment = %claim.job.deployment);
        self.0.jobs.spawn(run::run(self.0.clone(), claim).instrument(span));
    }

    /// Lets builds finish for `grace`, then ends the rest as interrupted.
    /// The local server also stops its apps, which nothing can reach without it.
    pub async fn shutdown(&self, grace: Duration) {
        let Shared { jobs, closing, runtime, config, .. } = &*self.0;
        jobs.close();
        let _ = tokio::time::timeout(grace, jobs.wait()).await;
        closing.cancel();
        // A database that does not answer must not keep the server from exiting.
        let closed = tokio::time::timeout(Duration::from_secs(30), async {
            jobs.wait().await;
            runtime.close(config.local).await
        });
        if let unclean @ (Err(_) | Ok(Err(_))) = closed.await {
            tracing::warn!(?unclean, "stopped without tidying up");
        }
    }

    /// Waits while the app starts, or while a version with volumes is replaced.
    pub async fn upstream(&self, app: AppId, deployment: DeploymentId) -> Result<Upstream> {
        self.0.runtime.upstream(app, deployment).await
    }

    /// Empty for a deployment that has no container.
    pub async fn runtime_log(
        &self,
        app: AppId,
        deployment: DeploymentId,
        after: Option<&str>,
    ) -> Result<RuntimeLog> {
        let served = self.0.store.containers(app).await?.served;
        if served.iter().all(|container| container.deployment != deployment) {
            return Ok(RuntimeLog::default());
        }
        self.0.runtime.log(deployment, after).await
    }

    /// A loop of crashes is one death.
    pub fn deaths(&self) -> broadcast::Receiver<Death> {
        self.0.runtime.deaths.subscribe()
    }

    /// Removes the containers, images and caches that no kept deployment needs.
    pub async fn collect(&self) -> Result<()> {
        let scratch = self.0.scratch.clone();
        tokio::task::spawn_blocking(move || scratch.remove_unused_caches())
            .await
            .map_err(Problem::internal)?;
        self.0.runtime.collect().await
    }
}
