//! What each host name leads to.

use shiponce_content::Folder;
use shiponce_protocol::{AppId, DeploymentId, Millis, PREVIEW_PREFIX, Result, Target};

use crate::{
    Served, Store,
    database::{Mode, Transaction, values},
};

/// How long the fingerprinted assets of a replaced deployment stay reachable.
pub(crate) const ASSET_GRACE_MS: Millis = 24 * 60 * 60 * 1000;
const ASSET_GRACE_DEPLOYMENTS: u32 = 20;

/// A name by which an app is asked for, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// What stands before the server's domain: a slug, or a preview's key.
    Label(String),
    Domain(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub app: AppId,
    /// `None` while the app has nothing live.
    pub deployment: Option<(DeploymentId, Served)>,
    pub target: Target,
    /// The files that were live lately, newest first, each with the end of its grace.
    pub earlier: Vec<(Folder, Millis)>,
}

impl Store {
    /// A route that was read during one epoch is true for as long as this returns that epoch, so no
    /// cache is behind by the time anyone is told "live". There may be none while a swap commits.
    pub async fn routes_epoch(&self) -> Result<Option<u64>> {
        self.0.database.driver.routes_epoch().await
    }

    /// `None` for a name that no app has.
    pub async fn route(&self, host: Host) -> Result<Option<Route>> {
        self.transact(Mode::Read, move |tx| route(tx, &host)).await
    }

    /// Every name that the app has.
    pub async fn routes(&self, app: AppId) -> Result<Vec<(Host, Route)>> {
        self.transact(Mode::Glance, move |tx| {
            let labels = tx.column(
                "SELECT slug FROM apps WHERE id = ?1 UNION ALL
                 SELECT ?2 || preview_key FROM deployments WHERE app_id = ?1 AND preview_key IS NOT NULL",
                &values![app, PREVIEW_PREFIX.to_owned()],
            )?;
            let domains = tx.column("SELECT name FROM domains WHERE app_id = ?1", &values![app])?;
            let mut routes = Vec::new();
            for host in labels.into_iter().map(Host::Label).chain(domains.into_iter().map(Host::Domain)) {
                routes.extend(route(tx, &host)?.map(|route| (host, route)));
            }
            Ok(routes)
        })
        .await
    }
}

fn route(tx: &mut Transaction, host: &Host) -> Result<Option<Route>> {
    let (sql, name, target) = match host {
        Host::Label(label) if let Some(key) = label.strip_prefix(PREVIEW_PREFIX) => {
            let sql = "SELECT app_id, id, served FROM deployments WHERE preview_key = ?1";
            (sql, key, Target::Preview)
        }
        Host::Label(slug) => {
            let sql = "SELECT a.id, d.id, d.served
                FROM apps a LEFT JOIN deployments d ON d.id = a.live_id WHERE a.slug = ?1";
            (sql, slug.as_str(), Target::Live)
        }
        Host::Domain(name) => {
            let sql = "SELECT a.id, d.id, d.served FROM domains n JOIN apps a ON a.id = n.app_id
                LEFT JOIN deployments d ON d.id = a.live_id WHERE n.name = ?1";
            (sql, name.as_str(), Target::Live)
        }
    };
    let Some(mut row) = tx.first(sql, &values![name.to_owned()])? else { return Ok(None) };
    let (app, id): (_, Option<DeploymentId>) = (row.next()?, row.next()?);
    let earlier = if target == Target::Live { lately_live(tx, app)? } else { Vec::new() };
    Ok(Some(Route { app, deployment: id.zip(row.next_json()?), target, earlier }))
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
