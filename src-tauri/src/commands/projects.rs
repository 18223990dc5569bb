//! Commands that add projects and change their settings.

use std::path::{Path, PathBuf};

use shiponce_protocol::{Code, Problem, ProjectId, Result, VariablesRequest};
use shiponce_workspace::view::Settings;

use super::Caller;
use crate::dialogs;

pub async fn add_project(caller: Caller) -> Result<()> {
    if let Some(folder) = dialogs::choose_folder(&caller, "Choose a folder to publish").await {
        caller.show(Some(caller.desk.workspace.add_project(&folder)?));
    }
    Ok(())
}

pub async fn remove_project(caller: Caller, project: ProjectId) -> Result<()> {
    caller.desk.workspace.remove_project(project)
}

pub async fn locate(caller: Caller, project: ProjectId) -> Result<()> {
    let folder = dialogs::choose_folder(&caller, "Choose where the folder is now").await;
    folder.map_or(Ok(()), |folder| caller.desk.workspace.locate(project, &folder))
}

pub async fn start_over(caller: Caller, project: ProjectId) -> Result<()> {
    caller.show(Some(caller.desk.workspace.start_over(project)?));
    Ok(())
}

pub async fn show_folder(caller: Caller, project: ProjectId) -> Result<()> {
    let folder = caller.desk.workspace.project(project)?.folder;
    tauri_plugin_opener::open_path(&folder, None::<&str>).map_err(|error| {
        let message = format!("Can't show {folder}: {error}");
        Problem::new(Code::Io, message, "Open it from your file manager")
    })
}

pub async fn save_settings(caller: Caller, project: ProjectId, settings: Settings) -> Result<()> {
    caller.desk.workspace.set_settings(project, settings)
}

pub async fn rename(caller: Caller, project: ProjectId, slug: String) -> Result<()> {
    caller.desk.workspace.rename(project, slug.parse()?).await.map(drop)
}

pub async fn link(caller: Caller, project: ProjectId, slug: String) -> Result<()> {
    caller.desk.workspace.link(project, &slug.parse()?).await.map(drop)
}

pub async fn move_project(
    caller: Caller,
    project: ProjectId,
    server: Option<String>,
) -> Result<()> {
    caller.desk.workspace.move_project(project, server.as_deref()).await.map(drop)
}

pub async fn set_variable(
    caller: Caller,
    project: ProjectId,
    name: String,
    value: String,
    previews: bool,
) -> Result<()> {
    let set = [(name.trim().to_owned(), value)].into();
    let request = VariablesRequest { set, previews, ..VariablesRequest::default() };
    caller.desk.workspace.set_variables(project, request).await.map(drop)
}

pub async fn unset_variable(caller: Caller, project: ProjectId, name: String) -> Result<()> {
    let request = VariablesRequest { unset: vec![name], ..VariablesRequest::default() };
    caller.desk.workspace.set_variables(project, request).await.map(drop)
}

/// Imports the project's own production `.env` files if they were `offered`, or else a chosen file.
/// The page names no path, and never sees a value.
pub async fn import_variables(
    caller: Caller,
    project: ProjectId,
    offered: bool,
) -> Result<Vec<String>> {
    let workspace = &caller.desk.workspace;
    let folder = workspace.project(project)?.folder;
    let files: Vec<PathBuf> = if offered {
        workspace.inspect(project).await?.plan.env_files
    } else {
        let chosen = dialogs::choose_file(&caller, "Import variables", Path::new(&folder)).await;
        chosen.into_iter().collect()
    };
    let mut names = Vec::new();
    for file in files {
        let file = Path::new(&folder).join(file);
        names.extend(workspace.import_variables(project, &file, false).await?);
    }
    names.sort();
    names.dedup();
    Ok(names)
}

pub async fn log_in(caller: Caller, server: String, token: String) -> Result<()> {
    caller.desk.workspace.login(&server, &token).await.map(drop)
}

pub async fn log_out(caller: Caller, server: String) -> Result<()> {
    caller.desk.workspace.logout(&server).map(drop)
}
