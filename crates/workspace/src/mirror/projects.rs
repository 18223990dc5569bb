//! Projects: each folder, with its app and its settings.

use std::path::{Path, PathBuf};

use rusqlite::params;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{AppId, Code, Problem, ProjectId, Result, Slug};

use super::{Db, json};
use crate::{identity::Fingerprint, press::Outcome, server::Server, view::Settings};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Project {
    pub id: ProjectId,
    /// Canonical, and valid Unicode.
    pub folder: PathBuf,
    pub app: AppId,
    /// The link name to ask for, if the server has no app yet.
    pub slug: Slug,
    pub slug_is_chosen: bool,
    /// Fixed once it is chosen on purpose, or has the app. Until then, the default applies.
    pub server: Option<Server>,
    pub settings: Settings,
    pub fingerprint: Option<Fingerprint>,
    pub remark: Option<Remark>,
    pub removed: bool,
    /// A command named the folder, and nothing has come of it. A mistaken `publish` in a parent
    /// folder must not make that the project of all below it.
    pub is_tentative: bool,
}

/// How the last press ended, when it left no deployment to show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    pub outcome: Outcome,
    /// It is news until the app changes from this revision.
    pub revision: Option<i64>,
}

impl Project {
    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or(self.folder.as_os_str()).to_string_lossy().into_owned()
    }
}

impl Db<'_> {
    pub fn projects(&self) -> Result<Vec<Project>> {
        self.all("SELECT data FROM projects WHERE NOT removed", [])
    }

    pub fn project(&self, id: ProjectId) -> Result<Project> {
        let sql = "SELECT data FROM projects WHERE id = ?1 AND NOT removed";
        self.one(sql, [id.to_string()])?.ok_or_else(|| {
            let message = "This project is no longer in the workspace";
            Problem::new(Code::NotFound, message, "Add its folder again")
        })
    }

    /// Also finds one that was removed.
    pub fn project_at(&self, folder: &Path) -> Result<Option<Project>> {
        self.one("SELECT data FROM projects WHERE folder = ?1", [folder.to_string_lossy()])
    }

    pub fn projects_of(&self, app: AppId) -> Result<Vec<Project>> {
        self.all("SELECT data FROM projects WHERE app = ?1 AND NOT removed", [app.to_string()])
    }

    /// Takes the folder from any other project that has it.
    pub fn save_project(&self, project: &Project) -> Result<()> {
        let (id, app) = (project.id.to_string(), project.app.to_string());
        self.execute(
            "REPLACE INTO projects VALUES (?1, ?2, ?3, ?4, ?5)",
            params![id, project.folder.to_string_lossy(), app, project.removed, json(project)],
        )
        .map(drop)
    }

    pub fn change_project(&self, id: ProjectId, change: impl FnOnce(&mut Project)) -> Result<()> {
        let mut project = self.project(id)?;
        change(&mut project);
        self.save_project(&project)
    }

    pub fn remark(&self, mut project: Project, server: &Server, outcome: Outcome) -> Result<()> {
        let revision = self.app(server, project.app)?.map(|app| app.revision);
        project.remark = Some(Remark { outcome, revision });
        self.save_project(&project)
    }
}
