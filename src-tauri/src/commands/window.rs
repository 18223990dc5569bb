//! Commands about the window itself.

use shiponce_protocol::{Code, DeploymentId, Problem, ProjectId, Result};
use tauri::Url;

use super::Caller;
use crate::{feed::Update, windows};

pub async fn next_frame(caller: Caller, just_loaded: bool) -> Result<Vec<Update>> {
    caller.next_frame(just_loaded).await
}

pub async fn show_project(caller: Caller, project: ProjectId) -> Result<()> {
    caller.show(Some(project));
    Ok(())
}

/// With no deployment, the window shows the latest log, and moves on to each new one.
pub async fn show_log(caller: Caller, deployment: Option<DeploymentId>) -> Result<()> {
    caller.show_log(deployment);
    Ok(())
}

pub async fn new_window(caller: Caller) -> Result<()> {
    windows::open(&caller.desk, caller.project()).map(drop)
}

pub async fn close_window(caller: Caller) -> Result<()> {
    caller.window().map_or(Ok(()), |window| window.close()).map_err(Problem::internal)
}

pub async fn quit(caller: Caller) -> Result<()> {
    caller.desk.app.exit(0);
    Ok(())
}

/// A link can come from a server or a recipe, so only a web address is handed to the system.
pub async fn open_link(_: Caller, link: String) -> Result<()> {
    let url = Url::parse(&link).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        let message = format!("{link} is not a web address");
        Problem::new(Code::InvalidRequest, message, "Only http and https links are opened")
    })?;
    tauri_plugin_opener::open_url(url, None::<&str>).map_err(|error| {
        let message = format!("Can't open a browser: {error}");
        Problem::new(Code::Io, message, "Copy the link, and paste it into one")
    })
}

pub async fn dismiss(caller: Caller, notice: i64) -> Result<()> {
    caller.desk.workspace.dismiss(notice)
}
