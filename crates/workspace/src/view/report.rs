//! How a press stands, in the one word that scripts and agents branch on.

use schemars::JsonSchema;
use serde::Serialize;
use shiponce_protocol::{
    Code, DeploymentId, LogEnd, PressId, Problem, Result, Slug, SnapshotId, Target,
};

use crate::{
    mirror::{Db, Press},
    press::{Ending, Hold, Outcome, Stage},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// This press started the build, and it is live.
    Published,
    /// It joined a build of the same content, which is live.
    Followed,
    /// That content was already live.
    Unchanged,
    /// The server is building its content.
    Started,
    /// It has no build yet, and goes on by itself.
    Waiting,
    /// A newer press took its place.
    Superseded,
    /// The server can't be reached. The press is saved.
    Queued,
    Failed,
    Canceled,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Report {
    pub outcome: Verdict,
    pub press_id: Option<PressId>,
    pub deployment_id: Option<DeploymentId>,
    pub snapshot: Option<SnapshotId>,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
    /// A free link name, when the one asked for is taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Slug>,
}

impl Report {
    /// For a press that was never made.
    pub fn refusal(problem: Problem) -> Self {
        Self {
            outcome: Verdict::Refused,
            press_id: None,
            deployment_id: None,
            snapshot: None,
            url: None,
            error: Some(problem),
            suggestion: None,
        }
    }

    pub(crate) fn of_deployment(end: &LogEnd) -> Self {
        let deployment = end.deployment.clone();
        let outcome = match Ending::of(end, 0) {
            Ending::Served => Verdict::Followed,
            Ending::Overtaken { .. } => Verdict::Superseded,
            Ending::Canceled(_) => Verdict::Canceled,
            _ => Verdict::Failed,
        };
        Self {
            outcome,
            press_id: None,
            deployment_id: Some(deployment.id),
            snapshot: deployment.snapshot,
            url: deployment.url.filter(|_| outcome == Verdict::Followed),
            error: deployment.error,
            suggestion: None,
        }
    }

    pub(crate) fn of(db: &Db, press: &Press, joined: bool) -> Result<Self> {
        let discarded = || {
            let hint = "Publish again when you are ready";
            Some(Problem::new(Code::Discarded, "The press was discarded", hint))
        };
        let mut suggestion = None;
        let (outcome, deployment_id, error) = match press.state.stage.clone() {
            Stage::Sending | Stage::Behind { .. } => (Verdict::Waiting, None, None),
            Stage::Following { deployment, .. } => (Verdict::Started, Some(deployment), None),
            Stage::Queued { reason, .. } => (Verdict::Queued, None, Some(reason)),
            Stage::Held { hold: Hold::Interrupted { deployment, problem } } => {
                (Verdict::Failed, Some(deployment), Some(problem))
            }
            Stage::Held { hold } => {
                if let Hold::SlugTaken { suggestion: free, .. } = &hold {
                    suggestion = Some(free.clone());
                }
                (Verdict::Refused, None, Some(hold.problem()))
            }
            Stage::Withdrawing { .. } => (Verdict::Canceled, None, discarded()),
            Stage::Done { outcome } => match outcome {
                Outcome::Published { deployment } if !joined => {
                    (Verdict::Published, Some(deployment), None)
                }
                Outcome::Published { deployment } | Outcome::Followed { deployment } => {
                    (Verdict::Followed, Some(deployment), None)
                }
                Outcome::Unchanged { deployment } => (Verdict::Unchanged, Some(deployment), None),
                Outcome::Superseded { deployment } => (Verdict::Superseded, deployment, None),
                Outcome::Replaced { .. } => (Verdict::Superseded, None, None),
                Outcome::Failed { deployment, problem } => {
                    (Verdict::Failed, Some(deployment), Some(problem))
                }
                Outcome::Canceled { deployment, problem } => {
                    (Verdict::Canceled, Some(deployment), Some(problem))
                }
                Outcome::Refused { problem } => (Verdict::Refused, None, Some(problem)),
                Outcome::Discarded => (Verdict::Canceled, None, discarded()),
            },
        };
        let is_served =
            matches!(outcome, Verdict::Published | Verdict::Followed | Verdict::Unchanged);
        let url = match (deployment_id.filter(|_| is_served), press.intent.target()) {
            (Some(id), Target::Preview) => db.deployment(id)?.and_then(|preview| preview.url),
            (Some(_), Target::Live) => {
                db.app(&press.server, press.app)?.and_then(|app| app.live?.url)
            }
            (None, _) => None,
        };
        let (press_id, snapshot) = (Some(press.id), press.intent.snapshot());
        Ok(Self { outcome, press_id, deployment_id, snapshot, url, error, suggestion })
    }
}
