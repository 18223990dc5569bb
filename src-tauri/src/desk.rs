//! What all the windows of the running app share.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::{Mutex, MutexGuard};
use shiponce_protocol::{Problem, Result, Via};
use shiponce_workspace::{Options, Workspace};
use tauri::{AppHandle, Manager, async_runtime::spawn};
use tokio::sync::watch;

use crate::{
    actions,
    feed::{
        Overview, Session, Surveys, overview,
        surveyor::{self, Surveyor},
    },
    notifications,
    placement::Placements,
    platform,
};

pub struct Desk {
    pub app: AppHandle,
    pub home: PathBuf,
    pub workspace: Workspace,
    pub overview: watch::Sender<Overview>,
    /// Announces each reading of all projects, whether or not the overview differs.
    pub readings: watch::Sender<()>,
    pub surveys: Surveys,
    pub surveyor: Surveyor,
    pub placements: Placements,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
}

impl Desk {
    pub fn start(app: &AppHandle, home: &Path) -> Result<Arc<Self>> {
        let workspace = Workspace::open(Options { home: home.to_owned(), via: Via::Window })?;
        let desk = Arc::new(Self {
            app: app.clone(),
            home: home.to_owned(),
            workspace,
            overview: watch::Sender::default(),
            readings: watch::Sender::default(),
            surveys: Surveys::default(),
            surveyor: Surveyor::default(),
            placements: Placements::load(home),
            sessions: Mutex::default(),
        });
        app.manage(desk.clone());
        if platform::HAS_ONE_MENU {
            let menu = actions::menu(app, None).map_err(Problem::internal)?;
            app.set_menu(menu).map_err(Problem::internal)?;
        }
        // Before any window, whose first picture would otherwise have an empty sidebar.
        overview::read(&desk)?;
        desk.workspace.attend();
        spawn(overview::keep_current(desk.clone()));
        spawn(surveyor::sweep(desk.clone()));
        let kept = desk.clone();
        spawn(async move {
            tokio::select! {
                () = kept.placements.keep_saved() => {}
                Ok(()) = platform::asked_to_end() => kept.app.exit(0),
            }
        });
        Ok(desk)
    }

    /// Each open window's session, by its label.
    pub fn sessions(&self) -> MutexGuard<'_, HashMap<String, Arc<Session>>> {
        self.sessions.lock()
    }

    /// Quitting asks nothing, since every press is safe. It only says when a queued one goes out.
    pub fn leave(&self) {
        self.placements.save();
        let words = self.workspace.parting_words();
        self.workspace.leave();
        if let Ok(Some(words)) = words {
            notifications::say_on_leaving(words);
        }
    }
}

/// Runs work that reads much of the mirror, or a large file, off the threads that draw windows.
pub async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::internal)?
}
