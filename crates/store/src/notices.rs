//! Notices that wait to be sent.
//!
//! An event has one row for each channel, however many replicas report it. A replica takes a row
//! with one conditional write, which also sets when it is due again should the sending fail.

use serde::{Deserialize, Serialize};
use shiponce_protocol::{AppId, Deployment, DeploymentId, Problem, Result, Slug};

use crate::{
    Change, Store, apps,
    database::{Json, Mode, Transaction, values},
    deployments,
};

/// The wait after the first attempt. Longer than an attempt may take, and it grows with each.
const RETRY_MS: i64 = 60_000;
/// With the growing waits, three and a half days.
const ATTEMPTS: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    PublishFailed,
    AppDied,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    /// Names the event. A notice that is sent again has the same.
    pub id: String,
    pub event: NoticeKind,
    pub slug: Slug,
    pub url: String,
    pub deployment: Deployment,
    pub error: Problem,
}

impl Store {
    /// `id` begins with the deployment's, and is the same on every replica that hears of this death.
    pub async fn note_death(
        &self,
        id: String,
        deployment: DeploymentId,
        error: Problem,
    ) -> Result<()> {
        self.transact(Mode::Write, move |tx| {
            let app = deployments::get(tx, deployment)?.report.app_id;
            note(tx, id, NoticeKind::AppDied, app, deployment, error)
        })
        .await
    }

    /// The next notice that is this replica's to send on `channel`.
    pub async fn take_notice(&self, channel: &str) -> Result<Option<Notice>> {
        let channel = channel.to_owned();
        self.transact(Mode::Write, move |tx| {
            let due = tx.column::<String>(
                "SELECT id FROM notices WHERE channel = ?1 AND due_at <= now_ms() AND attempts < ?2
                 ORDER BY due_at LIMIT 16",
                &values![channel, ATTEMPTS],
            )?;
            for id in due {
                if let Some(mut row) = tx.first(
                    "UPDATE notices SET attempts = attempts + 1, due_at = now_ms() + ?3 * (attempts + 1)
                     WHERE id = ?1 AND channel = ?2 AND due_at <= now_ms() RETURNING notice",
                    &values![id, channel, RETRY_MS],
                )? {
                    return row.next_json();
                }
            }
            Ok(None)
        })
        .await
    }

    /// The row stays, so that a late report of the same event sends nothing.
    pub async fn mark_notice_sent(&self, channel: &str, id: String) -> Result<()> {
        let key = values![id, channel.to_owned()];
        self.transact(Mode::Write, move |tx| {
            let sql =
                "UPDATE notices SET due_at = NULL, notice = NULL WHERE id = ?1 AND channel = ?2";
            tx.execute(sql, &key)
        })
        .await
    }
}

pub(crate) fn note(
    tx: &mut Transaction,
    id: String,
    event: NoticeKind,
    app: AppId,
    deployment: DeploymentId,
    error: Problem,
) -> Result<()> {
    if tx.store.config.notice_channels.is_empty() {
        return Ok(());
    }
    let (app, deployment) = (apps::report(tx, app)?, deployments::get(tx, deployment)?.report);
    let notice = Notice { id, event, slug: app.slug, url: app.url, deployment, error };
    for channel in &tx.store.config.notice_channels {
        tx.execute(
            "INSERT INTO notices (id, channel, notice, attempts, due_at)
             VALUES (?1, ?2, ?3, 0, now_ms()) ON CONFLICT DO NOTHING",
            &values![notice.id, channel.to_string(), Json(&notice)],
        )?;
    }
    tx.announce(Change::Notices);
    Ok(())
}

/// Forgets those that are sent or given up, once nobody can report their deployment again.
pub(crate) fn prune(tx: &mut Transaction) -> Result<()> {
    tx.execute(
        "DELETE FROM notices WHERE (due_at IS NULL OR attempts >= ?1)
            AND NOT EXISTS (SELECT 1 FROM deployments WHERE id = substr(notices.id, 1, 36))",
        &values![ATTEMPTS],
    )
}
