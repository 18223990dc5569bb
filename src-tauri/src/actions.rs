//! The one table behind the menu, the shortcuts and the command palette.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tauri::{
    AppHandle, Manager, Wry,
    menu::{Menu, MenuEvent, MenuItem, SubmenuBuilder},
};
use ts_rs::TS;

use crate::{desk::Desk, feed::Update};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    AddProject,
    NewWindow,
    LogIn,
    CloseWindow,
    Quit,
    Publish,
    Preview,
    Rebuild,
    Cancel,
    OpenLink,
    CopyLink,
    ShowFolder,
    Palette,
    FindProject,
    ShowChanges,
    ShowLog,
    ShowHistory,
    ShowSettings,
    SearchLog,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct MenuEntry {
    verb: Verb,
    title: &'static str,
    /// The keys that go with Control, or with Command on macOS. It may be empty.
    keys: &'static str,
}

const fn entry(verb: Verb, title: &'static str, keys: &'static str) -> MenuEntry {
    MenuEntry { verb, title, keys }
}

/// Each menu's title, and its groups of entries.
const MENUS: &[(&str, &[&[MenuEntry]])] = &[
    (
        "File",
        &[
            &[
                entry(Verb::AddProject, "Add a project…", "O"),
                entry(Verb::NewWindow, "New window", "N"),
                entry(Verb::LogIn, "Log in to a server…", ""),
            ],
            &[entry(Verb::CloseWindow, "Close window", "W"), entry(Verb::Quit, "Quit", "Q")],
        ],
    ),
    (
        "Project",
        &[
            &[
                entry(Verb::Publish, "Publish", "Enter"),
                entry(Verb::Preview, "Make a preview", "Shift+Enter"),
                entry(Verb::Rebuild, "Rebuild", ""),
                entry(Verb::Cancel, "Cancel the build…", ""),
            ],
            &[
                entry(Verb::OpenLink, "Open the link", "Shift+O"),
                entry(Verb::CopyLink, "Copy the link", "Shift+L"),
                entry(Verb::ShowFolder, "Show the folder", ""),
            ],
        ],
    ),
    (
        "View",
        &[
            &[
                entry(Verb::Palette, "Commands…", "K"),
                entry(Verb::FindProject, "Search projects", "P"),
                entry(Verb::SearchLog, "Search the log", "F"),
            ],
            &[
                entry(Verb::ShowChanges, "Changes", "1"),
                entry(Verb::ShowLog, "Log", "2"),
                entry(Verb::ShowHistory, "History", "3"),
                entry(Verb::ShowSettings, "Settings", "4"),
            ],
        ],
    ),
];

pub fn entries() -> Vec<MenuEntry> {
    MENUS.iter().flat_map(|(_, groups)| groups.concat()).collect()
}

/// The menu of the window with this label or, with none, of the whole app, as macOS has it.
///
/// Windows share no menu: it would know them by address, and take a new one for one that has closed.
pub fn menu(app: &AppHandle, window: Option<&str>) -> tauri::Result<Menu<Wry>> {
    let menu = Menu::new(app)?;
    for (title, groups) in MENUS {
        let mut submenu = SubmenuBuilder::new(app, title);
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                submenu = submenu.separator();
            }
            for MenuEntry { verb, title, keys } in *group {
                let shortcut = (!keys.is_empty()).then(|| format!("CmdOrCtrl+{keys}"));
                let id = serde_json::to_string(&(window, verb))?;
                submenu = submenu.item(&MenuItem::with_id(app, id, title, true, shortcut)?);
            }
        }
        menu.append(&submenu.build()?)?;
    }
    // macOS takes the first menu for the app's own, and has no clipboard keys without these items.
    if window.is_none() {
        let edit = SubmenuBuilder::new(app, "Edit").undo().redo().separator().cut().copy().paste();
        menu.insert(&edit.select_all().build()?, 1)?;
        menu.prepend(&SubmenuBuilder::new(app, "Shiponce").about(None).hide().build()?)?;
    }
    Ok(menu)
}

/// Hands the choice to the menu's window, or else the one used last, which acts as on a click.
pub fn on_menu_event(app: &AppHandle, event: MenuEvent) {
    let Ok((window, verb)) = serde_json::from_str::<(Option<&str>, _)>(event.id().as_ref()) else {
        return;
    };
    let desk = app.state::<Arc<Desk>>();
    let sessions = desk.sessions().clone();
    let latest = || sessions.values().max_by_key(|session| session.focused_at());
    match window.map_or_else(latest, |label| sessions.get(label)) {
        Some(session) if verb != Verb::Quit => session.tell(Update::Run(verb)),
        _ if verb == Verb::Quit => app.exit(0),
        _ => {}
    }
}
