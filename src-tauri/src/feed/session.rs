//! One window: what it wants to show, and what its page has been given.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use shiponce_protocol::{Deployment, DeploymentId, ProjectId, Result};
use shiponce_workspace::view::ProjectView;
use tauri::{Manager, WebviewWindow};
use tokio::{
    sync::{Mutex, watch},
    time::sleep_until,
};

use super::{ShownLog, Update, surveyor::Watching};
use crate::desk::Desk;

/// A web view may give up on a request that takes a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const TAIL_LINES: u64 = 64;

pub struct Session {
    pub desk: Arc<Desk>,
    label: String,
    wishes: watch::Sender<Wishes>,
    drawn: Mutex<Vec<Update>>,
}

#[derive(Default)]
struct Wishes {
    project: Option<Arc<Watching>>,
    /// An earlier deployment whose log is shown in place of the latest.
    log: Option<DeploymentId>,
    /// The deployment whose log the workspace was last asked to fetch.
    fetched: Option<DeploymentId>,
    pressed: u32,
    /// Updates that happen once, and are not part of the picture.
    messages: Vec<Update>,
    focused: bool,
    focused_at: Option<Instant>,
    /// Counts the page's loads. A page that is gone must not be sent the next one's frame.
    load: u32,
}

impl Session {
    pub fn new(desk: &Arc<Desk>, label: &str, project: Option<ProjectId>) -> Arc<Self> {
        let (wishes, drawn) = Default::default();
        let session = Self { desk: desk.clone(), label: label.to_owned(), wishes, drawn };
        session.show(project);
        Arc::new(session)
    }

    pub fn window(&self) -> Option<WebviewWindow> {
        self.desk.app.get_webview_window(&self.label)
    }

    pub fn project(&self) -> Option<ProjectId> {
        self.wishes.borrow().project.as_ref().map(|watching| watching.project)
    }

    pub fn show(&self, project: Option<ProjectId>) {
        let watching = project.map(|project| Watching::of(&self.desk, project));
        self.wishes.send_modify(|wishes| (wishes.project, wishes.log) = (watching, None));
        self.desk.placements.update(|placement| placement.project = project);
    }

    pub fn show_log(&self, deployment: Option<DeploymentId>) {
        self.wishes.send_modify(|wishes| (wishes.log, wishes.fetched) = (deployment, None));
    }

    pub fn acknowledge_press(&self, number: u32) {
        self.wishes.send_modify(|wishes| wishes.pressed = wishes.pressed.max(number));
    }

    pub fn tell(&self, message: Update) {
        self.wishes.send_modify(|wishes| wishes.messages.push(message));
    }

    pub fn set_focus(&self, focused: bool) {
        self.wishes.send_modify(|wishes| {
            wishes.focused = focused;
            wishes.focused_at = focused.then(Instant::now).or(wishes.focused_at);
        });
        if focused {
            let project = self.project();
            self.desk.placements.update(|placement| placement.project = project);
            self.desk.surveyor.ask_for_sweep();
        }
    }

    pub fn focused_at(&self) -> Option<Instant> {
        self.wishes.borrow().focused_at
    }

    pub fn is_watching(&self, project: ProjectId) -> bool {
        let focused = self.wishes.borrow().focused;
        focused && self.project() == Some(project)
    }

    /// Ends the wait of a page that is gone.
    pub fn hang_up(&self) {
        self.wishes.send_modify(|wishes| (wishes.load, wishes.pressed) = (wishes.load + 1, 0));
    }

    /// Waits until there is something new to draw. A page that has just loaded is given everything.
    pub async fn next_frame(&self, just_loaded: bool) -> Result<Vec<Update>> {
        if just_loaded {
            self.hang_up();
        }
        let mut wishes = self.wishes.subscribe();
        let load = wishes.borrow().load;
        let mut mirror = self.desk.workspace.changes();
        let mut overview = self.desk.overview.subscribe();
        let mut surveys = self.desk.surveys.changes();
        let mut drawn = self.drawn.lock().await;
        if just_loaded {
            drawn.clear();
        }
        let deadline = (Instant::now() + LONGEST_WAIT).into();
        while wishes.borrow().load == load {
            let picture = self.picture()?;
            let mut frame = picture.clone();
            frame.retain(|part| !drawn.contains(part));
            frame.extend(self.tail(&drawn, &picture));
            *drawn = picture;
            self.quietly(|wishes| frame.append(&mut wishes.messages));
            if !frame.is_empty() {
                return Ok(frame);
            }
            tokio::select! {
                _ = wishes.changed() => {}
                _ = mirror.changed() => {}
                _ = overview.changed() => {}
                _ = surveys.changed() => {}
                () = sleep_until(deadline) => break,
            }
        }
        Ok(Vec::new())
    }

    /// All that the window shows, from the mirror alone.
    pub fn picture(&self) -> Result<Vec<Update>> {
        // Read before the project, so that the state is at least as new as this press.
        let pressed = self.wishes.borrow().pressed;
        let mut project = self.shown_project()?;
        if let Some(project) = project.as_mut().filter(|it| self.desk.surveys.has_changes(it)) {
            project.note_changes();
        }
        let log = project.as_ref().map(|project| self.shown_log(project)).transpose()?.flatten();
        let survey = project.as_ref().and_then(|project| self.desk.surveys.of(project));
        let overview = self.desk.overview.borrow().clone();
        Ok(vec![
            Update::Overview(overview.with(&self.desk, project.as_ref())),
            Update::Project(project.map(Box::new)),
            Update::Survey(survey.map(Box::new)),
            Update::Log(log),
            Update::Pressed(pressed),
        ])
    }

    /// The lines that the shown log has gained between two pictures, if they are few.
    fn tail(&self, before: &[Update], after: &[Update]) -> Option<Update> {
        let length = |picture: &[Update]| {
            picture.iter().find_map(|part| match part {
                Update::Log(Some(log)) => Some((log.deployment, log.summary.lines)),
                _ => None,
            })
        };
        let (deployment, lines) = length(after)?;
        let known = length(before).filter(|(shown, _)| *shown == deployment).map_or(0, |it| it.1);
        let gained = lines.checked_sub(known).filter(|gained| (1..=TAIL_LINES).contains(gained))?;
        let rows = self.desk.workspace.log_view(deployment).rows(known, gained as usize, "");
        Some(Update::Tail(deployment, rows.ok()?))
    }

    /// The wanted project or, when that one has been removed, the first.
    fn shown_project(&self) -> Result<Option<ProjectView>> {
        let wanted = self.project();
        if let Some(Ok(project)) = wanted.map(|project| self.desk.workspace.project(project)) {
            return Ok(Some(project));
        }
        let mut projects = self.desk.workspace.projects()?;
        let place = projects.iter().position(|project| Some(project.id) == wanted).unwrap_or(0);
        let project = (place < projects.len()).then(|| projects.swap_remove(place));
        let id = project.as_ref().map(|project| project.id);
        if id != wanted {
            self.show(id);
        }
        Ok(project)
    }

    fn shown_log(&self, project: &ProjectView) -> Result<Option<ShownLog>> {
        let wanted = self.wishes.borrow().log;
        let history = wanted.map(|_| self.desk.workspace.history(project.id)).transpose()?;
        let earlier = history.iter().flatten().find(|earlier| Some(earlier.id) == wanted);
        let Some(&Deployment { id: deployment, number, status, ended_at, .. }) =
            earlier.or(project.latest.as_ref())
        else {
            return Ok(None);
        };
        let summary = self.desk.workspace.log_summary(deployment)?;
        // While the server is out of reach, the request is kept for when it is back.
        let asking = project.server.trouble.is_none().then_some(deployment);
        let mut asked = None;
        self.quietly(|wishes| asked = std::mem::replace(&mut wishes.fetched, asking));
        if asking.is_some() && asked != asking && !summary.complete {
            self.desk.workspace.fetch_log(project.id, deployment);
        }
        Ok(Some(ShownLog { deployment, number, status, ended_at, summary }))
    }

    /// Changes the wishes without waking the page.
    fn quietly(&self, change: impl FnOnce(&mut Wishes)) {
        self.wishes.send_if_modified(|wishes| {
            change(wishes);
            false
        });
    }
}
