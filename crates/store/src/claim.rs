//! What the holder of a claim can do. Each write is fenced.

use std::{collections::BTreeMap, time::Duration};

use shiponce_protocol::{
    Action, Actor, AppId, DeploymentId, Intent, LogLine, Problem, Slug, SnapshotId, Status, Target,
};
use uuid::Uuid;

use crate::{
    AppContent, Change, Served, Store, Watch,
    database::{Json, Mode, Transaction, values},
    ending::Running,
    logs,
};

/// The right to run one deployment. Only the conditional write makes one.
pub struct Claim {
    pub job: Job,
    store: Store,
    /// Begun before the deployment was committed, so it can't have missed a cancel.
    cancels: Watch,
}

/// What is to be done, as it stood when the claim was taken. It has no `Debug`: it holds secrets.
#[derive(Clone)]
pub struct Job {
    pub app: AppId,
    pub slug: Slug,
    pub deployment: DeploymentId,
    pub intent: Intent,
    /// For a rollback or promotion, that of the deployment which it brings back.
    pub snapshot: Option<SnapshotId>,
    /// What the deployment that is brought back served.
    pub restores: Option<Served>,
    pub live: Option<(DeploymentId, Served)>,
    /// Only those that are allowed for the target.
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClaimError {
    #[error("the claim is no longer held")]
    Lost,
    #[error("canceled by {0}")]
    Canceled(Actor),
    #[error(transparent)]
    Store(#[from] Problem),
}

impl Claim {
    pub(crate) fn new(store: Store, job: Job) -> Self {
        store.0.held.insert(job.deployment);
        Self { cancels: store.watch(Change::Cancel(job.deployment)), job, store }
    }

    /// How long one beat keeps the claim. `None` where no other server can take it.
    pub fn lease(&self) -> Option<Duration> {
        (!self.store.has_one_server()).then_some(self.store.0.config.dead_after)
    }

    /// The app's content. Its reads and writes outlast a restart of the database, as the claim does.
    pub fn content(&self) -> AppContent {
        self.store.content(self.job.app).with_patience(self.lease().unwrap_or_default())
    }

    pub async fn beat(&self) -> Result<(), ClaimError> {
        self.fenced(Mode::WriteLazily, |_, _, _| Ok(())).await
    }

    /// The caller numbers the lines. Writing the same lines again does no harm.
    pub async fn append_log(&self, lines: &[LogLine]) -> Result<(), ClaimError> {
        let chunks = logs::encode(lines);
        self.fenced(Mode::WriteLazily, move |tx, _, id| Ok(logs::append(tx, id, chunks)?)).await
    }

    /// Resolves once somebody asks for a cancel.
    pub async fn canceled(&self) -> Actor {
        let (id, mut cancels) = (self.job.deployment, self.cancels.clone());
        cancels.changed().await;
        loop {
            let asked = self.store.transact(Mode::Glance, move |tx| Running::read(tx, id)).await;
            match asked.map(|running| running.canceled_by) {
                Ok(Some(actor)) => return actor,
                Ok(None) => cancels.changed().await,
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    }

    /// From now until a deployment succeeds, nothing counts as up to date: a release command that
    /// fails or is cut short leaves the other host in a state that we don't know.
    pub async fn begin_release(&self) -> Result<(), ClaimError> {
        self.fenced(Mode::Write, |tx, app, id| {
            not_canceled(tx, id)?;
            tx.execute("UPDATE apps SET live_in_doubt = 1 WHERE id = ?1", &values![app])?;
            Ok(())
        })
        .await
    }

    /// Swaps what is live, or makes a preview ready, and frees the claim.
    pub async fn go_live(&self, served: &Served) -> Result<(), ClaimError> {
        let (intent, served) = (self.job.intent, served.clone());
        self.fenced(Mode::Write, move |tx, app, id| {
            let running = not_canceled(tx, id)?;
            tx.changes_routes();
            match intent.target() {
                Target::Live => swap_live(tx, app, id, intent.action())?,
                Target::Preview => open_preview(tx, app, id, &served)?,
            }
            tx.execute(
                "UPDATE deployments SET served = ?2 WHERE id = ?1",
                &values![id, Json(served)],
            )?;
            Ok(running.close(tx, Status::Ready, None)?)
        })
        .await
    }

    /// Ends the deployment without success, and frees the claim.
    pub async fn end(&self, status: Status, problem: &Problem) -> Result<(), ClaimError> {
        let problem = problem.clone();
        self.fenced(Mode::Write, move |tx, _, id| {
            Ok(Running::read(tx, id)?.close(tx, status, Some(problem))?)
        })
        .await
    }

    pub(crate) async fn fenced(
        &self,
        mode: Mode,
        work: impl FnOnce(&mut Transaction, AppId, DeploymentId) -> Result<(), ClaimError>
        + Send
        + 'static,
    ) -> Result<(), ClaimError> {
        let Job { app, deployment, .. } = self.job;
        let fenced = move |tx: &mut Transaction| {
            // Checked in the same transaction: a holder that slept past its claim must write nothing.
            let renewed = tx.change(
                "UPDATE apps SET heartbeat_at = now_ms() WHERE id = ?1 AND claim_id = ?2",
                &values![app, deployment],
            )?;
            if renewed == 1 { work(tx, app, deployment) } else { Err(ClaimError::Lost) }
        };
        self.store.transact(mode, fenced).await
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.store.0.held.remove(self.job.deployment);
    }
}

fn not_canceled(tx: &mut Transaction, id: DeploymentId) -> Result<Running, ClaimError> {
    match Running::read(tx, id)? {
        Running { canceled_by: Some(actor), .. } => Err(ClaimError::Canceled(actor)),
        running => Ok(running),
    }
}

fn swap_live(
    tx: &mut Transaction,
    app: AppId,
    id: DeploymentId,
    action: Action,
) -> Result<(), Problem> {
    let live = (action != Action::Unpublish).then_some(id);
    if live.is_some() {
        tx.execute(
            "UPDATE deployments SET replaced_at = now_ms()
             WHERE id = (SELECT live_id FROM apps WHERE id = ?1)",
            &values![app],
        )?;
    } else {
        // Nothing of an unpublished app stays reachable: no preview, and no asset of the last day.
        tx.execute(
            "UPDATE deployments SET preview_key = NULL, replaced_at = NULL WHERE app_id = ?1",
            &values![app],
        )?;
    }
    tx.execute(
        "UPDATE apps SET live_id = ?2, last_change_id = ?3, live_in_doubt = 0,
            live_press = (SELECT press_number FROM deployments WHERE id = ?3)
         WHERE id = ?1",
        &values![app, live, id],
    )
}

fn open_preview(
    tx: &mut Transaction,
    app: AppId,
    id: DeploymentId,
    served: &Served,
) -> Result<(), Problem> {
    // A container costs memory for as long as it runs, so an app has one such preview at a time.
    if matches!(served, Served::Container { .. }) {
        tx.execute("UPDATE deployments SET preview_key = NULL WHERE app_id = ?1", &values![app])?;
    }
    let key = Uuid::new_v4().simple().to_string();
    tx.execute("UPDATE deployments SET preview_key = ?2 WHERE id = ?1", &values![id, key])
}
