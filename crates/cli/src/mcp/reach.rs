//! The folders that an agent may act on.

use std::path::{Path, PathBuf};

use shiponce_protocol::{Code, DeploymentId, Problem, ProjectId, Result};

use super::Agent;

pub struct Reach(Vec<PathBuf>);

impl Reach {
    pub fn new(mut folders: Vec<PathBuf>) -> Result<Self> {
        if folders.is_empty() {
            folders.push(".".into());
        }
        folders.iter().map(|folder| real(folder)).collect::<Result<_>>().map(Self)
    }

    /// Links and `..` are resolved first. A relative path starts at the first folder.
    pub fn folder(&self, path: Option<&str>) -> Result<PathBuf> {
        let folder = real(&self.0[0].join(path.unwrap_or_default()))?;
        if self.0.iter().any(|root| folder.starts_with(root)) {
            return Ok(folder);
        }
        let roots: Vec<_> = self.0.iter().map(|root| root.display().to_string()).collect();
        Err(Problem::new(
            Code::Forbidden,
            format!(
                "That folder is outside those that this agent may act on: {}",
                roots.join(", ")
            ),
            "Ask the person to name it in the arguments of `shiponce mcp`",
        ))
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    folder.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        let message = format!("There is no folder at {}", folder.display());
        Problem::new(Code::FolderMissing, message, "Give the path of the project's folder")
    })
}

impl Agent {
    pub(super) fn project_at(&self, path: Option<&str>) -> Result<ProjectId> {
        let project =
            self.workspace.project_holding(&self.reach.folder(path)?)?.ok_or_else(|| {
                Problem::new(
                    Code::NotFound,
                    "That folder has not been published",
                    "Call `publish` with it",
                )
            })?;
        self.allowed(project)
    }

    pub(super) fn project_with(&self, deployment: DeploymentId) -> Result<ProjectId> {
        let projects = self.workspace.projects_of_deployment(deployment)?;
        projects.into_iter().find_map(|project| self.allowed(project).ok()).ok_or_else(|| {
            let message = format!("No project of this agent has a deployment {deployment}");
            Problem::new(Code::NotFound, message, "Call `list_deployments` for the IDs")
        })
    }

    pub(super) fn allowed(&self, project: ProjectId) -> Result<ProjectId> {
        self.reach.folder(Some(&self.workspace.project(project)?.folder)).map(|_| project)
    }
}
