//! Requests about a project's app that are not presses. They need the server now, and never queue.

use std::path::Path;

use reqwest::Method;
use shiponce_protocol::{
    App, AppId, CancelRequest, Code, Deployment, DeploymentId, History, NameRequest, Problem,
    ProjectId, Result, RuntimeLog, Slug, VariablesRequest,
};

use crate::{
    Workspace,
    home::cannot,
    now,
    press::{Hold, Stage},
    remote::{Answer, Failure, Remote},
};

impl Workspace {
    /// Reads the app and its history from the server.
    pub async fn refresh(&self, id: ProjectId) -> Result<()> {
        let (project, server) = self.placed(id)?;
        if project.server.is_none() && self.mirror.read(|db| db.open_presses_of(id))?.is_empty() {
            return Ok(());
        }
        Ok(self.fetch_history(&self.reach(&server).await?, project.app).await?)
    }

    pub(crate) async fn fetch_history(&self, remote: &Remote, app: AppId) -> Answer<()> {
        let (server, asked_at) = (&remote.server, now());
        match remote.json::<History>(remote.get(&format!("apps/{app}/deployments"))).await {
            Ok(history) => {
                Ok(self.mirror.write(|db| db.save_history(server, &history, asked_at))?)
            }
            Err(Failure::Refused(problem)) if problem.code == Code::NotFound => {
                Ok(self.mirror.write(|db| db.forget_app(server, app))?)
            }
            Err(failure) => Err(failure),
        }
    }

    /// Offline, the mirror stays as it is, and its view of the server says why.
    pub async fn refresh_if_reachable(&self, id: ProjectId) -> Result<()> {
        match self.refresh(id).await {
            Err(problem) if problem.code == Code::Unreachable => Ok(()),
            refreshed => refreshed,
        }
    }

    /// Cancels the running build, whoever started it.
    pub async fn cancel(&self, id: ProjectId) -> Result<Deployment> {
        let known = self.project(id)?.latest.filter(|latest| latest.ended_at.is_none());
        let running = match known.filter(|_| self.actor.via == shiponce_protocol::Via::Window) {
            Some(shown) => Some(shown),
            None => {
                self.refresh(id).await?;
                self.project(id)?.latest.filter(|latest| latest.ended_at.is_none())
            }
        };
        let running = running.ok_or_else(|| {
            let hint = "To take back what is live, roll back. To drop a waiting press, discard it";
            Problem::new(Code::TooLate, "No build is running", hint)
        })?;
        self.check_agent(id, running.target)?;
        let remote = self.reach(&self.placed(id)?.1).await?;
        let request = remote.post(&format!("deployments/{}/cancel", running.id));
        let canceled =
            remote.json(request.json(&CancelRequest { actor: self.actor.clone() })).await?;
        self.refresh_if_reachable(id).await?;
        Ok(canceled)
    }

    /// Before the first publish this only changes the wish. A press that waits for a name goes on.
    pub async fn rename(&self, id: ProjectId, slug: Slug) -> Result<()> {
        if self.project(id)?.has_app {
            self.change_app(id, Method::PUT, "", &NameRequest { slug: slug.clone() }).await?;
        }
        self.mirror.write_durably(|db| {
            for press in db.open_presses_of(id)? {
                db.change_press(press.id, |press| press.slug = slug.clone())?;
            }
            db.change_project(id, |project| (project.slug, project.slug_is_chosen) = (slug, true))
        })?;
        self.resume(|press| {
            press.project == id
                && matches!(press.state.stage, Stage::Held { hold: Hold::SlugTaken { .. } })
        })
    }

    pub async fn set_variables(&self, id: ProjectId, request: VariablesRequest) -> Result<()> {
        let slug = Some(self.project(id)?.slug);
        self.change_app(id, Method::PATCH, "/variables", &VariablesRequest { slug, ..request })
            .await
    }

    /// Returns the names that were set.
    pub async fn import_variables(
        &self,
        id: ProjectId,
        file: &Path,
        previews: bool,
    ) -> Result<Vec<String>> {
        let bytes = tokio::fs::read(file).await.map_err(|error| cannot("read", file, &error))?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let set = shiponce_content::parse_env(&bytes, &name)?;
        let names = set.keys().cloned().collect();
        self.set_variables(id, VariablesRequest { set, previews, ..Default::default() }).await?;
        Ok(names)
    }

    pub async fn runtime_log(&self, id: ProjectId, after: Option<&str>) -> Result<RuntimeLog> {
        let (project, server) = self.placed(id)?;
        let remote = self.reach(&server).await?;
        let request = remote.get(&format!("apps/{}/runtime-log", project.app));
        Ok(remote.json(request.query(&[("after", after)])).await?)
    }

    /// Finds a deployment by its number, its ID or the start of its ID.
    pub async fn find_deployment(&self, id: ProjectId, name: &str) -> Result<Deployment> {
        self.refresh_if_reachable(id).await?;
        let name = name.trim().trim_start_matches('#').to_lowercase();
        let mut history = self.history(id)?;
        history.retain(|it| {
            it.number.to_string() == name
                || (name.len() >= 8 && it.id.to_string().starts_with(&name))
        });
        history.pop().filter(|_| history.is_empty()).ok_or_else(|| {
            let message = format!("This project has no deployment {name:?}");
            Problem::new(Code::NotFound, message, "Choose a number from its history")
        })
    }

    /// The projects that a deployment in the mirror belongs to.
    pub fn projects_of_deployment(&self, deployment: DeploymentId) -> Result<Vec<ProjectId>> {
        self.mirror.read(|db| match db.deployment(deployment)? {
            Some(found) => Ok(db.projects_of(found.app_id)?.iter().map(|it| it.id).collect()),
            None => Ok(Vec::new()),
        })
    }

    async fn change_app(
        &self,
        id: ProjectId,
        method: Method,
        path: &str,
        body: &impl serde::Serialize,
    ) -> Result<()> {
        let (project, server) = self.placed(id)?;
        let (remote, asked_at) = (self.reach(&server).await?, now());
        let request = remote.request(method, &format!("apps/{}{path}", project.app));
        let app: App = remote.json(request.json(body)).await?;
        self.mirror.write(|db| db.save_app(&server, &app, asked_at).map(drop))
    }
}
