//! The desktop workspace: windows, menus, dialogs and notifications over `shiponce_workspace`.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod actions;
#[cfg(test)]
mod bindings;
mod commands;
mod desk;
mod dialogs;
mod feed;
mod instance;
mod notifications;
mod placement;
mod platform;
mod windows;

use std::{path::PathBuf, process::ExitCode, sync::Arc};

use shiponce_protocol::{Code, Problem, Result, VERSION};
use tauri::{Manager, RunEvent, WindowEvent};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

use crate::{desk::Desk, instance::Instance};

const USAGE: &str =
    "Usage: shiponce-desktop [DIR]\n\nOpens the workspace, on DIR's project if one is given.";

fn main() -> ExitCode {
    // A hidden mode has no display, so it comes before anything that touches the toolkit.
    if let Some(code) = shiponce::run_hidden_mode() {
        return code;
    }
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match arguments.as_slice() {
        [flag] if flag == "--help" || flag == "-h" => println!("{USAGE}"),
        [flag] if flag == "--version" || flag == "-V" => println!("shiponce-desktop {VERSION}"),
        [_, _, ..] => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
        folder => {
            if let Err(problem) = launch(folder.first()) {
                report(&problem);
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}

fn launch(folder: Option<&PathBuf>) -> Result<()> {
    platform::tune_web_view();
    let folder = folder.map(existing_folder).transpose()?;
    let home = shiponce_workspace::default_home()?;
    let Some(instance) = Instance::become_or_ask(&home, folder.as_deref())? else { return Ok(()) };
    platform::require_display()?;
    shiponce::start_log_files(&home, "desktop");
    let runtime = tauri::async_runtime::handle();
    let _in_runtime = runtime.inner().enter();

    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(tauri::generate_handler![commands::call])
        .on_menu_event(actions::on_menu_event)
        .on_window_event(windows::on_event)
        .setup(move |app| {
            let started = Desk::start(app.handle(), &home).and_then(|desk| {
                windows::open_on_launch(&desk, folder.as_deref())?;
                instance.serve(desk);
                Ok(())
            });
            if let Err(problem) = started {
                report(&problem);
                let text = format!("{}.\n\n{}.", problem.message, problem.hint);
                let dialog = app.dialog().message(text).title("Shiponce can't start");
                dialog.kind(MessageDialogKind::Error).show(|_| std::process::exit(1));
            }
            Ok(())
        })
        .build(tauri::generate_context!())
        .map_err(Problem::internal)?;
    app.run_return(|app, event| match (event, app.try_state::<Arc<Desk>>()) {
        (RunEvent::WindowEvent { label, event: WindowEvent::Focused(focused), .. }, Some(desk)) => {
            windows::on_focus(&desk, &label, focused);
        }
        (RunEvent::Exit, Some(desk)) => desk.leave(),
        _ => {}
    });
    Ok(())
}

fn existing_folder(path: &PathBuf) -> Result<PathBuf> {
    std::path::absolute(path).ok().filter(|folder| folder.is_dir()).ok_or_else(|| {
        let message = format!("{} is not a folder", path.display());
        Problem::new(Code::FolderMissing, message, "Give the folder that holds your site")
    })
}

fn report(problem: &Problem) {
    eprintln!("error: {}\nhint: {}", problem.message, problem.hint);
}
