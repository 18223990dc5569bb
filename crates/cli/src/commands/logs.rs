//! `shiponce logs`. The log is this command's result, so it goes to standard output.

use std::time::Duration;

use serde_json::json;
use shiponce_protocol::{Code, DeploymentId, LogLine, Problem, ProjectId, Result};
use shiponce_workspace::News;

use super::Terminal;
use crate::{printer::log_text, signals::leave_request};

const APP_LOG_PACE: Duration = Duration::from_millis(500);
const LINES_AT_ONCE: usize = 16_384;

impl Terminal<'_> {
    pub(super) async fn logs(self, named: Option<String>, follow: bool) -> Result<()> {
        let view = self.current().await?;
        let (mut kept, mut shown) = (Vec::new(), view.latest.map(|latest| latest.id));
        let press = self.workspace.open_press(view.id)?.filter(|_| follow && named.is_none());
        if let Some(name) = named {
            shown = Some(self.workspace.find_deployment(view.id, &name).await?.id);
        }
        let printing = async {
            let Some(press) = press else {
                let deployment = shown.ok_or_else(|| {
                    Problem::new(
                        Code::NotFound,
                        "This project has no deployment yet",
                        "Run `shiponce publish`",
                    )
                })?;
                return self.print_log(view.id, deployment, follow, &mut kept).await;
            };
            let mut tracker = self.workspace.track(press.into());
            loop {
                match tracker.next().await? {
                    News::Lines(lines) if !self.print_lines(&lines, &mut kept) => return Ok(()),
                    News::Ended(_) => return Ok(()),
                    news => {
                        self.narrate(&news);
                        if let News::Watching(deployment, _) = news {
                            (shown, kept) = (Some(deployment.id), Vec::new());
                        }
                    }
                }
            }
        };
        tokio::select! {
            printed = printing => printed?,
            () = leave_request() => {}
        }
        let view = self.workspace.project(view.id)?;
        if follow {
            self.printer.note(format!("{}. {}", view.headline, view.detail).trim_end());
        }
        let deployment =
            self.workspace.history(view.id)?.into_iter().find(|it| Some(it.id) == shown);
        self.printer.result(&json!({ "deployment": deployment, "lines": kept }), "");
        Ok(())
    }

    async fn print_log(
        self,
        project: ProjectId,
        id: DeploymentId,
        follow: bool,
        kept: &mut Vec<LogLine>,
    ) -> Result<()> {
        let (mut changes, mut after) = (self.workspace.changes(), 0);
        let mut fetching = std::pin::pin!(async {
            match follow {
                true => self.workspace.await_deployment(project, id).await.map(drop),
                false => self.workspace.catch_up_log(project, id).await,
            }
        });
        let mut is_fetched = self.workspace.log_summary(id)?.complete;
        loop {
            let lines = self.workspace.log_lines(id, after, LINES_AT_ONCE)?;
            match lines.last() {
                Some(last) if self.print_lines(&lines, kept) => after = last.number,
                None if !is_fetched => tokio::select! {
                    fetched = &mut fetching => is_fetched = fetched.map(|()| true)?,
                    _ = changes.changed() => {}
                },
                _ => return Ok(()),
            }
        }
    }

    /// Says whether anyone still reads.
    fn print_lines(self, lines: &[LogLine], kept: &mut Vec<LogLine>) -> bool {
        if self.printer.json {
            kept.extend_from_slice(lines);
        }
        self.printer.json || self.printer.data(&log_text(lines))
    }

    pub(super) async fn app_logs(self, follow: bool) -> Result<()> {
        let (project, mut kept) = (self.project()?, Vec::new());
        let printing = async {
            let mut after = None::<String>;
            loop {
                let lines = self.workspace.runtime_log(project, after.as_deref()).await?.lines;
                after = lines.last().map(|line| line.cursor.clone()).or(after);
                if after.is_none() && !follow {
                    self.printer.note("No container of this app has printed anything");
                }
                let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
                if self.printer.json {
                    kept.extend(lines);
                }
                if !((self.printer.json || self.printer.data(&text)) && follow) {
                    return Ok::<_, Problem>(());
                }
                tokio::time::sleep(APP_LOG_PACE).await;
            }
        };
        tokio::select! {
            printed = printing => printed?,
            () = leave_request() => {}
        }
        self.printer.result(&json!({ "lines": kept }), "");
        Ok(())
    }
}
