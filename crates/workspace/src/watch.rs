//! Noticing that a project's folder has changed.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use shiponce_content::is_unwatched;
use shiponce_protocol::{Code, Problem, ProjectId, Result};
use tokio::{sync::mpsc, time::sleep};

use crate::Workspace;

/// An editor's save is several events. They are told as one.
const SETTLE: Duration = Duration::from_millis(60);

pub struct FolderWatch {
    root: PathBuf,
    watcher: RecommendedWatcher,
    changed: mpsc::Receiver<()>,
    new_folders: mpsc::UnboundedReceiver<PathBuf>,
}

impl Workspace {
    /// It blocks while it walks the folder.
    pub fn watch_folder(&self, id: ProjectId) -> Result<FolderWatch> {
        let root = self.placed(id)?.0.folder;
        let ((tell, changed), (tell_of_folder, new_folders)) =
            (mpsc::channel(1), mpsc::unbounded_channel());
        let (top, home) = (root.clone(), self.home.path().to_owned());
        let on_event = move |event: notify::Result<Event>| {
            let event = event.unwrap_or_default();
            let matters = |path: &&PathBuf| {
                !path.starts_with(&home) && !is_unwatched(path.strip_prefix(&top).unwrap_or(path))
            };
            // Our own reading of the folder is an event too.
            if event.kind.is_access()
                || (!event.paths.is_empty() && !event.paths.iter().any(|it| matters(&it)))
            {
                return;
            }
            if matches!(
                event.kind,
                EventKind::Create(_) | EventKind::Modify(notify::event::ModifyKind::Name(_))
            ) {
                for folder in event.paths.iter().filter(matters).filter(|path| path.is_dir()) {
                    let _ = tell_of_folder.send(folder.clone());
                }
            }
            let _ = tell.try_send(());
        };
        let watcher = notify::recommended_watcher(on_event).map_err(cannot_watch)?;
        let mut watch = FolderWatch { root: root.clone(), watcher, changed, new_folders };
        watch.add(&root).map_err(cannot_watch)?;
        Ok(watch)
    }
}

impl FolderWatch {
    pub async fn changed(&mut self) {
        self.changed.recv().await;
        sleep(SETTLE).await;
        let _ = self.changed.try_recv();
        while let Ok(folder) = self.new_folders.try_recv() {
            let _ = self.add(&folder);
        }
    }

    /// Folder by folder, since a recursive watch can't leave out `node_modules`.
    fn add(&mut self, folder: &Path) -> notify::Result<()> {
        self.watcher.watch(folder, RecursiveMode::NonRecursive)?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let is_wanted = !is_unwatched(path.strip_prefix(&self.root).unwrap_or(&path));
            if is_wanted && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.add(&path)?;
            }
        }
        Ok(())
    }
}

fn cannot_watch(error: notify::Error) -> Problem {
    Problem::new(
        Code::Io,
        format!("Can't watch the folder: {error}"),
        "It is looked at now and then instead",
    )
}
