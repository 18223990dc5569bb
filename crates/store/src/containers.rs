//! What replicas must agree on about the containers of one engine.
//!
//! A replica notes that it uses a container, and only then reads whether it may. Whoever stops a
//! container first commits that it may not be used, and only then waits for its users to leave. So
//! one of the two always sees the other.

use shiponce_protocol::{AppId, DeploymentId, Result, Target};
use uuid::Uuid;

use crate::{
    Change, Claim, ClaimError, Served, Store,
    database::{Mode, values},
};

/// A container that some link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServedContainer {
    pub deployment: DeploymentId,
    pub target: Target,
    pub served: Served,
    /// The claim's holder is replacing it, and its requests are to wait.
    pub held: bool,
}

#[derive(Clone, Debug, Default)]
pub struct AppContainers {
    pub served: Vec<ServedContainer>,
    pub claim: Option<DeploymentId>,
}

impl Store {
    /// Read in one statement, so a deployment that goes live is in `claim` or in `served`.
    pub async fn containers(&self, app: AppId) -> Result<AppContainers> {
        self.transact(Mode::Read, move |tx| {
            let rows = tx.query(
                "SELECT a.claim_id, a.holding_id, d.id, d.target, d.served
                 FROM apps a JOIN deployments d ON d.app_id = a.id
                 WHERE a.id = ?1 AND (d.id = a.live_id OR d.id = a.claim_id OR d.preview_key IS NOT NULL)",
                &values![app],
            )?;
            let mut containers = AppContainers::default();
            for mut row in rows {
                containers.claim = row.next()?;
                let holding: Option<DeploymentId> = row.next()?;
                let (deployment, target) = (row.next()?, row.next()?);
                let held = target == Target::Live && holding.is_some() && holding == containers.claim;
                if let Some(served @ Served::Container { .. }) = row.next_json()? {
                    containers.served.push(ServedContainer { deployment, target, served, held });
                }
            }
            Ok(containers)
        })
        .await
    }

    /// Every kept deployment that has an image, or is still building and may get one.
    pub async fn kept_images(&self) -> Result<Vec<(AppId, DeploymentId, Option<Served>)>> {
        self.transact(Mode::Read, |tx| {
            let rows = tx.query(
                r#"SELECT app_id, id, served FROM deployments
                   WHERE status = 'building' OR served LIKE '{"kind":"container"%'"#,
                &[],
            )?;
            rows.into_iter()
                .map(|mut row| Ok((row.next()?, row.next()?, row.next_json()?)))
                .collect()
        })
        .await
    }

    /// The name that marks what is this server's on an engine. `None` until it has used one.
    pub async fn engine_owner(&self) -> Result<Option<String>> {
        self.transact(Mode::Read, |tx| {
            tx.first("SELECT name FROM engine_owner", &[])?.map(|mut row| row.next()).transpose()
        })
        .await
    }

    pub async fn become_engine_owner(&self) -> Result<String> {
        let name = Uuid::new_v4().simple().to_string()[..12].to_owned();
        self.transact(Mode::Write, move |tx| {
            let mut rows = tx.query(
                "INSERT INTO engine_owner (one, name) VALUES (1, ?1)
                 ON CONFLICT (one) DO UPDATE SET name = engine_owner.name RETURNING name",
                &values![name],
            )?;
            rows.remove(0).next()
        })
        .await
    }

    pub async fn use_container(&self, deployment: DeploymentId, replica: String) -> Result<()> {
        self.transact(Mode::WriteLazily, move |tx| {
            tx.execute(
                "INSERT INTO container_users (deployment_id, replica) VALUES (?1, ?2)
                 ON CONFLICT DO NOTHING",
                &values![deployment, replica],
            )
        })
        .await
    }

    /// With no `replica`, all of them leave.
    pub async fn leave_container(
        &self,
        app: AppId,
        deployment: DeploymentId,
        replica: Option<String>,
    ) -> Result<()> {
        self.transact(Mode::WriteLazily, move |tx| {
            let left = tx.change(
                "DELETE FROM container_users
                 WHERE deployment_id = ?1 AND replica = COALESCE(?2, replica)",
                &values![deployment, replica],
            )?;
            if left > 0 {
                tx.announce(Change::App(app));
            }
            Ok(())
        })
        .await
    }

    /// For a replica that starts: no request of its earlier life is under way.
    pub async fn leave_all_containers(&self, replica: String) -> Result<()> {
        self.transact(Mode::WriteLazily, move |tx| {
            tx.execute("DELETE FROM container_users WHERE replica = ?1", &values![replica])
        })
        .await
    }

    pub async fn container_is_used(&self, deployment: DeploymentId) -> Result<bool> {
        self.transact(Mode::Read, move |tx| {
            let sql = "SELECT replica FROM container_users WHERE deployment_id = ?1";
            Ok(tx.first(sql, &values![deployment])?.is_some())
        })
        .await
    }
}

impl Claim {
    /// From now until the claim ends, however it does, requests for the live container wait.
    pub async fn hold_requests(&self) -> Result<(), ClaimError> {
        self.fenced(Mode::WriteLazily, |tx, app, id| {
            tx.execute("UPDATE apps SET holding_id = ?2 WHERE id = ?1", &values![app, id])?;
            tx.announce(Change::App(app));
            Ok(())
        })
        .await
    }
}
