//! Commands that read a project's history, and lists of changed files.

use serde::Serialize;
use shiponce_protocol::{Deployment, DeploymentId, ProjectId, Result};
use shiponce_workspace::Change;
use ts_rs::TS;

use super::Caller;
use crate::feed::Sample;

#[derive(Serialize, TS)]
pub struct HistoryEntry {
    #[serde(flatten)]
    deployment: Deployment,
    restorable: bool,
}

pub async fn history(caller: Caller, project: ProjectId) -> Result<Vec<HistoryEntry>> {
    let entry = |deployment: Deployment| HistoryEntry {
        restorable: deployment.can_be_restored(),
        deployment,
    };
    Ok(caller.desk.workspace.history(project)?.into_iter().map(entry).collect())
}

/// What a deployment changed or, with none, what the next press would.
pub async fn list_changes(
    caller: Caller,
    project: ProjectId,
    deployment: Option<DeploymentId>,
    filter: String,
    limit: usize,
) -> Result<Sample<Change>> {
    let changes = match deployment {
        Some(deployment) => {
            caller.desk.workspace.deployment_changes(project, deployment).await?.into()
        }
        None => caller.desk.surveys.pending_changes(project),
    };
    let filter = filter.trim().to_lowercase();
    let matching = changes
        .iter()
        .filter(|change| filter.is_empty() || change.path.to_lowercase().contains(&filter));
    Ok(Sample::of(matching.cloned(), limit))
}
