//! One press, told as a story from start to end, for a terminal or an agent.

use std::time::{Duration, Instant};

use shiponce_protocol::{
    Code, Deployment, DeploymentId, LogLine, PressId, Problem, ProjectId, Result,
};
use tokio::{sync::watch, time::timeout};

use crate::{
    Pressed, Workspace,
    mirror::Press,
    press::{Outcome, Stage},
    view::{Report, Upload, Verdict},
};

/// A follower that can't reach the server for this long reports its press as queued.
const PATIENCE: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_secs(1);
const LINES_AT_ONCE: usize = 16_384;

#[derive(Clone, Debug)]
pub enum News {
    Uploading(Upload),
    /// The lines that follow are this deployment's, from its first.
    Watching(Box<Deployment>, Role),
    Lines(Vec<LogLine>),
    Reconnecting(Problem),
    Ended(Report),
}

/// What a deployment is to the press.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Started,
    /// It has this press's content, and another press started it.
    Joined,
    /// It has other content. The press is next.
    Ahead,
}

pub struct Tracker {
    workspace: Workspace,
    pressed: Pressed,
    changes: watch::Receiver<()>,
    /// Whether a newer press, with other content, has taken its place. `pressed` is then that one.
    is_superseded: bool,
    original: Option<Press>,
    watched: Option<(DeploymentId, Role)>,
    /// `None` if no lines are wanted.
    told_lines: Option<u64>,
    told_upload: Option<Upload>,
    away_since: Option<Instant>,
}

impl From<PressId> for Pressed {
    fn from(id: PressId) -> Self {
        Self { id, joined: false, remarks: Vec::new() }
    }
}

impl Workspace {
    pub fn project_of_press(&self, press: PressId) -> Result<ProjectId> {
        Ok(self.mirror.read(|db| db.press(press))?.project)
    }

    /// The project's newest press that has not ended.
    pub fn open_press(&self, project: ProjectId) -> Result<Option<PressId>> {
        let open = self.mirror.read(|db| db.open_presses_of(project))?;
        Ok(open.iter().rfind(|press| press.state.is_wanted()).map(|press| press.id))
    }

    /// The press is carried for as long as it is tracked, whichever process made it.
    pub fn track(&self, pressed: Pressed) -> Tracker {
        Tracker {
            workspace: self.clone(),
            pressed,
            changes: self.changes(),
            is_superseded: false,
            original: None,
            watched: None,
            told_lines: Some(0),
            told_upload: None,
            away_since: None,
        }
    }
}

impl Tracker {
    pub fn without_lines(self) -> Self {
        Self { told_lines: None, ..self }
    }

    pub async fn report(self) -> Result<Report> {
        let mut tracker = self.without_lines();
        loop {
            if let News::Ended(report) = tracker.next().await? {
                return Ok(report);
            }
        }
    }

    /// How the press stands, for one who does not wait for its end.
    pub fn report_so_far(&self) -> Result<Report> {
        self.workspace
            .mirror
            .read(|db| Report::of(db, &db.press(self.pressed.id)?, self.pressed.joined))
    }

    /// Nothing is lost if this future is dropped.
    pub async fn next(&mut self) -> Result<News> {
        loop {
            self.changes.mark_unchanged();
            if let Some(news) = self.look()? {
                return Ok(news);
            }
            let _ = timeout(TICK, self.changes.changed()).await;
        }
    }

    fn look(&mut self) -> Result<Option<News>> {
        let mirror = self.workspace.mirror.clone();
        // The press is read first: a stage moves on only after its deployment's last line is saved.
        let press = mirror.read(|db| db.press(self.pressed.id))?;
        if press.needs_carrying() {
            self.workspace.carry(press.id);
        }
        if let (Some((deployment, _)), Some(told)) = (self.watched, &mut self.told_lines) {
            let lines = self.workspace.log_lines(deployment, *told, LINES_AT_ONCE)?;
            if let Some(last) = lines.last() {
                *told = last.number;
                return Ok(Some(News::Lines(lines)));
            }
        }
        let original = self.original.get_or_insert_with(|| press.clone()).intent;
        if let Stage::Done { outcome: Outcome::Replaced { by } } = press.state.stage {
            let newer = mirror.read(|db| db.press(by))?.intent;
            self.is_superseded = newer != original
                && (newer.snapshot().is_none() || newer.snapshot() != original.snapshot());
            self.pressed = Pressed { joined: true, ..by.into() };
            return self.look();
        }
        let watched = self.concerns(&press.state.stage);
        let is_moving = press.state.stage.is_under_way();
        if self.is_superseded && !(is_moving && press.state.stage.is_waiting()) {
            let report = self.report_so_far()?;
            let snapshot = original.snapshot();
            let superseded =
                Report { outcome: Verdict::Superseded, snapshot, url: None, error: None, ..report };
            return Ok(Some(News::Ended(superseded)));
        }
        if let Some((id, role)) =
            watched.filter(|(id, _)| self.watched.is_none_or(|(told, _)| told != *id))
            && let Some(deployment) = mirror.read(|db| db.deployment(id))?
        {
            (self.watched, self.told_lines) = (watched, self.told_lines.map(|_| 0));
            return Ok(Some(News::Watching(Box::new(deployment), role)));
        }
        if !is_moving && !matches!(press.state.stage, Stage::Withdrawing { retry_at: 0 }) {
            return Ok(Some(News::Ended(self.report_so_far()?)));
        }
        if press.upload != self.told_upload {
            self.told_upload = press.upload;
            return Ok(press.upload.map(News::Uploading));
        }
        // A refusal in the mirror may be of another process's token.
        let away = mirror.read(|db| db.trouble(&press.server))?;
        let refusal = self.workspace.logins.refusals.lock().get(&press.id).cloned();
        let trouble = away.filter(|it| it.code != Code::Unauthorized).or(refusal);
        let trouble = trouble.filter(|_| watched.is_some());
        Ok(match (trouble, self.away_since) {
            (None, _) => self.away_since.take().and(None),
            (Some(problem), None) => {
                self.away_since = Some(Instant::now());
                Some(News::Reconnecting(problem))
            }
            (Some(problem), Some(since)) if since.elapsed() > PATIENCE => {
                let report = self.report_so_far()?;
                Some(News::Ended(Report {
                    outcome: Verdict::Queued,
                    error: Some(problem),
                    ..report
                }))
            }
            (Some(_), Some(_)) => None,
        })
    }

    fn concerns(&self, stage: &Stage) -> Option<(DeploymentId, Role)> {
        let own = if self.pressed.joined { Role::Joined } else { Role::Started };
        match *stage {
            Stage::Behind { deployment } => Some((deployment, Role::Ahead)),
            Stage::Following { deployment, joined: true }
            | Stage::Done { outcome: Outcome::Followed { deployment } } => {
                Some((deployment, Role::Joined))
            }
            Stage::Following { deployment, .. }
            | Stage::Done {
                outcome:
                    Outcome::Published { deployment }
                    | Outcome::Failed { deployment, .. }
                    | Outcome::Canceled { deployment, .. },
            } => Some((deployment, own)),
            _ => None,
        }
    }
}
