//! Forgetting old deployments with their logs, and the records that can no longer decide anything.

use shiponce_protocol::{AppId, DeploymentId, Result};

use crate::{
    Store, apps, content,
    database::{Mode, Transaction, values},
    notices,
    routes::ASSET_GRACE_MS,
};

/// How many of a workspace's newest presses are kept, for each app and target.
const KEPT_PRESSES: u32 = 20;

impl Store {
    /// Keeps each app's newest deployments. Also keeps, whatever their age: the live one, the last
    /// change, the running one and what it brings back, and the one whose assets open tabs may need.
    /// Returns how many it removed.
    pub async fn prune_deployments(&self) -> Result<usize> {
        let crowded = |tx: &mut Transaction| {
            let apps: Vec<AppId> = tx.column(
                "SELECT app_id FROM deployments GROUP BY app_id HAVING COUNT(*) > ?1",
                &values![tx.store.config.keep],
            )?;
            let mut crowded = Vec::new();
            for app in apps {
                if !surplus(tx, app)?.is_empty() {
                    crowded.push(app);
                }
            }
            Ok::<_, shiponce_protocol::Problem>(crowded)
        };
        let mut removed = 0;
        for app in self.transact(Mode::Read, crowded).await? {
            removed += self.transact(Mode::Write, move |tx| prune(tx, app)).await?;
        }
        Ok(removed)
    }

    /// A press goes once its workspace has made later ones and its deployment is gone: were it to
    /// come again, those would refuse it. The others stay however old they are, since their sender
    /// may have been offline, and only the number that we gave keeps them from replacing newer ones.
    pub async fn prune_records(&self) -> Result<()> {
        self.transact(Mode::WriteLazily, |tx| {
            tx.execute(
                "DELETE FROM presses
                 WHERE NOT EXISTS (SELECT 1 FROM deployments WHERE id = presses.deployment_id)
                    AND sequence < (SELECT sequence FROM presses later
                        WHERE later.app_id = presses.app_id AND later.workspace = presses.workspace
                            AND later.target = presses.target AND later.intent IS NOT NULL
                        ORDER BY sequence DESC LIMIT 1 OFFSET ?1)",
                &values![KEPT_PRESSES - 1],
            )?;
            notices::prune(tx)
        })
        .await
    }
}

fn prune(tx: &mut Transaction, app: AppId) -> Result<usize> {
    apps::lock(tx, app)?;
    let surplus = surplus(tx, app)?;
    for id in &surplus {
        tx.execute("DELETE FROM log_chunks WHERE deployment_id = ?1", &values![id])?;
        tx.execute("DELETE FROM deployments WHERE id = ?1", &values![id])?;
    }
    content::touch(tx, app)?;
    tx.changes_routes();
    apps::revise(tx, app)?;
    Ok(surplus.len())
}

fn surplus(tx: &mut Transaction, app: AppId) -> Result<Vec<DeploymentId>> {
    tx.column(
        "SELECT d.id FROM deployments d JOIN apps a ON a.id = d.app_id
         WHERE a.id = ?1 AND d.number <= a.deployment_count - ?2
            AND d.id NOT IN (COALESCE(a.live_id, ''), COALESCE(a.last_change_id, ''),
                COALESCE(a.claim_id, ''),
                COALESCE((SELECT source_id FROM deployments WHERE id = a.claim_id), ''),
                COALESCE((SELECT id FROM deployments WHERE app_id = ?1 AND replaced_at > now_ms() - ?3
                    ORDER BY number DESC LIMIT 1), ''))",
        &values![app, tx.store.config.keep, ASSET_GRACE_MS],
    )
}
