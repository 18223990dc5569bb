//! Following a deployment: its log goes into the mirror, each line once, and then its end.

use std::{collections::HashMap, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, Shared, WeakShared},
};
use parking_lot::Mutex;
use shiponce_protocol::{
    Code, DeploymentId, LOG_END_EVENT, LogEnd, LogLine, Problem, ProjectId, Result,
};
use tracing::Instrument;

use crate::{
    Workspace, now,
    remote::{Answer, Failure},
    server::Server,
    view::{LogSummary, Report},
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const CATCH_UP: Duration = Duration::from_millis(600);

type Following = BoxFuture<'static, Result<LogEnd>>;

/// One stream for each deployment, for as long as anything in this process waits for it.
#[derive(Default)]
pub struct Follows(Mutex<HashMap<DeploymentId, WeakShared<Following>>>);

impl Workspace {
    /// A broken stream is resumed for ever. It fails only if the server refuses to tell.
    pub(crate) fn follow(&self, server: &Server, deployment: DeploymentId) -> Shared<Following> {
        let mut follows = self.follows.0.lock();
        follows.retain(|_, following| following.upgrade().is_some_and(|it| it.peek().is_none()));
        if let Some(following) = follows.get(&deployment).and_then(WeakShared::upgrade) {
            return following;
        }
        let (workspace, server) = (self.clone(), server.clone());
        let following = async move {
            let mut pause = FIRST_PAUSE;
            loop {
                match workspace.read_log(&server, deployment).await {
                    Ok(Some(end)) => return Ok(end),
                    Ok(None) => pause = FIRST_PAUSE,
                    Err(Failure::Offline { retry_after, .. }) => {
                        pause = (pause * 2)
                            .min(LONGEST_PAUSE)
                            .max(retry_after.unwrap_or_default().min(LONGEST_PAUSE * 30));
                    }
                    Err(refusal) => return Err(refusal.into()),
                }
                tokio::time::sleep(pause.mul_f32(1.0 + fastrand::f32() / 2.0)).await;
            }
        };
        let following =
            following.instrument(tracing::info_span!("follow", %deployment)).boxed().shared();
        follows.extend(following.downgrade().map(|weak| (deployment, weak)));
        following
    }

    /// Gives nothing if the stream breaks.
    async fn read_log(&self, server: &Server, deployment: DeploymentId) -> Answer<Option<LogEnd>> {
        let remote = self.reach(server).await?;
        let (after, asked_at) = (self.log_summary(deployment)?.lines, now());
        let request = remote.get(&format!("deployments/{deployment}/log"));
        let mut batches = remote.events(request.header("last-event-id", after)).await?;
        while let Some(batch) = batches.next().await {
            let server = server.clone();
            let end = self.blocking(move |workspace| {
                let (mut lines, mut end) = (Vec::<LogLine>::new(), None::<LogEnd>);
                for event in &batch {
                    let Some(data) = &event.data else { continue };
                    match event.event.as_deref() {
                        None => lines.push(serde_json::from_str(data).map_err(unreadable)?),
                        Some(LOG_END_EVENT) => {
                            end = Some(serde_json::from_str(data).map_err(unreadable)?)
                        }
                        Some(_) => {}
                    }
                }
                workspace.mirror.write(|db| {
                    db.append_log(deployment, &lines, end.is_some())?;
                    if let Some(LogEnd { deployment, app }) = &end {
                        let is_newest = db.save_app(&server, app, asked_at)?;
                        if is_newest || app.live.as_ref() != Some(deployment) {
                            db.save_deployment(&server, deployment)?;
                        }
                    }
                    Ok(end)
                })
            });
            if let Some(end) = end.await? {
                return Ok(Some(end));
            }
        }
        Ok(None)
    }

    /// Brings a deployment's log into the mirror, in the background.
    pub fn fetch_log(&self, project: ProjectId, deployment: DeploymentId) {
        if let Ok((_, server)) = self.placed(project) {
            self.spawn(self.follow(&server, deployment).map(drop));
        }
    }

    /// Waits for a deployment that no press of this workspace asked for.
    pub async fn await_deployment(&self, project: ProjectId, id: DeploymentId) -> Result<Report> {
        let end = self.follow(&self.placed(project)?.1, id).await?;
        Ok(Report::of_deployment(&end))
    }

    /// Brings the whole log into the mirror or, of a running build, what it has printed so far.
    pub async fn catch_up_log(&self, project: ProjectId, deployment: DeploymentId) -> Result<()> {
        if self.log_summary(deployment)?.complete {
            return Ok(());
        }
        let server = self.placed(project)?.1;
        let is_running = self
            .project(project)?
            .latest
            .is_some_and(|it| it.id == deployment && it.ended_at.is_none());
        let reading = self.read_log(&server, deployment);
        let read = match is_running {
            true => tokio::time::timeout(CATCH_UP, reading).await.unwrap_or(Ok(None)),
            false => reading.await,
        };
        match read {
            Ok(_) | Err(Failure::Offline { .. }) => Ok(()),
            Err(refusal) => Err(refusal.into()),
        }
    }

    pub fn log_summary(&self, deployment: DeploymentId) -> Result<LogSummary> {
        self.mirror.read(|db| db.log_summary(deployment))
    }

    /// Up to `limit` of the mirror's lines that follow line `after`; fewer if they are very long.
    pub fn log_lines(
        &self,
        deployment: DeploymentId,
        after: u64,
        limit: usize,
    ) -> Result<Vec<LogLine>> {
        self.mirror.read(|db| db.log_lines(deployment, after, limit))
    }
}

fn unreadable(error: serde_json::Error) -> Problem {
    let hint = "Check that the server runs the same release of Shiponce";
    Problem::new(Code::Internal, format!("The server's log can't be read: {error}"), hint)
}
