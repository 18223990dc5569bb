//! Ending the claims of holders that have gone silent.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
};

use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result, Status};

use crate::{
    Inner, Store,
    apps::{self, Standing},
    claim,
    database::{Mode, Transaction},
};

/// The deployments whose [`crate::Claim`] exists in this process.
#[derive(Default)]
pub(crate) struct HeldClaims(Mutex<HashSet<DeploymentId>>);

impl HeldClaims {
    pub fn insert(&self, deployment: DeploymentId) {
        self.lock().insert(deployment);
    }

    pub fn remove(&self, deployment: DeploymentId) {
        self.lock().remove(&deployment);
    }

    fn lock(&self) -> MutexGuard<'_, HashSet<DeploymentId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Inner {
    /// How many milliseconds this claim may be silent. One that we hold is known to be alive: its
    /// silence means that the machine slept, or that the clock jumped.
    pub(crate) fn silence_limit(&self, claim: Option<DeploymentId>) -> i64 {
        if claim.is_some_and(|claim| self.held.lock().contains(&claim)) {
            i64::MAX
        } else {
            self.config.dead_after.as_millis().try_into().unwrap_or(i64::MAX)
        }
    }
}

impl Store {
    /// Ends every silent claim, so that its followers don't wait for ever. Returns how many.
    pub async fn sweep(&self) -> Result<usize> {
        self.interrupt_claims(|store, standing| {
            standing.silent_for > Some(store.silence_limit(standing.claim))
        })
        .await
    }

    pub(crate) async fn interrupt_claims(
        &self,
        is_dead: fn(&Inner, &Standing) -> bool,
    ) -> Result<usize> {
        let claimed = self
            .transact(Mode::Read, |tx| {
                tx.query("SELECT id FROM apps WHERE claim_id IS NOT NULL", &[])
            })
            .await?;
        let mut ended = 0;
        for mut row in claimed {
            let app: AppId = row.next()?;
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
    let problem = Problem::new(
        Code::Interrupted,
        "The server stopped while this was running",
        "Publish again. What is live has not changed",
    );
    claim::close(tx, standing.id, deployment, Status::Interrupted, Some(problem))
}
