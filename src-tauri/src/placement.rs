//! The size and project of the window that was used last, kept for the next one.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use shiponce_protocol::ProjectId;
use tokio::sync::watch;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub width: f64,
    pub height: f64,
    pub maximized: bool,
    pub project: Option<ProjectId>,
}

pub struct Placements {
    file: PathBuf,
    latest: watch::Sender<Placement>,
}

impl Placements {
    pub fn load(home: &Path) -> Self {
        let file = home.join("desktop/window.json");
        let saved = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let first = Placement { width: 1080.0, height: 720.0, maximized: false, project: None };
        Self { file, latest: watch::Sender::new(saved.unwrap_or(first)) }
    }

    pub fn latest(&self) -> Placement {
        *self.latest.borrow()
    }

    pub fn update(&self, change: impl FnOnce(&mut Placement)) {
        self.latest.send_if_modified(|placement| {
            let before = *placement;
            change(placement);
            *placement != before
        });
    }

    /// Saves each change, at a pace that a drag of the window's edge can't raise.
    pub async fn keep_saved(&self) {
        let mut changes = self.latest.subscribe();
        loop {
            self.save();
            tokio::time::sleep(Duration::from_millis(250)).await;
            let _ = changes.changed().await;
        }
    }

    pub fn save(&self) {
        let text = serde_json::json!(self.latest()).to_string();
        if let Err(error) = fs::write(&self.file, text) {
            tracing::warn!(%error, "the window's size can't be saved");
        }
    }
}
