//! One claim being worked on, as a builder sees it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use shiponce_protocol::{Code, LineKind, Problem, Result, Target};
use shiponce_store::{AppContent, Claim, ClaimError, Job};
use tokio::{sync::watch, time::Instant};
use tokio_util::task::TaskTracker;

use crate::{
    Shared,
    build::environment,
    log::{Log, mask::Secrets},
};

pub struct Work {
    pub(crate) shared: Arc<Shared>,
    pub(crate) claim: Claim,
    pub(crate) log: Arc<Log>,
    /// When steps must be gone, unless the claim is renewed first. `None` is never.
    pub(crate) deadline: watch::Sender<Option<Instant>>,
    /// What outlasts a dropped builder, and has to end before the claim is freed.
    pub(crate) tasks: TaskTracker,
    pub(crate) made_containers: AtomicBool,
}

impl Work {
    pub(crate) fn new(shared: Arc<Shared>, claim: Claim) -> Self {
        let own = environment::credentials_of_this_process();
        let secrets = Secrets::new(claim.job.variables.iter().chain(own));
        Self {
            shared,
            claim,
            log: Arc::new(Log::new(secrets)),
            deadline: watch::Sender::new(None),
            tasks: TaskTracker::new(),
            made_containers: AtomicBool::new(false),
        }
    }

    pub fn job(&self) -> &Job {
        &self.claim.job
    }

    pub fn target(&self) -> Target {
        self.job().intent.target()
    }

    pub fn content(&self) -> AppContent {
        self.claim.content()
    }

    /// Begins a step in the log.
    pub fn step(&self, name: impl AsRef<str>) {
        self.log.say(LineKind::Step, name.as_ref());
    }

    pub fn note(&self, text: impl AsRef<str>) {
        self.log.say(LineKind::Note, text.as_ref());
    }

    /// Renews the claim, and with it the deadline of the running step.
    pub(crate) async fn beat(&self) -> Result<(), ClaimError> {
        // The database counts the lease from some moment after this one.
        let asked_at = Instant::now();
        self.claim.beat().await?;
        if let Some(lease) = self.claim.lease() {
            let time_to_end_steps = (lease / 5).min(Duration::from_secs(15));
            let deadline = Some(asked_at + lease - time_to_end_steps);
            self.deadline.send_modify(|known| *known = deadline.max(*known));
        }
        Ok(())
    }

    /// The network of the deployment's builds, which goes when its containers do.
    pub(crate) async fn network(&self) -> Result<Option<String>> {
        self.made_containers.store(true, Ordering::Relaxed);
        self.shared.runtime.network(self.job().app, self.job().deployment).await
    }

    /// Runs file work off the runtime. The claim is not freed while it runs.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.tasks.spawn_blocking(job).await.map_err(Problem::internal)?
    }
}

/// What a refused write means for the deployment.
pub(crate) fn refusal(error: ClaimError) -> Problem {
    match error {
        ClaimError::Lost => Problem::new(
            Code::Interrupted,
            "The server was silent for too long, and lost its claim",
            "Publish again",
        ),
        ClaimError::Canceled(actor) => Problem::canceled(&actor),
        ClaimError::Store(problem) => problem,
    }
}
