//! What a front end draws. Window, terminal and agent show these, and decide nothing.

mod project;
mod report;
mod words;

use serde::{Deserialize, Serialize};
use shiponce_protocol::{
    Action, Deployment, DeploymentId, Millis, PressId, Problem, ProjectId, Slug, Target, Variable,
};
use ts_rs::TS;

pub use self::report::{Report, Verdict};
pub(crate) use self::words::remarks;
use crate::press::{Hold, Stage};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ProjectView {
    pub id: ProjectId,
    /// The folder's own name.
    pub name: String,
    pub folder: String,
    pub folder_missing: bool,
    pub slug: Slug,
    /// Whether the server has the app yet. Until it does, the link name is only a wish.
    pub has_app: bool,
    /// The link to what is live.
    pub url: Option<String>,
    pub server: ServerView,
    pub state: State,
    /// The state in a word or two: "Publishing", "Live", "Up to date".
    pub headline: String,
    /// The state in a sentence. It may be empty.
    pub detail: String,
    /// The presses that have no deployment yet: at most one for each target.
    pub waiting: Vec<PressView>,
    pub live: Option<Deployment>,
    /// The running deployment or, with none, the newest. Its log is the one to show.
    pub latest: Option<Deployment>,
    /// How long a publish of this project usually takes.
    pub usual_ms: Option<Millis>,
    pub variables: Vec<Variable>,
    pub settings: Settings,
    /// When the server last told us about this app.
    pub synced_at: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum State {
    /// Nothing is live.
    Unpublished,
    /// The snapshot is being taken, or sent.
    Sending {
        upload: Option<Upload>,
    },
    /// `joined` means that it was not started from this workspace.
    Publishing {
        deployment: DeploymentId,
        joined: bool,
    },
    Queued {
        press: PressId,
        reason: Problem,
        retry_at: Millis,
    },
    Held {
        press: PressId,
        hold: Hold,
    },
    /// The only state that is a real failure. With no deployment, the press was refused.
    Failed {
        deployment: Option<DeploymentId>,
        problem: Problem,
    },
    /// It was canceled or interrupted.
    Stopped {
        deployment: DeploymentId,
        problem: Problem,
    },
    /// `unchanged` means that the last press found its content live already.
    Live {
        unchanged: bool,
    },
    PreviewReady {
        deployment: DeploymentId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Upload {
    pub sent_bytes: u64,
    pub total_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct PressView {
    pub id: PressId,
    pub action: Action,
    pub target: Target,
    pub stage: Stage,
    pub made_at: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct ServerView {
    /// `None` is the local server, whose links open only on this computer.
    pub url: Option<String>,
    /// Why the last try to reach it failed, if it did.
    pub trouble: Option<Problem>,
}

/// A project's own choices. They stay in the mirror: nothing is written into its folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Settings {
    /// An empty command means that nothing is built.
    pub build_command: Option<String>,
    pub output: Option<String>,
    pub spa: Option<bool>,
    pub agents_preview_only: bool,
}

/// Something that the person must be told once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Notice {
    pub id: i64,
    pub text: String,
}

/// How much of a deployment's log the mirror holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LogSummary {
    pub lines: u64,
    /// Whether the deployment has ended and every line is here.
    pub complete: bool,
    /// When the newest line arrived, by this computer's clock.
    pub heard_at: Option<Millis>,
    pub steps: Vec<Step>,
}

/// A step ends when the next begins, or with its deployment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Step {
    pub name: String,
    pub line: u64,
    pub started_at: Millis,
}
