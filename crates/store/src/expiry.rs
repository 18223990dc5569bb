//! Ending the claims of holders that have gone silent.

use std::collections::HashSet;

use parking_lot::Mutex;
use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result, Status};

use crate::{
    Event, Inner, Store,
    apps::{self, Standing},
    config::millis,
    database::{Mode, Transaction, values},
    ending::Running,
};

/// The deployments whose [`crate::Claim`] exists in this process.
#[derive(Default)]
pub(crate) struct HeldClaims(Mutex<HashSet<DeploymentId>>);

impl HeldClaims {
    pub fn insert(&self, deployment: DeploymentId) {
        self.0.lock().insert(deployment);
    }

    pub fn remove(&self, deployment: DeploymentId) {
        self.0.lock().remove(&deployment);
    }
}

impl Inner {
    /// How many milliseconds this claim may be silent. One that we hold is known to be alive: its
    /// silence means that the machine slept, or that the clock jumped.
    pub(crate) fn silence_limit(&self, claim: Option<DeploymentId>) -> i64 {
        if claim.is_some_and(|claim| self.held.0.lock().contains(&claim)) {
            i64::MAX
        } else {
            millis(self.config.dead_after)
        }
    }
}

impl Store {
    /// Ends every silent claim, so that its followers don't wait for ever. Returns how many.
    pub async fn sweep(&self) -> Result<usize> {
        self.interrupt_claims(millis(self.0.config.dead_after), |store, standing| {
            standing.silent_for > Some(store.silence_limit(standing.claim))
        })
        .await
    }

    pub(crate) async fn interrupt_all_claims(&self) -> Result<()> {
        self.interrupt_claims(i64::MIN, |_, _| true).await.map(drop)
    }

    async fn interrupt_claims(
        &self,
        silent_for: i64,
        is_dead: fn(&Inner, &Standing) -> bool,
    ) -> Result<usize> {
        let suspects = move |tx: &mut Transaction| {
            let sql = "SELECT id FROM apps WHERE now_ms() - heartbeat_at > ?1";
            tx.column::<AppId>(sql, &values![silent_for])
        };
        let mut ended = 0;
        for app in self.transact(Mode::Read, suspects).await? {
            let end_if_dead = move |tx: &mut Transaction| {
                let standing = apps::lock(tx, app)?;
                let dead = is_dead(tx.store, &standing);
                if dead { interrupt(tx, &standing).map(|()| 1) } else { Ok(0) }
            };
            ended += self.transact(Mode::WriteLazily, end_if_dead).await?;
        }
        Ok(ended)
    }
}

/// Ends the deployment that held the claim in `standing`, if there was one.
pub(crate) fn interrupt(tx: &mut Transaction, standing: &Standing) -> Result<()> {
    let Some(deployment) = standing.claim else { return Ok(()) };
    tracing::warn!(app = %standing.id, %deployment, "a silent claim is ended");
    tx.count(Event::ClaimTakenOver);
    let problem = Problem::new(
        Code::Interrupted,
        "The server stopped while this was running",
        "Publish again. What is live has not changed",
    );
    Running::read(tx, deployment)?.close(tx, Status::Interrupted, Some(problem))
}
