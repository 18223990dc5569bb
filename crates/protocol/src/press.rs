//! A press on the wire: what it asks for, and each answer that it can get.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{
    Action, Actor, App, Code, DeploymentId, Millis, Problem, Slug, SnapshotId, Target, WorkspaceId,
};

pub const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// What a press asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, TS)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Intent {
    Publish { snapshot: SnapshotId, target: Target, rebuild: bool },
    Rollback { deployment_id: DeploymentId },
    Promote { deployment_id: DeploymentId },
    Unpublish,
}

impl Intent {
    pub fn action(&self) -> Action {
        match self {
            Self::Publish { .. } => Action::Publish,
            Self::Rollback { .. } => Action::Rollback,
            Self::Promote { .. } => Action::Promote,
            Self::Unpublish => Action::Unpublish,
        }
    }

    pub fn target(&self) -> Target {
        match self {
            Self::Publish { target, .. } => *target,
            _ => Target::Live,
        }
    }

    pub fn snapshot(&self) -> Option<SnapshotId> {
        match self {
            Self::Publish { snapshot, .. } => Some(*snapshot),
            _ => None,
        }
    }

    /// The deployment that is to be brought back.
    pub fn source(&self) -> Option<DeploymentId> {
        match self {
            Self::Rollback { deployment_id } | Self::Promote { deployment_id } => {
                Some(*deployment_id)
            }
            _ => None,
        }
    }
}

/// A press's place among the presses of its own workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Origin {
    pub workspace: WorkspaceId,
    pub sequence: i64,
}

/// What was live when a press was made, as far as its workspace knew.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Base {
    pub last_change: Option<DeploymentId>,
}

/// What keeps a press in order. A client that sends none of it is ordered by arrival.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Envelope {
    pub origin: Option<Origin>,
    /// When given, the press is refused if somebody else has changed what is live since.
    pub base: Option<Base>,
    /// Raise it to run an accepted press again, after its deployment ended without success.
    pub attempt: u32,
    /// It was made some time ago. It then never takes the place of another workspace's waiting press.
    pub late: bool,
    pub actor: Actor,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PublishRequest {
    /// The link name of a new app. An app that exists keeps its own.
    pub slug: Slug,
    pub snapshot: SnapshotId,
    #[serde(default)]
    pub target: Target,
    /// Build even if this content is already live.
    #[serde(default)]
    pub rebuild: bool,
    /// A small pack in Base64, which saves a request of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack: Option<String>,
    #[serde(flatten)]
    pub envelope: Envelope,
}

/// A rollback, promotion or unpublish.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SwitchRequest {
    #[serde(flatten)]
    pub intent: Intent,
    #[serde(flatten)]
    pub envelope: Envelope,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct WithdrawRequest {
    pub target: Target,
    #[serde(flatten)]
    pub envelope: Envelope,
}

/// The answer to withdrawing a press.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Withdrawal {
    /// The deployment that the press had already started, if it had.
    pub deployment_id: Option<DeploymentId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    pub deployment_id: DeploymentId,
    /// The content was already live, in that deployment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    pub app: App,
}

/// Why a press was not accepted just now.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Conflict {
    PublishInProgress {
        deployment_id: DeploymentId,
        snapshot: Option<SnapshotId>,
        /// Whether the running build does all that this press asks for.
        same: bool,
        started_by: Actor,
        started_at: Millis,
    },
    SlugTaken {
        slug: Slug,
        suggestion: Slug,
    },
    LiveChanged {
        deployment_id: DeploymentId,
        by: Actor,
        at: Millis,
    },
    Superseded {
        /// The newer press's deployment, if it has one yet.
        deployment_id: Option<DeploymentId>,
    },
    MissingContent,
}

impl Conflict {
    pub fn problem(&self) -> Problem {
        match self {
            Self::PublishInProgress { started_by, same, .. } => Problem::new(
                Code::PublishInProgress,
                format!("A publish is already running, started by {started_by}"),
                if *same {
                    "It has this content. Follow its log"
                } else {
                    "Follow its log, and send this press again when it ends"
                },
            ),
            Self::SlugTaken { slug, suggestion } => Problem::new(
                Code::SlugTaken,
                format!("The link name \"{slug}\" belongs to another project"),
                format!("\"{suggestion}\" is free"),
            ),
            Self::LiveChanged { by, .. } => Problem::new(
                Code::LiveChanged,
                format!("What is live was changed after this press was made, by {by}"),
                "Publish anyway to replace it, or discard the press",
            ),
            Self::Superseded { .. } => Problem::new(
                Code::Superseded,
                "A newer press took this one's place",
                "There is nothing to do. Press again to publish this content after all",
            ),
            Self::MissingContent => Problem::new(
                Code::MissingContent,
                "The server lacks some of this snapshot's content",
                "Upload the content, then send the press again",
            ),
        }
    }
}

/// The body of a 409.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConflictReply {
    #[serde(flatten)]
    pub conflict: Conflict,
    pub message: String,
    pub hint: String,
    pub app: Option<App>,
}

impl ConflictReply {
    pub fn new(conflict: Conflict, app: Option<App>) -> Self {
        let Problem { message, hint, .. } = conflict.problem();
        Self { conflict, message, hint, app }
    }
}
