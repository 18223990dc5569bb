//! Reading deployments, and asking one to stop.

use serde::{Deserialize, Serialize};
use shiponce_content::Folder;
use shiponce_protocol::{
    Actor, AppId, Code, Deployment, DeploymentId, Hash, History, PREVIEW_PREFIX, Problem, Result,
    Slug, Status,
};

use crate::{
    Change, Store, apps,
    database::{Json, Mode, Row, Transaction, values},
    rules::Product,
    variables::Sealed,
};

/// What a deployment that succeeded puts behind its link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Served {
    Files {
        root: Folder,
        spa: bool,
    },
    Container {
        image: String,
        port: u16,
        health: Option<String>,
        volumes: Vec<String>,
    },
    /// Another host has it. `files` is what the release command ran on, kept for a rollback.
    Elsewhere {
        url: Option<String>,
        files: Option<Folder>,
    },
    Nothing,
}

pub(crate) struct Record {
    pub report: Deployment,
    pub variables: Hash,
    pub served: Option<Served>,
    pub canceled_by: Option<Actor>,
}

impl Record {
    pub fn product(&self) -> Option<Product> {
        let Deployment { snapshot, target, .. } = self.report;
        snapshot.map(|snapshot| Product { snapshot, variables: self.variables, target })
    }

    /// Files come back as they were built. A container or a release command is also given today's
    /// variables: if those differ, the result is a mixture, which no publish would make.
    pub fn variables_if_restored(&self, today: &Sealed) -> Hash {
        let today = today.digest();
        if today == self.variables || matches!(self.served, Some(Served::Files { .. })) {
            return self.variables;
        }
        Hash(blake3::hash(&[self.variables.0, today.0].concat()).into())
    }
}

/// What [`read`] reads, from `deployments d` and `apps a`.
macro_rules! columns {
    () => {
        "d.id, d.app_id, d.number, d.action, d.target, d.snapshot, d.source_id,
            CASE WHEN a.live_id = d.id THEN 'live' ELSE d.status END, d.started_by, d.started_at,
            d.ended_at, d.error, a.slug, d.preview_key, d.variables, d.served, d.canceled_by"
    };
}
pub(crate) use columns;

macro_rules! select_deployments {
    ($rest:literal) => {
        concat!("SELECT ", columns!(), " FROM deployments d JOIN apps a ON a.id = d.app_id ", $rest)
    };
}

impl Store {
    pub async fn deployment(&self, id: DeploymentId) -> Result<Deployment> {
        self.transact(Mode::Glance, move |tx| Ok(get(tx, id)?.report)).await
    }

    pub async fn served(&self, id: DeploymentId) -> Result<Option<Served>> {
        self.transact(Mode::Glance, move |tx| Ok(find(tx, id)?.and_then(|record| record.served)))
            .await
    }

    pub async fn history(&self, app: AppId) -> Result<History> {
        self.transact(Mode::Read, move |tx| {
            let report = apps::report(tx, app)?;
            let rows = tx.query(
                select_deployments!("WHERE d.app_id = ?1 ORDER BY d.number DESC"),
                &values![app],
            )?;
            let deployments = rows.into_iter().map(|row| Ok(read(tx, row)?.report));
            Ok(History { app: report, deployments: deployments.collect::<Result<_>>()? })
        })
        .await
    }

    /// Asks the holder to stop. From this commit on, the deployment can't go live.
    pub async fn request_cancel(&self, id: DeploymentId, by: Actor) -> Result<()> {
        self.transact(Mode::Write, move |tx| {
            let app = get(tx, id)?.report.app_id;
            apps::lock(tx, app)?;
            match get(tx, id)?.report.status {
                Status::Building => tx.announce(Change::Cancel(id)),
                Status::Canceled => {}
                Status::Live => return Err(too_late("it is live", "Roll back to undo it")),
                _ => return Err(too_late("it has ended", "See its result in the history")),
            }
            tx.execute(
                "UPDATE deployments SET canceled_by = ?2 WHERE id = ?1 AND canceled_by IS NULL",
                &values![id, Json(by)],
            )
        })
        .await
    }
}

fn too_late(fact: &str, hint: &str) -> Problem {
    Problem::new(Code::TooLate, format!("It is too late to cancel that deployment: {fact}"), hint)
}

pub(crate) fn find(tx: &mut Transaction, id: DeploymentId) -> Result<Option<Record>> {
    let row = tx.first(select_deployments!("WHERE d.id = ?1"), &values![id])?;
    row.map(|row| read(tx, row)).transpose()
}

pub(crate) fn get(tx: &mut Transaction, id: DeploymentId) -> Result<Record> {
    find(tx, id)?.ok_or_else(|| not_found(id))
}

pub(crate) fn not_found(id: DeploymentId) -> Problem {
    let hint = "The app's history lists those that are kept";
    Problem::new(Code::NotFound, format!("This server has no deployment {id}"), hint)
}

pub(crate) fn newest_preview(tx: &mut Transaction, app: AppId) -> Result<Option<Record>> {
    let sql = select_deployments!(
        "WHERE d.app_id = ?1 AND d.preview_key IS NOT NULL ORDER BY d.number DESC LIMIT 1"
    );
    tx.first(sql, &values![app])?.map(|row| read(tx, row)).transpose()
}

pub(crate) fn read(tx: &Transaction, mut row: Row) -> Result<Record> {
    let mut report = Deployment {
        id: row.next()?,
        app_id: row.next()?,
        number: row.next()?,
        action: row.next()?,
        target: row.next()?,
        snapshot: row.next()?,
        source: row.next()?,
        status: row.next()?,
        started_by: row.next_json()?.unwrap_or_default(),
        started_at: row.next()?,
        ended_at: row.next()?,
        error: row.next_json()?,
        url: None,
    };
    let (slug, preview_key): (Slug, Option<String>) = (row.next()?, row.next()?);
    let (variables, served, canceled_by) = (row.next()?, row.next_json()?, row.next_json()?);
    let links = &tx.store.config.links;
    report.url = match (report.status, &served) {
        (Status::Live, Some(Served::Elsewhere { url, .. })) => url.clone(),
        (Status::Live, _) => Some(links.to(slug)),
        _ => preview_key.map(|key| links.to(format_args!("{PREVIEW_PREFIX}{key}"))),
    };
    Ok(Record { report, variables, served, canceled_by })
}
