//! The presses that the server has heard, and their order.

use shiponce_protocol::{AppId, Code, DeploymentId, Envelope, Intent, Problem, Result, Target};

use super::PressRequest;
use crate::{
    apps,
    database::{Json, Transaction, values},
    rules::Binding,
};

pub struct Noted {
    pub number: i64,
    pub binding: Option<Binding>,
    pub is_outdated: bool,
    /// Whether a press of the same workspace started or joined the app's last change.
    pub made_last_change: bool,
}

/// Gives a press its number the first time that it is heard, whatever the answer will be.
pub fn note(tx: &mut Transaction, request: &PressRequest) -> Result<Noted> {
    let PressRequest { app, key, intent, envelope, .. } = request;
    let (workspace, sequence) = envelope.origin.map(|at| (at.workspace, at.sequence)).unzip();
    // A later press that was withdrawn still stops a request that it replaced, but it takes nothing
    // from a press that already had a deployment, and is sent again after an interruption.
    let row = tx.first(
        "SELECT a.press_count + 1,
            (SELECT 1 FROM presses
             WHERE app_id = ?1 AND workspace = ?3 AND target = ?4 AND sequence > ?5
                AND (intent IS NOT NULL OR ?6 = 0) LIMIT 1),
            (SELECT 1 FROM presses WHERE deployment_id = a.last_change_id AND workspace = ?3 LIMIT 1),
            p.number, p.intent, p.deployment_id, d.status, p.accepted_attempt
         FROM apps a LEFT JOIN presses p ON p.app_id = a.id AND p.key = ?2
            LEFT JOIN deployments d ON d.id = p.deployment_id
         WHERE a.id = ?1",
        &values![app, key, workspace, intent.target(), sequence, envelope.attempt],
    )?;
    let mut row = row.ok_or_else(|| apps::not_found(*app))?;
    let next: i64 = row.next()?;
    let has_successor = row.next::<Option<bool>>()?.is_some();
    let made_last_change = row.next::<Option<bool>>()?.is_some();
    let Some(number) = row.next()? else {
        let number =
            if envelope.late { place_of_waiting(tx, request)?.unwrap_or(next) } else { next };
        tx.execute("UPDATE apps SET press_count = ?2 WHERE id = ?1", &values![app, next])?;
        tx.execute(
            "INSERT INTO presses (app_id, key, number, heard_at, workspace, sequence, target, intent)
             VALUES (?1, ?2, ?3, now_ms(), ?4, ?5, ?6, ?7)",
            &values![app, key, number, workspace, sequence, intent.target(), Json(intent)],
        )?;
        return Ok(Noted { number, binding: None, is_outdated: has_successor, made_last_change });
    };
    let first_intent = row.next_json::<Intent>()?;
    if first_intent.is_some_and(|first| first != *intent) {
        return Err(Problem::new(
            Code::InvalidRequest,
            "This Idempotency-Key was used for another press",
            "Make a new key for each press, and repeat one only to retry the same request",
        ));
    }
    let binding = match (row.next()?, row.next()?, row.next()?) {
        (Some(deployment), Some(status), attempt) => Some(Binding { deployment, status, attempt }),
        _ => None,
    };
    let is_outdated = has_successor || first_intent.is_none();
    Ok(Noted { number, binding, is_outdated, made_last_change })
}

/// The number of the first press of another workspace that has not had its turn. A late press
/// shares it: that one may well be the newer, so it must still go live afterwards.
fn place_of_waiting(tx: &mut Transaction, request: &PressRequest) -> Result<Option<i64>> {
    let workspace = request.envelope.origin.map(|origin| origin.workspace);
    let waiting = tx.column::<i64>(
        "SELECT number FROM presses
         WHERE app_id = ?1 AND workspace <> ?2 AND target = ?3 AND intent IS NOT NULL
            AND number > (SELECT live_press FROM apps WHERE id = ?1)
            AND number > (SELECT coalesce(max(press_number), 0) FROM deployments WHERE app_id = ?1 AND target = ?3)
            AND number > (SELECT coalesce(max(number), 0) FROM presses WHERE app_id = ?1 AND workspace = ?2 AND target = ?3)
         ORDER BY number LIMIT 1",
        &values![request.app, workspace, request.intent.target()],
    )?;
    Ok(waiting.first().copied())
}

pub fn bind(
    tx: &mut Transaction,
    request: &PressRequest,
    deployment: DeploymentId,
    accepted_attempt: Option<u32>,
) -> Result<()> {
    tx.execute(
        "UPDATE presses SET deployment_id = ?3, accepted_attempt = ?4 WHERE app_id = ?1 AND key = ?2",
        &values![request.app, request.key, deployment, accepted_attempt],
    )
}

/// The press may not have arrived yet, nor the app exist. The row that this leaves stops it then.
pub fn withdraw(
    tx: &mut Transaction,
    app: AppId,
    key: &String,
    target: Target,
    envelope: &Envelope,
) -> Result<Option<DeploymentId>> {
    apps::try_lock(tx, app)?;
    let (workspace, sequence) = envelope.origin.map(|at| (at.workspace, at.sequence)).unzip();
    tx.execute(
        "INSERT INTO presses (app_id, key, number, heard_at, workspace, sequence, target)
         VALUES (?1, ?2, 0, now_ms(), ?3, ?4, ?5)
         ON CONFLICT (app_id, key) DO UPDATE SET intent = NULL",
        &values![app, key, workspace, sequence, target],
    )?;
    let started = tx.first(
        "SELECT d.id FROM presses p JOIN deployments d ON d.id = p.deployment_id
         WHERE p.app_id = ?1 AND p.key = ?2 AND p.accepted_attempt IS NOT NULL
            AND d.status IN ('building', 'ready')",
        &values![app, key],
    )?;
    started.map(|mut row| row.next()).transpose()
}
