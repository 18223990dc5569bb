//! The person's choices about a press that waits: Retry, Publish anyway and Discard.

use shiponce_protocol::{Base, Code, PressId, Problem, Result};

use crate::{
    Workspace,
    home::cannot,
    mirror::Press,
    now,
    outbox::Part,
    press::{Event, Hold, PressState, Stage},
};

impl Workspace {
    /// Sends a waiting press now. After `live_changed` it publishes anyway, as a new press.
    pub fn retry(&self, id: PressId) -> Result<PressId> {
        let retried = self.mirror.write_durably(|db| {
            let old = db.press(id)?;
            let Stage::Held { hold: Hold::LiveChanged { deployment, .. } } = old.state.stage else {
                let is_stopped = old.state.stage.is_waiting() && !old.state.stage.is_under_way();
                return if is_stopped { db.apply(id, Event::Resumed).map(|_| id) } else { Ok(id) };
            };
            let new = PressId::random();
            for part in [Part::Pack, Part::Rest] {
                let (from, to) = (self.outbox_file(id, part), self.outbox_file(new, part));
                if from.exists() {
                    std::fs::hard_link(&from, &to)
                        .or_else(|_| std::fs::copy(&from, &to).map(drop))
                        .map_err(|error| cannot("write", &to, &error))?;
                }
            }
            self.secure(new)?;
            // The person has seen that change, and no later one. As a second try, it keeps its base.
            let state =
                PressState { tries: 1, ..PressState::new(Base { last_change: Some(deployment) }) };
            let token_mark = self.logins.token_mark();
            db.add_press(Press {
                id: new,
                state,
                token_mark,
                made_at: now(),
                saved_at: now(),
                ..old
            })
            .map(|()| new)
        })?;
        self.carry(retried);
        self.sweep_outbox()?;
        Ok(retried)
    }

    /// For one who will not stay to see a notice: it waits a moment for the server's word.
    pub async fn discard_and_confirm(&self, id: PressId) -> Result<()> {
        self.discard(id)?;
        self.finish_withdrawals().await;
        if self.mirror.read(|db| db.press(id))?.state.is_wanted() {
            let hint = "Cancel its build if that is still running, or roll back";
            return Err(Problem::new(Code::TooLate, "It is too late to discard the press", hint));
        }
        Ok(())
    }

    /// The server is told too, when it can be, since a request may be on its way.
    pub fn discard(&self, id: PressId) -> Result<()> {
        let press = self.mirror.write_durably(|db| db.apply(id, Event::Discarded))?;
        if press.state.is_wanted() {
            let hint = "If its build is still running, cancel that";
            return Err(Problem::new(Code::TooLate, "That press is no longer waiting", hint));
        }
        self.carry(id);
        Ok(())
    }
}
