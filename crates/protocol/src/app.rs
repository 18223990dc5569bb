//! An app, as the server reports it, and the requests that manage it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{AppId, Deployment, DeploymentId, Hash, Millis, Slug};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct App {
    pub id: AppId,
    pub slug: Slug,
    /// The app's link on this server, whether or not anything is live.
    pub url: String,
    /// Grows with every change, so that a late report can't replace a newer one.
    pub revision: i64,
    pub live: Option<Deployment>,
    /// The deployment that holds the claim.
    pub running: Option<Deployment>,
    /// The deployment that last changed what is live. After an unpublish, that one.
    pub last_change: Option<DeploymentId>,
    pub variables: Vec<Variable>,
}

/// A variable's name and settings. Its value can't be read back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
pub struct Variable {
    pub name: String,
    /// Whether previews get it too.
    pub previews: bool,
    pub changed_at: Millis,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NameRequest {
    pub slug: Slug,
}

/// Variables to set and to remove, all in one change. It has no `Debug`: it holds secrets.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct VariablesRequest {
    /// Makes the app, if it does not exist yet.
    pub slug: Option<Slug>,
    pub set: BTreeMap<String, String>,
    /// Whether previews get the variables in `set`.
    pub previews: bool,
    pub unset: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Hashes {
    pub hashes: Vec<Hash>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub status: String,
    pub version: String,
}

/// Whether programs can be given a variable of this name.
pub fn is_variable_name(name: &str) -> bool {
    name.len() <= 256
        && name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
