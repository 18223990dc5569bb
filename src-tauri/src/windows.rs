//! Opening windows, and hearing what happens to them.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use serde::Serialize;
use shiponce_protocol::{Problem, ProjectId, Result};
use tauri::{
    DragDropEvent, Manager, Url, WebviewUrl, WebviewWindowBuilder, Window, WindowEvent,
    webview::NewWindowResponse,
};
use ts_rs::TS;

use crate::{
    actions::{self, MenuEntry},
    desk::Desk,
    feed::{Session, Update},
    platform,
};

/// What a page is given before it runs, so that its first picture waits for nothing.
#[derive(Serialize, TS)]
pub struct Boot {
    menu: Vec<MenuEntry>,
    mac: bool,
    /// Whether motion would cost more processor time than it is worth.
    still: bool,
    /// The user's own folder, which paths are shown relative to.
    user_folder: Option<PathBuf>,
    frame: Vec<Update>,
}

/// Opens the folder's project or, with no folder, the one that was shown last.
pub fn open_on_launch(desk: &Arc<Desk>, folder: Option<&Path>) -> Result<()> {
    let added = folder.map(|folder| desk.workspace.add_project(folder)).transpose();
    let project = added.clone().ok().flatten().or(desk.placements.latest().project);
    let session = open(desk, project)?;
    if let Err(problem) = added {
        session.tell(Update::Trouble(problem));
    }
    Ok(())
}

pub fn open(desk: &Arc<Desk>, project: Option<ProjectId>) -> Result<Arc<Session>> {
    static OPENED: AtomicU32 = AtomicU32::new(0);
    let label = format!("window-{}", OPENED.fetch_add(1, Ordering::Relaxed));
    let session = Session::new(desk, &label, project);
    let boot = Boot {
        menu: actions::entries(),
        mac: cfg!(target_os = "macos"),
        still: platform::lacks_graphics_processor(),
        user_folder: std::env::home_dir().filter(|folder| folder.to_str().is_some()),
        frame: session.picture()?,
    };
    let mut builder = WebviewWindowBuilder::new(&desk.app, &label, WebviewUrl::default());
    if !platform::HAS_ONE_MENU {
        builder = builder.menu(actions::menu(&desk.app, Some(&label)).map_err(Problem::internal)?);
    }
    desk.sessions().insert(label.clone(), session.clone());
    let placement = desk.placements.latest();
    let built = builder
        .title("Shiponce")
        .inner_size(placement.width, placement.height)
        .min_inner_size(640.0, 480.0)
        .maximized(placement.maximized)
        .prevent_overflow()
        .data_directory(desk.home.join("desktop/webview"))
        .enable_clipboard_access()
        .initialization_script(format!("window.shiponceBoot = {};", serde_json::json!(boot)))
        .on_navigation(is_the_ui)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .on_document_title_changed(|window, title| drop(window.set_title(&title)))
        .build();
    if let Err(error) = built {
        desk.sessions().remove(&label);
        return Err(Problem::internal(error));
    }
    Ok(session)
}

/// A window can call commands, so no other page may ever load in one.
fn is_the_ui(url: &Url) -> bool {
    format!("{url}/").starts_with(platform::UI_ORIGIN)
}

/// Heard from the event loop: a window's own listener is added late, and can miss its first focus.
pub fn on_focus(desk: &Desk, label: &str, focused: bool) {
    let session = desk.sessions().get(label).cloned();
    session.inspect(|session| session.set_focus(focused));
}

pub fn on_event(window: &Window, event: &WindowEvent) {
    let desk = window.state::<Arc<Desk>>();
    let Some(session) = desk.sessions().get(window.label()).cloned() else { return };
    match event {
        WindowEvent::Resized(size) if size.width > 0 => {
            let maximized = window.is_maximized().unwrap_or(false);
            let size = size.to_logical(window.scale_factor().unwrap_or(1.0));
            desk.placements.update(|placement| {
                placement.maximized = maximized;
                if !maximized {
                    (placement.width, placement.height) = (size.width, size.height);
                }
            });
        }
        WindowEvent::DragDrop(DragDropEvent::Enter { .. }) => session.tell(Update::Dragging(true)),
        WindowEvent::DragDrop(DragDropEvent::Leave) => session.tell(Update::Dragging(false)),
        WindowEvent::DragDrop(DragDropEvent::Drop { paths, .. }) => {
            session.tell(Update::Dragging(false));
            for path in paths {
                match desk.workspace.add_project(path) {
                    Ok(project) => session.show(Some(project)),
                    Err(problem) => session.tell(Update::Trouble(problem)),
                }
            }
        }
        WindowEvent::Destroyed => {
            session.hang_up();
            desk.sessions().remove(window.label());
        }
        _ => {}
    }
}
