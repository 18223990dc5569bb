//! How a server marks what is its own on an engine. It touches nothing without its mark.
//!
//! Images carry the mark in their name, not as a label: a container inherits its image's labels,
//! and one that somebody runs by hand is not ours.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shiponce_content::Kind;
use shiponce_protocol::{AppId, DeploymentId};

pub const OWNER: &str = "shiponce.server";
pub const APP: &str = "shiponce.app";
pub const DEPLOYMENT: &str = "shiponce.deployment";
pub const PATH: &str = "shiponce.path";
/// On a container that mounts the app's named volumes.
pub const HAS_VOLUMES: &str = "shiponce.volumes";
/// The names of the variables that a container was given, whose values its log must not show.
pub const VARIABLES: &str = "shiponce.variables";

/// How the name of every server's every image begins.
pub const IMAGES: &str = "localhost/shiponce-";

/// One server, with all its replicas.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owner(pub String);

impl Owner {
    pub fn image(&self, app: AppId, deployment: DeploymentId) -> String {
        format!("{IMAGES}{}/{app}:{deployment}", self.0)
    }

    /// The deployment that made an image, if the image is ours.
    pub fn maker_of(&self, image: &str) -> Option<DeploymentId> {
        let rest = image.strip_prefix(IMAGES)?.strip_prefix(&self.0)?.strip_prefix('/')?;
        rest.split_once(':')?.1.parse().ok()
    }

    pub fn container(&self, deployment: DeploymentId) -> String {
        format!("shiponce-{}-{deployment}", self.0)
    }

    /// A volume belongs to a path, so it survives any change to the list of them.
    pub fn volume(&self, app: AppId, path: &str) -> String {
        format!(
            "shiponce-{}-{app}-{}",
            self.0,
            &Kind::Chunk.hash(path.as_bytes()).to_string()[..12]
        )
    }

    pub fn labels(&self, app: AppId, more: (&str, String)) -> HashMap<String, String> {
        let labels = [(OWNER, self.0.clone()), (APP, app.to_string()), more];
        labels.map(|(name, value)| (name.to_owned(), value)).into()
    }

    pub fn filter(&self, app: Option<AppId>) -> Option<HashMap<String, Vec<String>>> {
        let labels = [format!("{OWNER}={}", self.0)]
            .into_iter()
            .chain(app.map(|app| format!("{APP}={app}")));
        Some([("label".to_owned(), labels.collect())].into())
    }
}
