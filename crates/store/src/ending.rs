//! The one way in which a deployment gets its final state.

use std::time::Duration;

use shiponce_protocol::{Actor, AppId, Code, DeploymentId, Problem, Result, Status};

use crate::{
    Change, Event, NoticeKind, apps,
    database::{Json, Transaction, values},
    deployments, notices,
};

pub(crate) struct Running {
    id: DeploymentId,
    app: AppId,
    age: Duration,
    pub canceled_by: Option<Actor>,
}

impl Running {
    /// Not part of the statement that takes the app's lock: that one does not see a cancel which
    /// was committed while it waited.
    pub fn read(tx: &mut Transaction, id: DeploymentId) -> Result<Self> {
        let sql =
            "SELECT app_id, now_ms() - started_at, canceled_by FROM deployments WHERE id = ?1";
        let mut row = tx.first(sql, &values![id])?.ok_or_else(|| deployments::not_found(id))?;
        Ok(Self {
            id,
            app: row.next()?,
            age: Duration::from_millis(row.next::<i64>()?.try_into().unwrap_or_default()),
            canceled_by: row.next_json()?,
        })
    }

    /// Also frees the claim, if the deployment still has it.
    pub fn close(
        self,
        tx: &mut Transaction,
        status: Status,
        problem: Option<Problem>,
    ) -> Result<()> {
        let Self { id, app, age, canceled_by } = self;
        // A cancel that was acknowledged stands, however the build then ends: its presses are not resent.
        let (status, problem) = match canceled_by {
            Some(actor) => (Status::Canceled, Some(Problem::canceled(&actor))),
            None => (status, problem),
        };
        tx.execute(
            "UPDATE deployments SET status = ?2, error = ?3, ended_at = now_ms() WHERE id = ?1",
            &values![id, status, problem.as_ref().map(Json)],
        )?;
        tx.count(Event::Ended { status, took: age });
        // A press whose host is out of reach is queued by its workspace, and has not failed.
        if let Some(problem) = problem
            && status == Status::Failed
            && problem.code != Code::HostUnreachable
        {
            notices::note(tx, id.to_string(), NoticeKind::PublishFailed, app, id, problem)?;
        }
        tx.execute(
            "UPDATE apps SET claim_id = NULL, heartbeat_at = NULL WHERE id = ?1 AND claim_id = ?2",
            &values![app, id],
        )?;
        tx.announce(Change::Log(id));
        apps::revise(tx, app)
    }
}
