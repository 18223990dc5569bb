//! Commands about an app's custom domains. They need the server now.

use shiponce_protocol::{Domain, ProjectId, Result};

use super::Caller;

pub async fn domains(caller: Caller, project: ProjectId) -> Result<Vec<Domain>> {
    caller.desk.workspace.domains(project).await
}

pub async fn add_domain(caller: Caller, project: ProjectId, name: String) -> Result<()> {
    caller.desk.workspace.add_domain(project, &name).await.map(drop)
}

pub async fn remove_domain(caller: Caller, project: ProjectId, name: String) -> Result<()> {
    caller.desk.workspace.remove_domain(project, &name).await.map(drop)
}
