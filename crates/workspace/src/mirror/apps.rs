//! What each server last said about the projects' apps and their deployments.

use rusqlite::params;
use shiponce_protocol::{App, AppId, Deployment, DeploymentId, History, Millis, Result, Status};

use super::{Db, json};
use crate::{now, server::Server};

impl Db<'_> {
    pub fn app(&self, server: &Server, id: AppId) -> Result<Option<App>> {
        let sql = "SELECT data FROM apps WHERE server = ?1 AND id = ?2";
        self.one(sql, [server.key(), &id.to_string()])
    }

    pub fn synced_at(&self, server: &Server, id: AppId) -> Result<Option<Millis>> {
        let sql = "SELECT synced_at FROM apps WHERE server = ?1 AND id = ?2";
        Ok(self.rows(sql, [server.key(), &id.to_string()], |row| row.get(0))?.pop())
    }

    pub fn lacks_history(&self, server: &Server, id: AppId) -> Result<bool> {
        let sql =
            "SELECT 1 FROM apps WHERE server = ?1 AND id = ?2 AND history_revision = revision";
        Ok(self.rows(sql, [server.key(), &id.to_string()], |_| Ok(()))?.is_empty())
    }

    /// Newest first.
    pub fn deployments(&self, server: &Server, app: AppId, limit: u32) -> Result<Vec<Deployment>> {
        self.all(
            "SELECT data FROM deployments WHERE app = ?1 AND server = ?2
             ORDER BY number DESC, rowid DESC LIMIT ?3",
            params![app.to_string(), server.key(), limit],
        )
    }

    pub fn deployment(&self, id: DeploymentId) -> Result<Option<Deployment>> {
        self.one("SELECT data FROM deployments WHERE id = ?1", [id.to_string()])
    }

    /// Says whether the report was taken. An older one is not, unless it was asked for after the
    /// last was saved: then the server itself has gone back, as after a restore.
    pub fn save_app(&self, server: &Server, app: &App, asked_at: Millis) -> Result<bool> {
        let before = self.app(server, app.id)?;
        let taken = self.execute(
            "INSERT INTO apps VALUES (?1, ?2, ?3, NULL, ?4, ?5)
             ON CONFLICT DO UPDATE SET revision = ?3, synced_at = ?4, data = ?5
             WHERE revision <= ?3 OR (synced_at < ?6 AND ?6 <= ?4)",
            params![server.key(), app.id.to_string(), app.revision, now(), json(app), asked_at],
        )?;
        if taken == 0 {
            return Ok(false);
        }
        if let Some(was_live) = before.and_then(|before| before.live) {
            self.save_deployment(
                server,
                &Deployment { status: Status::Ready, url: None, ..was_live },
            )?;
        }
        for deployment in app.live.iter().chain(&app.running) {
            self.save_deployment(server, deployment)?;
        }
        for mut project in self.projects_of(app.id)? {
            if project.server.is_none() || project.is_tentative {
                project.server.get_or_insert_with(|| server.clone());
                project.is_tentative = false;
                self.save_project(&project)?;
            }
        }
        Ok(true)
    }

    pub fn save_deployment(&self, server: &Server, deployment: &Deployment) -> Result<()> {
        let (id, app) = (deployment.id.to_string(), deployment.app_id.to_string());
        self.execute(
            "INSERT INTO deployments VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET data = ?5",
            params![id, server.key(), app, deployment.number as i64, json(deployment)],
        )
        .map(drop)
    }

    pub fn save_history(&self, server: &Server, history: &History, asked_at: Millis) -> Result<()> {
        if self.save_app(server, &history.app, asked_at)? {
            self.keep_only(server, history.app.id, &history.deployments)?;
            for deployment in &history.deployments {
                self.save_deployment(server, deployment)?;
            }
            let sql = "UPDATE apps SET history_revision = revision WHERE server = ?1 AND id = ?2";
            self.execute(sql, [server.key(), &history.app.id.to_string()])?;
        }
        Ok(())
    }

    /// For an app that its server does not have.
    pub fn forget_app(&self, server: &Server, app: AppId) -> Result<()> {
        self.keep_only(server, app, &[])?;
        let sql = "DELETE FROM apps WHERE server = ?1 AND id = ?2";
        self.execute(sql, [server.key(), &app.to_string()]).map(drop)
    }

    /// Records that all which is known of this server's apps was still true just now.
    pub fn confirm_apps(&self, server: &Server) -> Result<()> {
        let sql = "UPDATE apps SET synced_at = ?2 WHERE server = ?1";
        self.execute(sql, params![server.key(), now()]).map(drop)
    }

    /// Removes the app's other deployments, with their logs.
    pub fn keep_only(&self, server: &Server, app: AppId, kept: &[Deployment]) -> Result<()> {
        for known in self.deployments(server, app, u32::MAX)? {
            if kept.iter().all(|kept| kept.id != known.id) {
                self.execute("DELETE FROM deployments WHERE id = ?1", [known.id.to_string()])?;
                self.remove_log(known.id)?;
            }
        }
        Ok(())
    }
}
