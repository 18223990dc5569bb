//! The system's dialogs for choosing a file or folder. `None` means that the person backed out.

use std::path::{Path, PathBuf};

use tauri::Wry;
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, FilePath};
use tokio::sync::oneshot;

use crate::feed::Session;

type Answer = Box<dyn FnOnce(Option<FilePath>) + Send>;

pub async fn choose_folder(session: &Session, title: &str) -> Option<PathBuf> {
    ask(session, title, FileDialogBuilder::pick_folder).await
}

pub async fn choose_file(session: &Session, title: &str, near: &Path) -> Option<PathBuf> {
    ask(session, title, |dialog, answer| dialog.set_directory(near).pick_file(answer)).await
}

pub async fn choose_new_file(session: &Session, title: &str, name: &str) -> Option<PathBuf> {
    ask(session, title, |dialog, answer| dialog.set_file_name(name).save_file(answer)).await
}

async fn ask(
    session: &Session,
    title: &str,
    open: impl FnOnce(FileDialogBuilder<Wry>, Answer),
) -> Option<PathBuf> {
    let (answer, answered) = oneshot::channel();
    let dialog = session.desk.app.dialog().file().set_title(title).set_parent(&session.window()?);
    // Left to itself, GTK starts on recent files, where a typed folder can't be chosen.
    let dialog = dialog.set_directory(std::env::home_dir().unwrap_or_default());
    open(dialog, Box::new(|path| drop(answer.send(path))));
    answered.await.ok()??.into_path().ok()
}
