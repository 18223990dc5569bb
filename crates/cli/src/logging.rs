//! Log files: one a day for each kind of process, and the last week of them.

use std::path::Path;

use tracing_appender::rolling::{Builder, RollingFileAppender, Rotation};
use tracing_subscriber::EnvFilter;

pub fn filter() -> EnvFilter {
    EnvFilter::try_from_env("SHIPONCE_LOG").unwrap_or_else(|_| EnvFilter::new("warn,shiponce=info"))
}

pub fn log_files(folder: &Path, name: &str) -> Option<RollingFileAppender> {
    std::fs::create_dir_all(folder).ok()?;
    let daily = Builder::new().rotation(Rotation::DAILY).max_log_files(7);
    daily.filename_prefix(name).filename_suffix("log").build(folder).ok()
}

/// A process that can't write its log still does its work.
pub fn start_log_files(home: &Path, name: &str) {
    let folder = shiponce_workspace::log_folder(home).ok();
    if let Some(files) = folder.and_then(|folder| log_files(&folder, name)) {
        let subscriber = tracing_subscriber::fmt().with_env_filter(filter()).with_writer(files);
        let _ = subscriber.with_ansi(false).log_internal_errors(false).try_init();
    }
}
