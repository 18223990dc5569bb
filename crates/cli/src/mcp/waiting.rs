//! Waiting for a press on an agent's behalf, and never for longer than its client will.

use std::time::Duration;

use rmcp::{RoleServer, model::ProgressNotificationParam, service::RequestContext};
use shiponce_protocol::{Code, DeploymentId, PressId, Problem, Result};
use shiponce_workspace::{
    News, Pressed, Role,
    view::{Report, Verdict},
};
use tokio::time::{Instant, interval_at, timeout, timeout_at};

use super::{Agent, replies::Progress};

/// A plain site is live within this, which saves the agent a call.
pub const PROMPTLY: Duration = Duration::from_secs(2);
const FIRST_PROGRESS: Duration = Duration::from_millis(250);
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

impl Agent {
    /// With `tell_of_others`, it returns as soon as it meets another press's build.
    pub(super) async fn watch(
        &self,
        pressed: Pressed,
        patience: Duration,
        tell_of_others: bool,
    ) -> Result<Progress> {
        let deadline = Instant::now() + patience;
        let (mut tracker, mut met) = (self.workspace.track(pressed.clone()).without_lines(), None);
        while let Ok(news) = timeout_at(deadline, tracker.next()).await {
            match news? {
                News::Ended(report) => return Progress::of(&self.workspace, report),
                News::Watching(deployment, role) => {
                    self.told.lock().insert(deployment.id, pressed.clone());
                    met = (role != Role::Started).then_some((deployment, role));
                    if tell_of_others && met.is_some() {
                        break;
                    }
                }
                _ => {}
            }
        }
        let progress = Progress::of(&self.workspace, tracker.report_so_far()?)?;
        Ok(match met {
            Some((running, role)) if !progress.done => progress.behind(&running, role),
            _ => progress,
        })
    }

    pub(super) async fn begin(&self, mut pressed: Pressed) -> Result<Progress> {
        let remarks = std::mem::take(&mut pressed.remarks);
        self.presses.lock().push(pressed.clone());
        Ok(Progress { remarks, ..self.watch(pressed, PROMPTLY, true).await? })
    }

    pub(super) async fn wait(
        &self,
        (press, deployment): (Option<PressId>, Option<DeploymentId>),
        patience: Duration,
        context: &RequestContext<RoleServer>,
    ) -> Result<Progress> {
        let project = match (press, deployment) {
            (Some(press), _) => self.allowed(self.workspace.project_of_press(press)?)?,
            (None, Some(deployment)) => self.project_with(deployment)?,
            (None, None) => {
                let hint = "Pass the press_id or the deployment_id that publish returned";
                return Err(Problem::new(
                    Code::InvalidRequest,
                    "There is nothing to wait for",
                    hint,
                ));
            }
        };
        let pressed = match press {
            Some(id) => {
                let own = self.presses.lock();
                Some(own.iter().find(|own| own.id == id).cloned().unwrap_or(id.into()))
            }
            None => {
                let told = self.told.lock();
                deployment.and_then(|id| told.get(&id).cloned())
            }
        };
        let waiting = async {
            match (pressed, deployment) {
                (Some(pressed), _) => self.watch(pressed, patience, false).await,
                (None, id) => {
                    let id = id.ok_or_else(|| Problem::internal("nothing is named"))?;
                    let ended =
                        timeout(patience, self.workspace.await_deployment(project, id)).await;
                    Progress::of(&self.workspace, ended.unwrap_or_else(|_| Ok(still_running(id)))?)
                }
            }
        };
        let telling = async {
            let began = Instant::now();
            let mut pace = interval_at(began + FIRST_PROGRESS, PROGRESS_EVERY);
            while let Some(token) = context.meta.get_progress_token() {
                pace.tick().await;
                let view = self.workspace.project(project)?;
                let steps = view.latest.map(|it| self.workspace.log_summary(it.id)).transpose()?;
                let step = steps.and_then(|mut summary| summary.steps.pop());
                let message = step.map_or(view.headline.clone(), |step| {
                    format!("{}: {}", view.headline, step.name)
                });
                let progress = ProgressNotificationParam::new(token, began.elapsed().as_secs_f64());
                let _ = context.peer.notify_progress(progress.with_message(message)).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            progress = waiting => progress,
            failed = telling => failed,
            // The client has withdrawn the call, and reads no reply. The press goes on.
            () = context.ct.cancelled() => Err(Problem::internal("the call was withdrawn")),
        }
    }
}

fn still_running(id: DeploymentId) -> Report {
    Report {
        outcome: Verdict::Started,
        press_id: None,
        deployment_id: Some(id),
        snapshot: None,
        url: None,
        error: None,
        suggestion: None,
    }
}
