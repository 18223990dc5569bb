//! Presses. A press that has not ended is this workspace's claim on its project.

use rusqlite::params;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{
    Actor, AppId, Code, Hash, Intent, Millis, PressId, Problem, ProjectId, Result, Slug, Target,
    Variable,
};

use super::{Db, json};
use crate::{
    now,
    press::{Event, Outcome, PressState, Stage},
    server::Server,
    view::Upload,
};

/// How long an ended press can still be asked about.
const KEPT_MS: Millis = 7 * 24 * 3_600_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Press {
    pub id: PressId,
    pub project: ProjectId,
    pub server: Server,
    pub app: AppId,
    pub slug: Slug,
    pub intent: Intent,
    /// The app's variables when it was made. A press made under others is not the same press.
    pub variables: Vec<Variable>,
    pub actor: Actor,
    /// Stands for the token in its maker's environment, which other processes may not share.
    pub token_mark: Option<Hash>,
    pub sequence: i64,
    pub made_at: Millis,
    /// When its snapshot had been taken.
    pub saved_at: Millis,
    /// When it last changed stage.
    pub moved_at: Millis,
    pub state: PressState,
    /// Whether the server holds the whole snapshot, or the outbox does.
    pub is_whole: bool,
    pub upload: Option<Upload>,
}

impl Press {
    pub fn ended_at(&self) -> Option<Millis> {
        matches!(self.state.stage, Stage::Done { .. }).then_some(self.moved_at)
    }
}

impl Db<'_> {
    pub fn press(&self, id: PressId) -> Result<Press> {
        self.one("SELECT data FROM presses WHERE id = ?1", [id.to_string()])?.ok_or_else(|| {
            let message = format!("This workspace knows no press {id}");
            Problem::new(Code::NotFound, message, "Look at the project's status")
        })
    }

    /// Whether, as far as the mirror knows, the build that a press waits for still runs.
    pub fn awaited_still_runs(&self, press: &Press) -> Result<Option<bool>> {
        let Some(awaited) = press.state.stage.awaited() else { return Ok(None) };
        let running = self.app(&press.server, press.app)?.and_then(|app| app.running);
        Ok(Some(running.is_some_and(|it| it.id == awaited)))
    }

    /// Oldest first.
    pub fn open_presses(&self) -> Result<Vec<Press>> {
        self.all("SELECT data FROM presses WHERE ended_at IS NULL ORDER BY sequence", [])
    }

    /// Oldest first.
    pub fn open_presses_of(&self, project: ProjectId) -> Result<Vec<Press>> {
        let sql =
            "SELECT data FROM presses WHERE project = ?1 AND ended_at IS NULL ORDER BY sequence";
        self.all(sql, [project.to_string()])
    }

    pub fn last_press(&self, project: ProjectId, target: Target) -> Result<Option<Press>> {
        self.one(
            "SELECT data FROM presses
             WHERE project = ?1 AND coalesce(data -> '$.intent.target', '\"live\"') = ?2
             ORDER BY sequence DESC LIMIT 1",
            [project.to_string(), json(&target)],
        )
    }

    /// Numbers the press, and puts it in the place of the one that was waiting.
    pub fn add_press(&self, mut press: Press) -> Result<()> {
        // Never below the clock, so that a mirror restored from a backup does not count backwards.
        let sql = "UPDATE workspace SET sequence = max(sequence + 1, ?1) RETURNING sequence";
        press.sequence = self.rows(sql, [now()], |row| row.get(0))?[0];
        for earlier in self.open_presses_of(press.project)? {
            if earlier.intent.target() == press.intent.target() {
                self.apply(earlier.id, Event::Replaced(press.id))?;
            }
        }
        self.execute("DELETE FROM presses WHERE ended_at < ?1", [now() - KEPT_MS])?;
        self.change_project(press.project, |project| {
            (project.remark, project.is_tentative) = (None, false)
        })?;
        self.save_press(&press)
    }

    pub fn change_press(&self, id: PressId, change: impl FnOnce(&mut Press)) -> Result<()> {
        let mut press = self.press(id)?;
        change(&mut press);
        self.save_press(&press)
    }

    /// The only way in which a press changes stage.
    pub fn apply(&self, id: PressId, event: Event) -> Result<Press> {
        let mut press = self.press(id)?;
        let state = press.state.clone().after(event);
        if state == press.state {
            return Ok(press);
        }
        let last = self.last_press(press.project, press.intent.target())?;
        let newer = last.as_ref().filter(|last| last.id != id);
        let state = state.yielding_to(newer.map(|newer| (newer.id, &newer.state)));
        press.is_whole |= matches!(state.stage, Stage::Following { .. });
        (press.state, press.upload, press.moved_at) = (state, None, now());
        if let Stage::Done { outcome } = &press.state.stage
            && matches!(outcome, Outcome::Refused { .. } | Outcome::Unchanged { .. })
            && let Ok(project) = self.project(press.project)
        {
            self.remark(project, &press.server, outcome.clone())?;
        }
        self.save_press(&press)?;
        Ok(press)
    }

    fn save_press(&self, press: &Press) -> Result<()> {
        let (id, project) = (press.id.to_string(), press.project.to_string());
        self.execute(
            "REPLACE INTO presses VALUES (?1, ?2, ?3, ?4, ?5)",
            params![id, project, press.sequence, press.ended_at(), json(press)],
        )
        .map(drop)
    }
}
