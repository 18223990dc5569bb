//! One running app for each data folder.
//!
//! The app holds a file lock. A later launch finds it held, and leaves a note in a folder that the
//! app watches. The app opens a window for each note, and takes the note away as its answer.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use notify::{RecursiveMode, Watcher};
use shiponce_protocol::{Code, Problem, Result};

use crate::{desk::Desk, windows};

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Instance {
    _lock: File,
    notes: PathBuf,
}

impl Instance {
    /// `None` means that the running app has taken the request.
    pub fn become_or_ask(home: &Path, folder: Option<&Path>) -> Result<Option<Self>> {
        Self::meet(&home.join("desktop"), folder).map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => Problem::new(
                Code::Io,
                "Shiponce is already running, and does not answer",
                "End the running `shiponce-desktop`, then start it again",
            ),
            _ => Problem::io(format!("use {}", home.display()), &error),
        })
    }

    fn meet(place: &Path, folder: Option<&Path>) -> io::Result<Option<Self>> {
        let notes = place.join("launches");
        fs::create_dir_all(&notes)?;
        let lock = File::create(place.join("instance.lock"))?;
        let note = notes.join(std::process::id().to_string());
        let deadline = Instant::now() + PATIENCE;
        let mut asked = false;
        // The lock is tried again and again: its holder may be on its way out.
        while Instant::now() < deadline {
            if asked && !note.exists() {
                return Ok(None);
            }
            match lock.try_lock() {
                Ok(()) => {
                    let _ = fs::remove_file(&note);
                    return Ok(Some(Self { _lock: lock, notes }));
                }
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if asked => thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::WouldBlock) => {
                    let draft = place.join(format!("launch-{}", std::process::id()));
                    fs::write(&draft, serde_json::to_vec(&folder)?)?;
                    fs::rename(draft, &note)?;
                    asked = true;
                }
            }
        }
        fs::remove_file(note)?;
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Opens a window for each later launch, and keeps the lock for as long as the process lives.
    pub fn serve(self, desk: Arc<Desk>) {
        thread::spawn(move || {
            let runtime = tauri::async_runtime::handle();
            let _in_runtime = runtime.inner().enter();
            if let Err(error) = self.take_notes(&desk) {
                tracing::warn!(%error, "later launches can't be heard");
            }
            std::mem::forget(self);
        });
    }

    fn take_notes(&self, desk: &Arc<Desk>) -> notify::Result<()> {
        let (sender, events) = mpsc::channel::<notify::Result<notify::Event>>();
        let mut watcher = notify::recommended_watcher(sender)?;
        watcher.watch(&self.notes, RecursiveMode::NonRecursive)?;
        // Listing the folder is itself an event.
        let mut changes = events.iter().flatten().filter(|event| !event.kind.is_access());
        loop {
            for note in fs::read_dir(&self.notes)?.flatten() {
                let Ok(text) = fs::read(note.path()) else { continue };
                let folder: Option<PathBuf> = serde_json::from_slice(&text).unwrap_or_default();
                if let Err(problem) = windows::open_on_launch(desk, folder.as_deref()) {
                    tracing::warn!(%problem, "a later launch got no window");
                }
                let _ = fs::remove_file(note.path());
            }
            if changes.next().is_none() {
                return Ok(());
            }
        }
    }
}
