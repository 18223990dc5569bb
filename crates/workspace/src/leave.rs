//! What any process does as it leaves, so that no press depends on its staying.

use std::time::Duration;

use futures_util::future::join_all;
use shiponce_protocol::{Problem, Result};
use tokio::time::timeout;

use crate::{Workspace, platform, press::Stage};

/// The argument that makes either binary finish the presses that are under way.
pub const SENDER_MODE: &str = "__sender";
const WITHDRAWAL_PATIENCE: Duration = Duration::from_secs(3);

impl Workspace {
    /// Waits a moment for the servers to hear of discarded presses.
    pub async fn finish_withdrawals(&self) {
        let mut changes = self.changes();
        let is_pending = || {
            let open = self.mirror.read(|db| db.open_presses()).unwrap_or_default();
            open.iter().any(|press| press.state.stage == Stage::Withdrawing { retry_at: 0 })
        };
        let _ = timeout(WITHDRAWAL_PATIENCE, async {
            while is_pending() && changes.changed().await.is_ok() {}
        })
        .await;
    }

    /// The work of the detached sender. What it leaves waits for a window or `sync`.
    pub async fn finish_presses(&self) -> Result<()> {
        let mut open = self.mirror.read(|db| db.open_presses())?;
        open.retain(|press| press.needs_carrying());
        let results = open.iter().map(|press| self.track(press.id.into()).report());
        let reports = join_all(results).await;
        self.stop();
        reports.into_iter().try_for_each(|report| report.map(drop))
    }

    /// Stops all background work, and hands what is under way to a detached sender.
    pub fn leave(&self) {
        self.stop();
        let open = self.mirror.read(|db| db.open_presses()).unwrap_or_default();
        let carried = self.carried.lock();
        if open.iter().any(|press| press.state.stage.is_under_way() && carried.contains(&press.id))
        {
            let sender =
                platform::hidden_mode(&self.home, SENDER_MODE).and_then(|mut it| it.spawn());
            if let Err(error) = sender {
                tracing::warn!(problem = %Problem::io("start a sender", &error));
            }
        }
    }

    fn stop(&self) {
        // A press that has been shown is not lost with the last window.
        while !self.capturing.lock().is_empty() {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.leaving.cancel();
        let _ = self.sweep_outbox();
    }

    /// What to tell a person who quits while presses wait for a server.
    pub fn parting_words(&self) -> Result<Option<String>> {
        let mut open = self.mirror.read(|db| db.open_presses())?;
        open.retain(|press| press.state.stage.is_waiting() && press.state.tries > 0);
        open.retain(|press| !matches!(press.state.stage, Stage::Held { .. }));
        let (subject, pronoun) = match open.as_slice() {
            [] => return Ok(None),
            [press] => (format!("The queued publish of {} is", press.slug), "It"),
            presses => (format!("{} queued publishes are", presses.len()), "They"),
        };
        Ok(Some(format!(
            "{subject} saved. {pronoun} will go out when Shiponce is next open and the server can be \
             reached, or when you run `shiponce sync`."
        )))
    }
}
