//! Commands that press, and tell the story of the press.

use std::{path::Path, process::ExitCode};

use futures_util::future::try_join_all;
use serde_json::json;
use shiponce_protocol::{Code, Problem, Result, Target};
use shiponce_workspace::{
    Destination, News, PressOptions, Pressed, Role,
    view::{ProjectView, Report, Verdict},
};

use super::{Terminal, local_time};
use crate::{
    arguments::Publish,
    printer::{DIM, GOOD, for_terminal, log_text, name_taken_hint},
    signals::leave_request,
};

/// `EX_TEMPFAIL`: not done yet, and not failed.
const LATER: u8 = 75;
const INTERRUPTED: u8 = 130;

impl Publish {
    pub fn destination(&self) -> Result<Destination> {
        let parse = |name: &Option<String>| name.as_deref().map(str::parse).transpose();
        Ok(Destination {
            server: self.server.clone(),
            slug: parse(&self.slug)?,
            app: parse(&self.app)?,
        })
    }
}

impl Terminal<'_> {
    pub(super) async fn publish(self, options: Publish) -> Result<ExitCode> {
        let target = if options.preview { Target::Preview } else { Target::Live };
        let pressing = async {
            let destination = options.destination()?;
            let project = match &options.dir {
                Some(folder) => self.workspace.add_project(folder)?,
                None => self.project_or_new()?,
            };
            let before = self.workspace.project(project)?;
            let here = Path::new(".").canonicalize();
            if options.dir.is_none() && here.is_ok_and(|here| here != Path::new(&before.folder)) {
                self.printer.note(format_args!("Publishing {}", before.folder));
            }
            let confirm_replaced = self.workspace.direct(project, &destination).await?;
            self.tell_of_server(&before)?;
            let (rebuild, force) = (options.force, options.force);
            self.workspace
                .press(project, PressOptions { target, rebuild, force, confirm_replaced })
                .await
        };
        let served = if options.preview { "Preview ready" } else { "Live" };
        self.tell(pressing.await, served, options.detach).await
    }

    fn tell_of_server(self, before: &ProjectView) -> Result<()> {
        let own = self.workspace.project(before.id)?.server.url;
        if let Some(link) = before.url.as_ref().filter(|_| own != before.server.url) {
            self.printer.note(format_args!("note: The project has moved, and {link} stays up"));
        }
        if let Some(named) = self.workspace.passed_over_server(before.id)? {
            let own = own.as_deref().unwrap_or("the local server");
            self.printer.note(format_args!(
                "note: This project stays with {own}. `--server {named}` moves it"
            ));
        }
        Ok(())
    }

    pub(super) async fn rollback(self, deployment: Option<String>) -> Result<ExitCode> {
        let pressing = async {
            let project = self.project()?;
            let to = match deployment {
                Some(name) => Some(self.workspace.find_deployment(project, &name).await?.id),
                None => None,
            };
            self.workspace.rollback(project, to).await
        };
        self.tell(pressing.await.map(Into::into), "Rolled back", false).await
    }

    pub(super) async fn promote(self, deployment: &str) -> Result<ExitCode> {
        let pressing = async {
            let project = self.project()?;
            let preview = self.workspace.find_deployment(project, deployment).await?;
            self.workspace.promote(project, preview.id).await
        };
        self.tell(pressing.await.map(Into::into), "Live", false).await
    }

    pub(super) async fn unpublish(self) -> Result<ExitCode> {
        let pressing = async { self.workspace.unpublish(self.project()?).await };
        self.tell(pressing.await.map(Into::into), "Unpublished", false).await
    }

    async fn tell(self, pressed: Result<Pressed>, served: &str, detach: bool) -> Result<ExitCode> {
        let pressed = match pressed {
            Ok(pressed) => pressed,
            Err(problem) => return Ok(self.conclude(Report::refusal(problem), served)),
        };
        pressed
            .remarks
            .iter()
            .for_each(|remark| self.printer.note(format_args!("{DIM}{remark}{DIM:#}")));
        let mut tracker = self.workspace.track(pressed);
        let mut stop = std::pin::pin!(leave_request());
        loop {
            let news = tokio::select! {
                biased;
                () = &mut stop => {
                    let report = tracker.report_so_far()?;
                    self.printer.note("\nStopped following. The press goes on.");
                    self.printer.hint(what_next(report.outcome));
                    self.printer.result(&report, "");
                    return Ok(INTERRUPTED.into());
                }
                news = tracker.next() => news?,
            };
            match news {
                News::Watching(deployment, role) if detach => {
                    let (outcome, deployment_id) = match role {
                        Role::Ahead => (Verdict::Waiting, None),
                        _ => (Verdict::Started, Some(deployment.id)),
                    };
                    let report = tracker.report_so_far()?;
                    let detached = Report { outcome, deployment_id, url: None, ..report.clone() };
                    return Ok(self
                        .conclude(if report.error.is_some() { report } else { detached }, served));
                }
                News::Ended(report) => return Ok(self.conclude(report, served)),
                News::Lines(lines) => self.printer.aside(&log_text(&lines)),
                other => self.narrate(&other),
            }
        }
    }

    pub(super) fn narrate(self, news: &News) {
        match news {
            News::Uploading(upload) => self.printer.upload(*upload),
            News::Watching(deployment, role) if *role != Role::Started => {
                let (by, at) = (&deployment.started_by, local_time(deployment.started_at));
                self.printer.note(format_args!("Following the build started by {by} at {at}."));
                if *role == Role::Ahead {
                    self.printer.note("Your newer changes are next.");
                }
            }
            News::Reconnecting(problem) => {
                self.printer.note(format_args!("{problem}. Trying again"))
            }
            _ => {}
        }
    }

    fn conclude(self, report: Report, served: &str) -> ExitCode {
        let report = self.announce(report, served, "");
        self.printer
            .result(&report, report.url.as_ref().map_or(String::new(), |url| format!("{url}\n")));
        exit_code(report.outcome).into()
    }

    /// Says how a press ended, and gives its report with a terminal's hint.
    fn announce(self, mut report: Report, served: &str, prefix: &str) -> Report {
        report.error = report.error.map(for_terminal);
        if let (Some(error), Some(free)) = (&mut report.error, &report.suggestion) {
            error.hint = name_taken_hint(free);
        }
        let say = |text: &str| self.printer.note(format_args!("{prefix}{text}"));
        match (report.outcome, &report.error) {
            (Verdict::Queued, Some(reason)) => say(&format!("Queued. {reason}")),
            (_, Some(error)) => {
                self.printer
                    .problem(&Problem { message: format!("{prefix}{error}"), ..error.clone() });
            }
            (Verdict::Unchanged, _) => say(&format!("{GOOD}Up to date{GOOD:#}")),
            (Verdict::Superseded, _) => say("A newer press took this one's place"),
            (Verdict::Started, _) => say("The server has the build"),
            (Verdict::Waiting, _) => say("It is next, behind another build"),
            _ => say(&format!("{GOOD}{served}{GOOD:#}")),
        }
        if matches!(report.outcome, Verdict::Queued | Verdict::Started | Verdict::Waiting) {
            self.printer.hint(what_next(report.outcome));
        }
        report
    }

    pub(super) async fn sync(self) -> Result<ExitCode> {
        // A token in the environment is meant for the project at hand, if there is one.
        let _ = self.project();
        let results = self.workspace.send_queued()?.into_iter().map(async |press| {
            let project = self.workspace.project(self.workspace.project_of_press(press)?);
            let report = self.workspace.track(press.into()).report().await?;
            let (name, folder) = project.map(|it| (it.name, it.folder)).unwrap_or_default();
            let served = report.url.as_ref().map_or("Done".into(), |url| format!("Live at {url}"));
            Ok::<_, Problem>((folder, self.announce(report, &served, &format!("{name}: "))))
        });
        let results = tokio::select! {
            biased;
            () = leave_request() => {
                self.printer.note("\nStopped waiting. The presses go on.");
                return Ok(INTERRUPTED.into());
            }
            results = try_join_all(results) => results?,
        };
        self.workspace.finish_withdrawals().await;
        if results.is_empty() {
            self.printer.note("Nothing is queued");
        }
        let listed = results.iter().map(|(folder, report)| {
            let mut entry = json!(report);
            entry["folder"] = json!(folder);
            entry
        });
        self.printer.result(&json!({ "presses": listed.collect::<Vec<_>>() }), "");
        Ok(results.iter().map(|(_, report)| exit_code(report.outcome)).max().unwrap_or(0).into())
    }

    pub(super) async fn cancel(self) -> Result<()> {
        let project = self.project()?;
        let canceled = self.workspace.cancel(project).await?;
        self.printer.note(format_args!(
            "Canceled deployment {}. What is live has not changed",
            canceled.number
        ));
        if self.workspace.project(project)?.waiting.iter().any(|press| press.stage.is_under_way()) {
            self.printer.hint("The press that was waiting goes next. `shiponce discard` drops it");
        }
        self.printer.result(&canceled, "");
        Ok(())
    }

    pub(super) async fn discard(self) -> Result<()> {
        let waiting = self.workspace.project(self.project()?)?.waiting;
        if waiting.is_empty() {
            let hint = "To stop a running build, run `shiponce cancel`";
            return Err(Problem::new(Code::NotFound, "No press of this project is waiting", hint));
        }
        try_join_all(waiting.iter().map(|press| self.workspace.discard_and_confirm(press.id)))
            .await?;
        self.printer.note("Discarded");
        let ids: Vec<_> = waiting.iter().map(|press| press.id).collect();
        self.printer.result(&json!({ "discarded": ids }), "");
        Ok(())
    }
}

fn what_next(outcome: Verdict) -> &'static str {
    match outcome {
        Verdict::Queued => {
            "The press is saved. An open window sends it by itself, or run `shiponce sync`"
        }
        Verdict::Waiting => {
            "Re-attach with `shiponce logs --follow`, or drop it with `shiponce discard`"
        }
        _ => "Re-attach with `shiponce logs --follow`, or stop it with `shiponce cancel`",
    }
}

fn exit_code(outcome: Verdict) -> u8 {
    match outcome {
        Verdict::Queued | Verdict::Waiting => LATER,
        Verdict::Failed | Verdict::Canceled | Verdict::Refused => 1,
        _ => 0,
    }
}
