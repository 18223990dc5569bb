//! What each link leads to.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use shiponce_content::Folder;
use shiponce_protocol::{AppId, DeploymentId, Millis, PREVIEW_PREFIX, Result, Target};

use crate::{
    Served, Store,
    database::{Mode, Transaction, values},
};

/// How long the fingerprinted assets of a replaced deployment stay reachable.
const ASSET_GRACE_MS: Millis = 24 * 60 * 60 * 1000;
const ASSET_GRACE_DEPLOYMENTS: u32 = 20;

#[derive(Clone, Debug)]
pub struct Route {
    pub app: AppId,
    pub deployment: DeploymentId,
    pub served: Served,
    pub target: Target,
    /// The files that were live lately, newest first, each with the end of its grace.
    pub earlier: Vec<(Folder, Millis)>,
}

/// Counts the transactions that change routes, as they begin and as they end.
#[derive(Default)]
pub(crate) struct RoutesEpoch {
    begun: AtomicU64,
    ended: AtomicU64,
}

pub(crate) struct Swap<'a>(&'a RoutesEpoch);

impl RoutesEpoch {
    pub fn swap(&self) -> Swap<'_> {
        self.begun.fetch_add(1, SeqCst);
        Swap(self)
    }
}

impl Drop for Swap<'_> {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, SeqCst);
    }
}

impl Store {
    /// A route that was read during one epoch is true for as long as this returns that epoch.
    /// There is none while a swap commits, so no cache is behind by the time anyone is told "live".
    pub fn routes_epoch(&self) -> Option<u64> {
        let ended = self.0.routes_epoch.ended.load(SeqCst);
        (self.0.routes_epoch.begun.load(SeqCst) == ended).then_some(ended)
    }

    /// What the first label of a host name leads to: a slug, or a preview's key.
    pub async fn route(&self, label: String) -> Result<Option<Route>> {
        self.transact(Mode::Read, move |tx| {
            let row = match label.strip_prefix(PREVIEW_PREFIX) {
                Some(key) => tx.first(
                    "SELECT app_id, id, target, served FROM deployments WHERE preview_key = ?1",
                    &values![key.to_owned()],
                ),
                None => tx.first(
                    "SELECT d.app_id, d.id, d.target, d.served
                     FROM apps a JOIN deployments d ON d.id = a.live_id WHERE a.slug = ?1",
                    &values![label],
                ),
            }?;
            let Some(mut row) = row else { return Ok(None) };
            let (app, deployment, target) = (row.next()?, row.next()?, row.next()?);
            let served = row.next_json()?.unwrap_or(Served::Nothing);
            let earlier = if target == Target::Live { lately_live(tx, app)? } else { Vec::new() };
            Ok(Some(Route { app, deployment, served, target, earlier }))
        })
        .await
    }
}

fn lately_live(tx: &mut Transaction, app: AppId) -> Result<Vec<(Folder, Millis)>> {
    let rows = tx.query(
        "SELECT served, replaced_at + ?2 FROM deployments
         WHERE app_id = ?1 AND replaced_at + ?2 > now_ms() ORDER BY number DESC LIMIT ?3",
        &values![app, ASSET_GRACE_MS, ASSET_GRACE_DEPLOYMENTS],
    )?;
    let mut earlier = Vec::new();
    for mut row in rows {
        if let Some(Served::Files { root, .. }) = row.next_json()? {
            earlier.push((root, row.next()?));
        }
    }
    Ok(earlier)
}
