//! The tools, with their arguments and annotations.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use rmcp::{
    Json, RoleServer, ServerHandler,
    handler::server::{router::tool::ToolRouter, wrapper::Parameters},
    service::RequestContext,
    tool, tool_handler, tool_router,
};
use schemars::{
    JsonSchema, Schema,
    transform::{RestrictFormats, Transform},
};
use serde::Deserialize;
use shiponce_protocol::{Code, DeploymentId, PressId, Problem, ProjectId, Result, Target};
use shiponce_workspace::{
    PressOptions,
    view::{ProjectView, Report},
};

use super::{
    Agent,
    replies::{Deployments, LogPage, Progress, Status, Stopped},
};

/// Clients usually give up after 60 s.
const LONGEST_WAIT_S: u64 = 45;
const REFRESH_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InFolder {
    /// The project's folder: absolute, or relative to this server's first folder, the default.
    path: Option<String>,
}

// A misspelt `preview` must not publish to the live link.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Publish {
    /// The project's folder: absolute, or relative to this server's first folder, the default.
    path: Option<String>,
    /// Publish at an unguessable link, and leave what is live alone.
    #[serde(default)]
    preview: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wait {
    press_id: Option<PressId>,
    deployment_id: Option<DeploymentId>,
    /// Return after this many seconds at most. The default, and the most, is 45.
    timeout_seconds: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReadLog {
    /// The project's folder. It is not needed with a deployment_id.
    path: Option<String>,
    /// The default is the project's newest.
    deployment_id: Option<DeploymentId>,
    /// Skip this many lines.
    #[serde(default)]
    after: u64,
    /// The most lines to return. The default is 200.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rollback {
    /// The project's folder. It is not needed with a deployment_id.
    path: Option<String>,
    /// The default is the one before what is live.
    deployment_id: Option<DeploymentId>,
}

fn plain<T>(reply: Result<T>) -> Result<Json<T>, String> {
    reply.map(Json).map_err(|Problem { message, hint, .. }| format!("{message}. {hint}."))
}

#[tool_router]
impl Agent {
    /// Publishes a folder, and returns promptly. If a publish is already running, the outcome is
    /// `publish_in_progress`: that is not an error, so call wait_for_publish and do not retry.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, idempotent_hint = true))]
    async fn publish(
        &self,
        Parameters(Publish { path, preview }): Parameters<Publish>,
    ) -> Result<Json<Progress>, Json<Progress>> {
        let target = if preview { Target::Preview } else { Target::Live };
        let pressing = async {
            let project = self.workspace.add_project(&self.reach.folder(path.as_deref())?)?;
            self.workspace.act_on(project)?;
            self.begin(
                self.workspace
                    .press(project, PressOptions { target, ..Default::default() })
                    .await?,
            )
            .await
        };
        self.judged(pressing.await)
    }

    /// Waits for a publish to end, and for your own changes if they are next. It returns within
    /// 45 seconds: while `done` is false and the outcome is not `queued`, call it again.
    #[tool(annotations(read_only_hint = true))]
    async fn wait_for_publish(
        &self,
        Parameters(wait): Parameters<Wait>,
        context: RequestContext<RoleServer>,
    ) -> Result<Json<Progress>, Json<Progress>> {
        let patience =
            Duration::from_secs(wait.timeout_seconds.unwrap_or(u64::MAX).min(LONGEST_WAIT_S));
        self.judged(self.wait((wait.press_id, wait.deployment_id), patience, &context).await)
    }

    /// Says what is live, running or queued.
    #[tool(annotations(read_only_hint = true))]
    async fn publish_status(
        &self,
        Parameters(InFolder { path }): Parameters<InFolder>,
    ) -> Result<Json<Status>, String> {
        plain(self.current(path).await.and_then(|view| {
            let ProjectView { id, headline: state, detail, url, live, latest, server, .. } = view;
            let press_id = self.workspace.open_press(id)?;
            Ok(Status { state, detail, url, live, latest, press_id, offline: server.trouble })
        }))
    }

    /// Reads one page of a build's log. Secrets are masked.
    #[tool(annotations(read_only_hint = true))]
    async fn read_log(
        &self,
        Parameters(asked): Parameters<ReadLog>,
    ) -> Result<Json<LogPage>, String> {
        let reading = async {
            let (project, id) = match asked.deployment_id {
                Some(id) => (self.project_with(id)?, id),
                None => {
                    let view = self.current(asked.path).await?;
                    let none = || {
                        Problem::new(Code::NotFound, "There is no deployment yet", "Call `publish`")
                    };
                    (view.id, view.latest.ok_or_else(none)?.id)
                }
            };
            self.workspace.catch_up_log(project, id).await?;
            LogPage::read(
                &self.workspace,
                id,
                asked.after,
                asked.limit.unwrap_or(200).clamp(1, 2000),
            )
        };
        plain(reading.await)
    }

    /// Lists the deployments that are kept.
    #[tool(annotations(read_only_hint = true))]
    async fn list_deployments(
        &self,
        Parameters(InFolder { path }): Parameters<InFolder>,
    ) -> Result<Json<Deployments>, String> {
        let history = self.current(path).await.and_then(|view| self.workspace.history(view.id));
        plain(history.map(|deployments| Deployments { deployments }))
    }

    /// Drops your press if it is waiting. Otherwise it stops the running build, for everyone who follows it.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, idempotent_hint = false))]
    async fn cancel_publish(
        &self,
        Parameters(InFolder { path }): Parameters<InFolder>,
    ) -> Result<Json<Stopped>, String> {
        plain(async { self.stop(self.project_at(path.as_deref())?).await }.await)
    }

    /// Makes an earlier deployment live again. If a build is running, it acts after that one.
    #[tool(annotations(read_only_hint = false, destructive_hint = true, idempotent_hint = false))]
    async fn rollback(
        &self,
        Parameters(Rollback { path, deployment_id }): Parameters<Rollback>,
    ) -> Result<Json<Progress>, Json<Progress>> {
        let pressing = async {
            let project = match (path, deployment_id) {
                (None, Some(id)) => self.project_with(id)?,
                (path, _) => self.project_at(path.as_deref())?,
            };
            self.begin(self.workspace.rollback(project, deployment_id).await?.into()).await
        };
        self.judged(pressing.await)
    }
}

/// The tools, less the formats that name Rust's integers, of which clients' validators warn.
static TOOLS: LazyLock<ToolRouter<Agent>> = LazyLock::new(|| {
    let mut router = Agent::tool_router();
    for tool in router.map.values_mut().map(|route| &mut route.attr) {
        for object in std::iter::once(&mut tool.input_schema).chain(&mut tool.output_schema) {
            let mut schema = Schema::from((**object).clone());
            RestrictFormats::default().transform(&mut schema);
            *object = Arc::new(std::mem::take(schema.ensure_object()));
        }
    }
    router
});

#[tool_handler(
    router = TOOLS,
    name = "shiponce",
    instructions = "Publishes folders as sites and apps. Only one build of an app runs at a time. \
        `publish_in_progress` and `queued` are not failures: follow each reply's `instruction`."
)]
impl ServerHandler for Agent {}

impl Agent {
    /// Only a real failure is an error.
    #[expect(clippy::result_large_err, reason = "both sides are the reply")]
    fn judged(&self, progress: Result<Progress>) -> Result<Json<Progress>, Json<Progress>> {
        let progress =
            progress.unwrap_or_else(|problem| Progress::without_log(Report::refusal(problem)));
        if progress.is_failure() { Err(Json(progress)) } else { Ok(Json(progress)) }
    }

    async fn current(&self, path: Option<String>) -> Result<ProjectView> {
        let project = self.project_at(path.as_deref())?;
        // The view says so if the server could not be asked.
        let _ = tokio::time::timeout(REFRESH_PATIENCE, self.workspace.refresh(project)).await;
        self.workspace.project(project)
    }

    async fn stop(&self, project: ProjectId) -> Result<Stopped> {
        let waiting = self.workspace.project(project)?.waiting;
        let own = self.presses.lock().clone();
        if let Some(press) =
            waiting.iter().find(|press| own.iter().any(|own| own.id == press.id && !own.joined))
        {
            self.workspace.discard_and_confirm(press.id).await?;
            return Ok(Stopped { deployment_id: None, discarded_press_id: Some(press.id) });
        }
        Ok(Stopped {
            deployment_id: Some(self.workspace.cancel(project).await?.id),
            discarded_press_id: None,
        })
    }
}
