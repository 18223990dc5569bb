//! A deployment: one attempt to change what an app serves.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{AppId, DeploymentId, Millis, Problem, SnapshotId};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ToSchema, TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Building,
    Live,
    /// It succeeded, and is not what is live: a preview, an unpublish, or live before.
    Ready,
    Failed,
    Canceled,
    Interrupted,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    ToSchema,
    TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Live,
    Preview,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ToSchema, TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Publish,
    Rollback,
    Promote,
    Unpublish,
}

/// What a person pressed through.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    ToSchema,
    TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Window,
    Terminal,
    Agent,
    #[default]
    Api,
}

/// Who did something, and from where.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ToSchema, TS,
)]
#[serde(default)]
pub struct Actor {
    /// The token's name. With the server's first token, the name that the client gave.
    pub name: String,
    pub machine: String,
    pub via: Via,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, machine, via } = self;
        match via {
            Via::Window => write!(f, "{name}, from a window"),
            Via::Terminal => write!(f, "{name}, from a terminal"),
            Via::Agent => write!(f, "{name}'s agent"),
            Via::Api => write!(f, "{name}, through the API"),
        }?;
        if machine.is_empty() { Ok(()) } else { write!(f, " on {machine}") }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
pub struct Deployment {
    pub id: DeploymentId,
    pub app_id: AppId,
    /// Counts the app's deployments, from 1.
    pub number: u64,
    pub action: Action,
    pub target: Target,
    /// An unpublish has none.
    pub snapshot: Option<SnapshotId>,
    /// The deployment that a rollback or promotion brings back.
    pub source: Option<DeploymentId>,
    pub status: Status,
    pub started_by: Actor,
    pub started_at: Millis,
    pub ended_at: Option<Millis>,
    /// Where it can be seen, while it can.
    pub url: Option<String>,
    /// Why it failed, who canceled it, or what interrupted it.
    pub error: Option<Problem>,
}

impl Deployment {
    /// Whether a rollback or a promotion can make it live.
    pub fn can_be_restored(&self) -> bool {
        matches!(self.status, Status::Live | Status::Ready) && self.action != Action::Unpublish
    }
}

/// An app and its kept deployments, newest first, as they stood at one moment.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    pub app: crate::App,
    pub deployments: Vec<Deployment>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct CancelRequest {
    pub actor: Actor,
}
