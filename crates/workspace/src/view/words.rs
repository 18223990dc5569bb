//! Each state in words, the same in every front end.

use shiponce_content::{LeftOut, Plan, Reason};
use shiponce_protocol::{Action, App, Code, Status, Target};

use super::{ProjectView, State};
use crate::press::Hold;

const NAMED_PATHS: usize = 8;

/// The headline, and the detail.
pub fn describe(view: &ProjectView) -> (String, String) {
    let kept = if view.live.is_some() { " The previous version is still live." } else { "" };
    let (headline, detail) = match &view.state {
        State::Unpublished if view.latest.is_some() => ("Unpublished", "Nothing is live.".into()),
        State::Unpublished => ("Not published", String::new()),
        State::Sending { .. } => {
            let press = view.waiting.last();
            (doing(press.map(|press| (press.action, press.target))), String::new())
        }
        State::Publishing { deployment, .. } => {
            let running = view.latest.as_ref().filter(|latest| latest.id == *deployment);
            let by = running.map(|it| format!("Started by {}.", it.started_by));
            (doing(running.map(|it| (it.action, it.target))), by.unwrap_or_default())
        }
        State::Queued { reason, .. } => ("Queued", format!("{}.", reason.message)),
        State::Held { hold, .. } => {
            let headline = match hold {
                Hold::LoginNeeded { .. } => "Login needed",
                Hold::LiveChanged { .. } => "Changed elsewhere",
                Hold::SlugTaken { .. } => "Name taken",
                Hold::Interrupted { .. } => "Interrupted",
            };
            (headline, format!("{}.", hold.problem().message))
        }
        State::Failed { problem, .. } if problem.code == Code::FolderReplaced => {
            ("Another project?", format!("{}.", problem.message))
        }
        State::Failed { problem, .. } => ("Failed", format!("{}.{kept}", problem.message)),
        State::Stopped { problem, .. } => {
            let is_canceled = view.latest.as_ref().is_some_and(|it| it.status == Status::Canceled);
            (
                if is_canceled { "Canceled" } else { "Interrupted" },
                format!("{}.{kept}", problem.message),
            )
        }
        State::Live { unchanged: true } => ("Up to date", "This content was already live.".into()),
        State::Live { unchanged: false } => ("Live", String::new()),
        State::PreviewReady { .. } => ("Preview ready", "What is live has not changed.".into()),
    };
    (headline.into(), detail)
}

fn doing(what: Option<(Action, Target)>) -> &'static str {
    match what {
        Some((Action::Publish, Target::Preview)) => "Making a preview",
        Some((Action::Rollback, _)) => "Rolling back",
        Some((Action::Promote, _)) => "Promoting",
        Some((Action::Unpublish, _)) => "Unpublishing",
        _ => "Publishing",
    }
}

/// What a person might not expect of a snapshot.
pub fn remarks(plan: &Plan, left_out: &[LeftOut], app: Option<&App>) -> Vec<String> {
    use Reason::*;
    let is_routine = |reason| {
        matches!(
            reason,
            VersionControl
                | Settings
                | Gitignore
                | Dockerignore
                | Shiponceignore
                | Dependencies
                | Generated
                | Hidden
                | Clutter
        )
    };
    let notable: Vec<_> = left_out.iter().filter(|out| !is_routine(out.reason)).collect();
    let named = notable.iter().take(NAMED_PATHS);
    let mut remarks: Vec<_> =
        named.map(|out| format!("Left out {}: {}", out.path, out.reason)).collect();
    if notable.len() > NAMED_PATHS {
        remarks
            .push(format!("Left out {} more, which a dry run lists", notable.len() - NAMED_PATHS));
    }
    let is_set = |name: &str| app.is_some_and(|app| app.variables.iter().any(|it| it.name == name));
    let unset: Vec<&str> =
        plan.private_variables.iter().map(String::as_str).filter(|name| !is_set(name)).collect();
    if let (Some(file), false) = (plan.env_files.last(), unset.is_empty()) {
        remarks.push(format!(
            "The app does not get {}. To pass them on, run `shiponce env import {}`",
            unset.join(", "),
            file.display()
        ));
    }
    remarks
}
