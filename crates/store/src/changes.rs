//! Waking those who wait for a commit.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{AppId, DeploymentId};
use tokio::sync::{broadcast, watch};

use crate::Store;

/// Something was committed. It is a reason to read again, and a receiver that lags does just that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Change {
    App(AppId),
    /// A deployment has new lines, or has ended.
    Log(DeploymentId),
    /// A deployment is asked to stop.
    Cancel(DeploymentId),
    /// A token was revoked.
    Tokens,
    /// There is a notice to send.
    Notices,
}

pub(crate) struct Changes {
    apps: broadcast::Sender<Change>,
    /// One channel for each subject, so that a chatty build wakes only its own followers.
    watched: Mutex<HashMap<Change, watch::Sender<()>>>,
}

impl Changes {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { apps: broadcast::channel(1024).0, watched: Mutex::default() })
    }

    pub fn announce(&self, change: Change) {
        if let Change::App(_) = change {
            // Nobody may be listening.
            let _ = self.apps.send(change);
        } else if let Some(watchers) = self.watched.lock().get(&change) {
            watchers.send_replace(());
        }
    }

    pub fn watch(self: &Arc<Self>, subject: Change) -> Watch {
        let receiver = Some(self.watched.lock().entry(subject).or_default().subscribe());
        Watch { changes: self.clone(), subject, receiver }
    }

    /// For when announcements may have been missed.
    pub fn announce_all(&self, apps: impl IntoIterator<Item = AppId>) {
        apps.into_iter().for_each(|app| self.announce(Change::App(app)));
        self.watched.lock().values().for_each(|watchers| watchers.send_replace(()));
    }
}

/// Wakes its owner at each change of one subject. A clone has seen what the original has.
#[derive(Clone)]
pub struct Watch {
    changes: Arc<Changes>,
    subject: Change,
    /// `None` only during the drop.
    receiver: Option<watch::Receiver<()>>,
}

impl Watch {
    /// Covers all that has happened so far, so read after it returns.
    pub async fn changed(&mut self) {
        if let Some(receiver) = &mut self.receiver {
            receiver.changed().await.expect("a sender stays while it has receivers");
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut watched = self.changes.watched.lock();
        self.receiver = None;
        if watched.get(&self.subject).is_some_and(watch::Sender::is_closed) {
            watched.remove(&self.subject);
        }
    }
}

impl Store {
    /// Every [`Change::App`].
    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.0.changes.apps.subscribe()
    }

    /// Watches any subject but an app.
    pub fn watch(&self, subject: Change) -> Watch {
        self.0.changes.watch(subject)
    }
}
