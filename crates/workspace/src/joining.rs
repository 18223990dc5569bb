//! Whether a new press adds nothing to the workspace's last one, so that no request is sent.
//!
//! Joining only saves a request. In doubt the press is sent, and the server joins it to its build.

use std::{sync::atomic::Ordering, time::Duration};

use shiponce_protocol::{Intent, Millis, PressId, ProjectId, Result, Via};

use crate::{
    Workspace,
    home::FileLock,
    mirror::{Db, Press},
    now,
    outbox::Part,
    press::{Outcome, Stage},
};

const DOUBLE_CLICK_MS: Millis = 750;
/// A press that was saved within this long may not have been picked up yet.
const JUST_SAVED_MS: Millis = 2_000;
const CATCH_UP: Duration = Duration::from_secs(2);

impl Workspace {
    /// A build that the mirror shows may have ended long ago, if nobody stayed to follow it. Says
    /// whether the mirror's word on it can be believed.
    pub(crate) async fn confirm_running(&self, project: ProjectId) -> Result<bool> {
        let open = self.mirror.read(|db| db.open_presses_of(project))?;
        if self.is_attending.load(Ordering::Relaxed)
            || open.iter().all(|it| it.state.stage.awaited().is_none())
        {
            return Ok(true);
        }
        Ok(matches!(tokio::time::timeout(CATCH_UP, self.refresh(project)).await, Ok(Ok(()))))
    }

    pub(crate) fn press_to_join(
        &self,
        db: &Db,
        new: &Press,
        is_confirmed: bool,
    ) -> Result<Option<PressId>> {
        let last = db.last_press(new.project, new.intent.target())?;
        let Some(last) = last.filter(|last| new.asks_the_same_as(last)) else { return Ok(None) };
        let is_in_flight = match &last.state.stage {
            Stage::Sending if last.state.tries == 0 => {
                (0..=JUST_SAVED_MS).contains(&(now() - last.saved_at))
                    || FileLock::take_if_free(&self.outbox_file(last.id, Part::Lock))?.is_none()
            }
            Stage::Behind { .. } | Stage::Following { .. } => {
                is_confirmed
                    && db.trouble(&last.server)?.is_none()
                    && db.awaited_still_runs(&last)? == Some(true)
            }
            // It was still running when this press arrived, and ended while the snapshot was taken.
            Stage::Done { outcome: Outcome::Published { .. } } => {
                (new.made_at..=now()).contains(&last.moved_at)
            }
            _ => false,
        };
        let is_double_click = new.actor.via == Via::Window
            && (new.made_at - last.made_at).abs() <= DOUBLE_CLICK_MS
            && !matches!(last.state.stage, Stage::Done { outcome: Outcome::Canceled { .. } });
        Ok((is_in_flight || is_double_click).then_some(last.id))
    }
}

impl Press {
    fn asks_the_same_as(&self, last: &Press) -> bool {
        let same_intent = match (self.intent, last.intent) {
            (
                Intent::Publish { snapshot, rebuild, .. },
                Intent::Publish { snapshot: other, rebuild: other_rebuild, .. },
            ) => snapshot == other && (!rebuild || (other_rebuild && last.ended_at().is_none())),
            (intent, other) => intent == other,
        };
        let is_forcing = self.state.base.is_none() && last.state.base.is_some();
        same_intent
            && (&self.server, self.app, &self.variables)
                == (&last.server, last.app, &last.variables)
            && last.state.is_wanted()
            && !is_forcing
    }
}
