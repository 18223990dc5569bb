//! Commands that show a project, or change which app it is.

use std::{fmt::Write, time::Duration};

use serde_json::json;
use shiponce_protocol::{Action, Code, Deployment, Problem, Result, Target};
use shiponce_workspace::{
    Destination,
    press::{Hold, Stage},
    view::{ProjectView, State},
};

use super::{Terminal, local_time};
use crate::printer::{BOLD, for_terminal, name_taken_hint};

/// The mirror answers for a server that takes longer.
const REFRESH_PATIENCE: Duration = Duration::from_secs(3);

impl Terminal<'_> {
    /// The project as the server has it now or, failing that, as the mirror does.
    pub(super) async fn current(self) -> Result<ProjectView> {
        let project = self.project()?;
        let refreshing = async {
            self.workspace.refresh(project).await?;
            self.workspace.catch_up_presses(project).await
        };
        let refreshed = tokio::time::timeout(REFRESH_PATIENCE, refreshing).await;
        let view = self.workspace.project(project)?;
        let trouble = match refreshed {
            Ok(Ok(())) => return Ok(view),
            Ok(Err(problem)) => problem.message,
            Err(_) => "The server does not answer".into(),
        };
        let age = view.synced_at.map(|at| format!(". This is as of {}", local_time(at)));
        self.printer.note(format_args!("note: {trouble}{}", age.unwrap_or_default()));
        Ok(view)
    }

    pub(super) async fn status(self) -> Result<()> {
        let view = self.current().await?;
        let mut text = format!("{BOLD}{}: {}{BOLD:#}\n", view.slug, view.headline);
        let mut row = |name: &str, value: &str| _ = writeln!(text, "{name:8}{value}");
        if !view.detail.is_empty() {
            row("Detail", &view.detail);
        }
        if let Some(url) = &view.url {
            row("Link", url);
        }
        if let State::PreviewReady { .. } = view.state
            && let Some(url) = view.latest.as_ref().and_then(|latest| latest.url.as_ref())
        {
            row("Preview", url);
        }
        if let Some(live) = &view.live {
            let at = local_time(live.ended_at.unwrap_or(live.started_at));
            row("Live", &format!("deployment {} since {at}, by {}", live.number, live.started_by));
        }
        for press in view.waiting.iter().filter(|it| matches!(it.stage, Stage::Behind { .. })) {
            let what = deed(press.action, press.target);
            row("Next", &format!("the {what} of {}", local_time(press.made_at)));
        }
        row("Server", view.server.url.as_deref().unwrap_or("this computer"));
        row("Folder", &view.folder);
        self.printer.result(&view, text);
        match view.state {
            State::Held { hold: Hold::SlugTaken { suggestion, .. }, .. } => {
                self.printer.hint(&name_taken_hint(suggestion));
            }
            State::Held { hold, .. } => self.printer.hint(&for_terminal(hold.problem()).hint),
            State::Failed { problem, .. } => self.printer.hint(&for_terminal(problem).hint),
            State::Queued { .. } => self
                .printer
                .hint("Send it with `shiponce sync`, or drop it with `shiponce discard`"),
            _ => {}
        }
        Ok(())
    }

    pub(super) async fn history(self) -> Result<()> {
        let history = self.workspace.history(self.current().await?.id)?;
        if history.is_empty() {
            self.printer.note("This project has no deployment yet");
        }
        self.printer.result(
            &json!({ "deployments": history }),
            history.iter().map(|it| entry(it, &history)).collect::<String>(),
        );
        Ok(())
    }

    pub(super) async fn link(self, slug: &str, server: Option<String>) -> Result<()> {
        let destination = Destination { server, app: Some(slug.parse()?), slug: None };
        let project = self.project_or_new()?;
        self.workspace.direct(project, &destination).await?;
        let view = self.workspace.project(project)?;
        self.printer.note(format_args!("{} now publishes to \"{}\"", view.folder, view.slug));
        self.printer.result(&view, "");
        Ok(())
    }

    pub(super) async fn rename(self, slug: &str) -> Result<()> {
        let project = self.project()?;
        self.workspace.rename(project, slug.parse()?).await?;
        let view = self.workspace.project(project)?;
        self.printer.note(format_args!("The link name is now \"{}\"", view.slug));
        self.printer
            .result(&view, view.url.as_ref().map_or(String::new(), |url| format!("{url}\n")));
        Ok(())
    }

    pub(super) async fn open(self) -> Result<()> {
        // A release command's link is the project's own text, and must not open a file or a program.
        let url = self
            .current()
            .await?
            .url
            .filter(|url| url.starts_with("http://") || url.starts_with("https://"));
        let url = url.ok_or_else(|| {
            Problem::new(Code::NotFound, "This project has no live link", "Run `shiponce publish`")
        })?;
        open::that_detached(&url).map_err(|error| {
            Problem::new(
                Code::Io,
                format!("Can't start a browser: {error}"),
                format!("Open {url} yourself"),
            )
        })?;
        self.printer.result(&json!({ "url": url }), format_args!("{url}\n"));
        Ok(())
    }
}

fn deed(action: Action, target: Target) -> &'static str {
    match (action, target) {
        (Action::Publish, Target::Preview) => "preview",
        (Action::Publish, Target::Live) => "publish",
        (Action::Rollback, _) => "rollback",
        (Action::Promote, _) => "promotion",
        (Action::Unpublish, _) => "unpublish",
    }
}

fn entry(deployment: &Deployment, history: &[Deployment]) -> String {
    let Deployment { number, started_at, started_by, ended_at, action, .. } = deployment;
    let (mut what, status) =
        (deed(*action, deployment.target).to_owned(), json!(deployment.status));
    if let Some(source) = history.iter().find(|it| Some(it.id) == deployment.source) {
        let link = if *action == Action::Rollback { "to" } else { "of" };
        what += &format!(" {link} {}", source.number);
    }
    let took = ended_at.map(|at| format!("{:.1}s", (at - started_at) as f64 / 1000.0));
    let link = deployment.url.as_ref().filter(|_| deployment.target == Target::Preview);
    format!(
        "{number:>4}  {:11}  {what:16}  {}  {:>7}  {started_by}{}\n",
        status.as_str().unwrap_or_default(),
        local_time(*started_at),
        took.unwrap_or_default(),
        link.map(|link| format!("  {link}")).unwrap_or_default(),
    )
}
