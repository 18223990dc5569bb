//! Carrying a press from stage to stage.
//!
//! One process sends a press at a time, and holds a file lock while it does. Others that care keep
//! trying the lock, so a press whose sender dies is taken over at once. Following needs no lock.

use std::time::Duration;

use shiponce_protocol::{DeploymentId, PressId, ProjectId, Result};
use tokio::time::{sleep, timeout};
use tracing::Instrument;

use crate::{
    Workspace,
    home::FileLock,
    lock,
    mirror::{Db, Press},
    outbox::Part,
    press::{Ending, Event, Stage},
    remote::{is_due, next_try},
};

const LOCK_POLL: Duration = Duration::from_millis(100);
const FOR_ITS_OWNER: Duration = Duration::from_secs(2);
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
        if !lock(&self.carried).insert(id) {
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
            for press in db.open_presses_of(project)? {
                let running = db.app(&press.server, press.app)?.and_then(|app| app.running);
                if press
                    .state
                    .stage
                    .awaited()
                    .is_some_and(|id| running.is_none_or(|it| it.id != id))
                {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        while self.mirror.read(is_left)? {
            self.carry_all_of(project)?;
            let _ = changes.changed().await;
        }
        Ok(())
    }

    /// Sends the chosen presses again.
    pub(crate) fn resume(&self, is_chosen: impl Fn(&Press) -> bool) -> Result<Vec<PressId>> {
        let mut presses = self.mirror.read(|db| db.open_presses())?;
        presses.retain(|press| !press.state.stage.is_under_way() && is_chosen(press));
        let ids: Vec<PressId> = presses.iter().map(|press| press.id).collect();
        if !ids.is_empty() {
            self.mirror.write(|db| {
                for press in &presses {
                    if db.press(press.id)?.state == press.state {
                        db.apply(press.id, Event::Resumed)?;
                    }
                }
                Ok(())
            })?;
        }
        ids.iter().for_each(|&id| self.carry(id));
        Ok(ids)
    }

    async fn carry_while_needed(&self, id: PressId) -> Result<()> {
        let mut held = None;
        loop {
            let press = {
                // Read under this lock, or a call to `carry` just before we leave would be lost.
                let mut carried = lock(&self.carried);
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
            let is_following = press.state.stage.awaited().is_some();
            if held.is_none() && self.lacks_its_token(&press).await? {
                sleep(FOR_ITS_OWNER).await;
                if is_following || self.mirror.read(|db| db.press(id))?.state != press.state {
                    continue;
                }
            }
            if is_following {
                held = None;
            } else if held.is_none() {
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
        }
    }

    /// A terminal can have a token in its environment that a window does not.
    async fn lacks_its_token(&self, press: &Press) -> Result<bool> {
        let server = press.server.clone();
        let may_be_own = press.actor.via == self.actor.via && press.made_at >= self.opened_at;
        if may_be_own || server.url().is_none() {
            return Ok(false);
        }
        let lack = self.blocking(move |workspace| Ok(workspace.token(&server).err())).await?;
        let is_lacking = lack.is_some();
        lock(&self.logins.lacking).insert(press.server.clone(), lack);
        Ok(is_lacking)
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
        match self.follow(&press.server, deployment).await {
            Ok(end) => {
                Event::Ended(deployment, Ending::of(&end, next_try(press.state.tries, None)))
            }
            Err(problem) => {
                tracing::info!(%problem, "the deployment can't be followed");
                sleep(AFTER_A_FAULT).await;
                Event::Resumed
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
