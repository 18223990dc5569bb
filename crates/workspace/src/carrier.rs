//! Carrying a press from stage to stage.
//!
//! One process sends a press at a time, and holds a file lock while it does. Others that care keep
//! trying the lock, so a press whose sender dies is taken over at once. Following needs no lock.

use std::time::Duration;

use shiponce_protocol::{Code, DeploymentId, PressId, Problem, ProjectId, Result};
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use crate::{
    Workspace,
    home::FileLock,
    mirror::{Db, Press},
    outbox::Part,
    press::{Ending, Event, Stage},
    remote::{is_due, next_try},
};

const LOCK_POLL: Duration = Duration::from_millis(100);
/// The head start that a press's maker has over a process with another token.
const FOR_ITS_MAKER: Duration = Duration::from_secs(2);
const AFTER_A_REFUSAL: Duration = Duration::from_secs(10);
const AFTER_A_FAULT: Duration = Duration::from_secs(1);

impl Press {
    /// Whether there is something to do for it now.
    pub(crate) fn needs_carrying(&self) -> bool {
        match self.state.stage {
            Stage::Withdrawing { retry_at } => is_due(retry_at, self.moved_at),
            ref stage => stage.is_under_way(),
        }
    }
}

impl Workspace {
    /// Sees to it that some process carries the press, until it ends or has to wait.
    pub(crate) fn carry(&self, id: PressId) {
        if !self.carried.lock().insert(id) {
            return;
        }
        let workspace = self.clone();
        let carrying = async move {
            while let Err(problem) = workspace.carry_while_needed(id).await {
                tracing::warn!(%problem, "the press can't be carried just now");
                sleep(AFTER_A_FAULT).await;
            }
        };
        let field = tracing::field::Empty;
        self.spawn(
            carrying.instrument(tracing::info_span!("press", %id, app = field, deployment = field)),
        );
    }

    /// Also picks up the project's presses that a killed process left.
    pub(crate) fn carry_all_of(&self, project: ProjectId) -> Result<()> {
        let open = self.mirror.read(|db| db.open_presses_of(project))?;
        open.iter().filter(|press| press.needs_carrying()).for_each(|press| self.carry(press.id));
        Ok(())
    }

    /// Picks up presses that were left, and returns once none waits for a build that has ended.
    pub async fn catch_up_presses(&self, project: ProjectId) -> Result<()> {
        let mut changes = self.changes();
        let is_left = |db: &Db| {
            let open = db.open_presses_of(project)?;
            let runs = open.iter().map(|press| db.awaited_still_runs(press));
            Ok(runs.collect::<Result<Vec<_>>>()?.contains(&Some(false)))
        };
        while self.mirror.read(is_left)? {
            self.carry_all_of(project)?;
            let _ = changes.changed().await;
        }
        Ok(())
    }

    /// Sends the chosen presses again.
    pub(crate) fn resume(&self, is_chosen: impl Fn(&Press) -> bool) -> Result<()> {
        let mut presses = self.mirror.read(|db| db.open_presses())?;
        presses.retain(|press| !press.state.stage.is_under_way() && is_chosen(press));
        if !presses.is_empty() {
            self.mirror.write(|db| {
                for press in &presses {
                    if db.press(press.id)?.state == press.state {
                        db.apply(press.id, Event::Resumed)?;
                    }
                }
                Ok(())
            })?;
        }
        presses.iter().for_each(|press| self.carry(press.id));
        Ok(())
    }

    async fn carry_while_needed(&self, id: PressId) -> Result<()> {
        let mut held = None;
        loop {
            let press = {
                // Read under this lock, or a call to `carry` just before we leave would be lost.
                let mut carried = self.carried.lock();
                let press = self.mirror.read(|db| db.press(id))?;
                if !press.needs_carrying() {
                    drop(held);
                    carried.remove(&id);
                    if press.ended_at().is_some() {
                        self.clear_outbox(id);
                    }
                    return Ok(());
                }
                press
            };
            tracing::Span::current().record("app", tracing::field::display(press.app));
            if press.state.stage.awaited().is_some() {
                held = None;
            } else if held.is_none() {
                if self.may_lack_its_token(&press)
                    && timeout(FOR_ITS_MAKER, self.until_changed(&press)).await.is_ok()
                {
                    continue;
                }
                held = FileLock::take_if_free(&self.outbox_file(id, Part::Lock))?;
                if held.is_none() {
                    let _ = timeout(LOCK_POLL, self.until_changed(&press)).await;
                }
                continue;
            }
            tokio::select! {
                biased;
                moved = self.move_on(&press) => moved?,
                changed = self.until_changed(&press) => changed?,
            }
            self.logins.refusals.lock().remove(&id);
        }
    }

    /// A terminal can have a token in its environment that a window does not.
    fn may_lack_its_token(&self, press: &Press) -> bool {
        press.server.url().is_some() && press.token_mark != self.logins.token_mark()
    }

    pub(crate) fn is_about_our_token(&self, refusal: &Problem, press: &Press) -> bool {
        matches!(refusal.code, Code::Unauthorized | Code::Forbidden)
            && self.may_lack_its_token(press)
    }

    async fn move_on(&self, press: &Press) -> Result<()> {
        let event = match press.state.stage {
            Stage::Behind { deployment } | Stage::Following { deployment, .. } => {
                self.await_end(press, deployment).await
            }
            Stage::Withdrawing { .. } => self.withdraw(press).await,
            _ => self.send(press).await,
        };
        // A press is shown as waiting only once its bytes are safe.
        let next = press.state.clone().after(event.clone()).stage;
        let waiting = press.clone();
        if next.is_waiting() && next != Stage::Sending {
            self.blocking(move |workspace| workspace.secure_whole(&waiting)).await?;
        }
        tracing::info!(?event, ?next);
        self.mirror.write(|db| {
            if let Event::Withdrawn(Some(_)) = event {
                db.add_notice(&format!(
                    "A press of {} had already reached the server when it was discarded, so it was \
                     not stopped. Cancel it, or roll back.",
                    press.slug
                ))?;
            }
            db.apply(press.id, event).map(drop)
        })
    }

    async fn await_end(&self, press: &Press, deployment: DeploymentId) -> Event {
        tracing::Span::current().record("deployment", tracing::field::display(deployment));
        loop {
            let forgetting = async {
                sleep(AFTER_A_FAULT).await;
                self.logins.refusals.lock().remove(&press.id);
                std::future::pending().await
            };
            let followed = tokio::select! {
                followed = self.follow(&press.server, deployment) => followed,
                never = forgetting => never,
            };
            match followed {
                Ok(end) => {
                    let retry_at = next_try(press.state.tries, None);
                    return Event::Ended(deployment, Ending::of(&end, retry_at));
                }
                // Our token's refusal says nothing of the press.
                Err(refusal) if self.is_about_our_token(&refusal, press) => {
                    self.logins.refusals.lock().insert(press.id, refusal);
                    sleep(AFTER_A_REFUSAL).await;
                }
                Err(problem) => {
                    tracing::info!(%problem, "the deployment can't be followed");
                    sleep(AFTER_A_FAULT).await;
                    return Event::Resumed;
                }
            }
        }
    }

    /// Resolves when another window or process has replaced or discarded the press.
    async fn until_changed(&self, press: &Press) -> Result<()> {
        let mut changes = self.changes();
        while self.mirror.read(|db| db.press(press.id))?.state == press.state {
            let _ = changes.changed().await;
        }
        Ok(())
    }
}
