//! The commands that act on the workspace.

mod domain;
mod dry_run;
mod env;
mod logs;
mod presses;
mod project;
mod servers;
mod token;

use std::{path::Path, process::ExitCode};

use shiponce_protocol::{Code, Millis, Problem, ProjectId, Result};
use shiponce_workspace::Workspace;

pub use self::{domain::DomainCommand, token::TokenCommand};
use crate::{arguments::WorkspaceCommand as Command, printer::Printer};

/// What every command has at hand.
#[derive(Clone, Copy)]
pub struct Terminal<'a> {
    workspace: &'a Workspace,
    printer: &'a Printer,
}

pub async fn run(workspace: &Workspace, command: Command, printer: &Printer) -> Result<ExitCode> {
    let terminal = Terminal { workspace, printer };
    terminal.tell_notices()?;
    let done = terminal.run(command).await;
    terminal.tell_notices()?;
    done
}

impl Terminal<'_> {
    async fn run(self, command: Command) -> Result<ExitCode> {
        match command {
            Command::Publish(options) if options.dry_run => self.dry_run(options).await?,
            Command::Publish(options) => return self.publish(options).await,
            Command::Sync => return self.sync().await,
            Command::Rollback { deployment } => return self.rollback(deployment).await,
            Command::Promote { deployment } => return self.promote(&deployment).await,
            Command::Unpublish => return self.unpublish().await,
            Command::Status => self.status().await?,
            Command::History => self.history().await?,
            Command::Logs { follow, app_logs: true, .. } => self.app_logs(follow).await?,
            Command::Logs { deployment, follow, .. } => self.logs(deployment, follow).await?,
            Command::Cancel => self.cancel().await?,
            Command::Discard => self.discard().await?,
            Command::Link { slug, server } => self.link(&slug, server).await?,
            Command::Rename { slug } => self.rename(&slug).await?,
            Command::Open => self.open().await?,
            Command::Env(command) => self.env(command).await?,
            Command::Domain(command) => self.domain(command).await?,
            Command::Token(command) => self.token(command).await?,
            Command::Login { url } => self.login(&url).await?,
            Command::Logout { url } => self.logout(url)?,
            Command::Local(command) => self.local(command).await?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn project(self) -> Result<ProjectId> {
        let project = self.workspace.project_holding(Path::new("."))?.ok_or_else(|| {
            let hint =
                "Go to a project's folder, or run `shiponce publish` or `shiponce link SLUG` here";
            Problem::new(Code::NotFound, "This folder is not part of a project", hint)
        });
        self.workspace.act_on(project?)
    }

    fn project_or_new(self) -> Result<ProjectId> {
        let here = Path::new(".");
        self.workspace.project_holding(here)?.map_or_else(|| self.workspace.add_project(here), Ok)
    }

    fn tell_notices(self) -> Result<()> {
        for notice in self.workspace.notices()? {
            self.printer.note(format_args!("note: {}", notice.text));
            self.workspace.dismiss(notice.id)?;
        }
        Ok(())
    }
}

fn local_time(at: Millis) -> String {
    let at = jiff::Timestamp::from_millisecond(at).unwrap_or_default();
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}
