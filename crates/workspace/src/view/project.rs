//! A project's state, from what the mirror holds.

use shiponce_content::Overrides;
use shiponce_protocol::{
    Action, App, Deployment, DeploymentId, Millis, Problem, ProjectId, Result, Status, Target,
};

use super::{PressView, ProjectView, ServerView, Settings, State, words};
use crate::{
    Workspace,
    mirror::{Db, Press, Project, Remark},
    press::{Outcome, Stage},
    server::Server,
};

/// The usual time is the median of the successful publishes among this many deployments.
const RECENT: u32 = 8;

impl Workspace {
    /// In the order of their names.
    pub fn projects(&self) -> Result<Vec<ProjectView>> {
        let mut views: Vec<ProjectView> = self.mirror.read(|db| {
            db.projects()?
                .into_iter()
                .filter(|project| !project.is_tentative)
                .map(|project| self.view(db, project))
                .collect()
        })?;
        views.sort_by_cached_key(|view| (view.name.to_lowercase(), view.folder.clone()));
        Ok(views)
    }

    pub fn project(&self, id: ProjectId) -> Result<ProjectView> {
        self.mirror.read(|db| self.view(db, db.project(id)?))
    }

    /// Newest first.
    pub fn history(&self, id: ProjectId) -> Result<Vec<Deployment>> {
        let (project, server) = self.placed(id)?;
        self.mirror.read(|db| db.deployments(&server, project.app, u32::MAX))
    }

    fn view(&self, db: &Db, project: Project) -> Result<ProjectView> {
        let server = self.server_of(db, &project)?;
        let app = db.app(&server, project.app)?;
        let recent = db.deployments(&server, project.app, RECENT)?;
        let mut presses = db.open_presses_of(project.id)?;
        presses.retain(|press| press.state.is_wanted());
        let running = app.as_ref().and_then(|app| app.running.clone());
        // One that is neither running nor known to have ended is on its way from the server.
        let ended = recent.iter().find(|deployment| deployment.status != Status::Building);
        let (latest, server_view) = (running.or(ended.cloned()), ServerView::of(db, &server)?);

        let is_capturing = self.capturing.lock().contains(&project.id);
        let state = active(&presses, app.as_ref(), &server_view, is_capturing)
            .unwrap_or_else(|| settled(project.remark.as_ref(), app.as_ref(), latest.as_ref()));
        let live = app.as_ref().and_then(|app| app.live.clone());
        presses.retain(|press| press.state.stage.is_waiting());
        let mut view = ProjectView {
            id: project.id,
            name: project.name(),
            folder: project.folder.display().to_string(),
            folder_missing: !project.folder.is_dir(),
            slug: app.as_ref().map_or(project.slug, |app| app.slug.clone()),
            has_app: app.is_some(),
            url: live.as_ref().and_then(|live| live.url.clone()),
            server: server_view,
            state,
            headline: String::new(),
            detail: String::new(),
            waiting: presses.into_iter().map(PressView::of).collect(),
            live,
            latest,
            usual_ms: usual_ms(&recent),
            variables: app.map(|app| app.variables).unwrap_or_default(),
            settings: project.settings,
            synced_at: db.synced_at(&server, project.app)?,
        };
        (view.headline, view.detail) = words::describe(&view);
        Ok(view)
    }
}

impl ProjectView {
    /// For a folder that is known to differ from what is live, which is then not "Up to date".
    pub fn note_changes(&mut self) {
        if let State::Live { unchanged } = &mut self.state {
            *unchanged = false;
            (self.headline, self.detail) = words::describe(self);
        }
    }
}

/// The state while something is under way, or waits.
fn active(
    presses: &[Press],
    app: Option<&App>,
    server: &ServerView,
    is_capturing: bool,
) -> Option<State> {
    let running = app.and_then(|app| app.running.as_ref());
    let stopped =
        presses.iter().rev().find_map(|press| match (&press.state.stage, &server.trouble) {
            (Stage::Held { hold }, _) => Some(State::Held { press: press.id, hold: hold.clone() }),
            (Stage::Queued { reason, retry_at }, _) => {
                Some(State::Queued { press: press.id, reason: reason.clone(), retry_at: *retry_at })
            }
            // Another try is no news until it gets through.
            (Stage::Sending, Some(reason)) if press.state.tries > 0 => Some(State::Queued {
                press: press.id,
                reason: reason.clone(),
                retry_at: press.moved_at,
            }),
            _ => None,
        });
    let sending = presses
        .iter()
        .find(|press| press.state.stage.is_waiting() && press.state.stage.is_under_way());
    let is_joined = |id: DeploymentId| {
        let mut stages = presses.iter().map(|press| &press.state.stage);
        let is_own = stages
            .clone()
            .any(|stage| *stage == Stage::Following { deployment: id, joined: false });
        // The server can tell of a build before it answers the press that started it.
        let may_be_own = stages.clone().any(|stage| *stage == Stage::Sending)
            && stages.all(|stage| stage.awaited() != Some(id));
        !is_own && !may_be_own
    };
    let followed = presses.iter().find_map(|press| match press.state.stage {
        Stage::Following { deployment, .. } => Some(deployment),
        _ => None,
    });
    let publishing = (running.map(|running| running.id).or(followed))
        .map(|deployment| State::Publishing { deployment, joined: is_joined(deployment) });
    match (stopped, publishing) {
        (Some(_), Some(publishing)) if followed.is_some() && server.trouble.is_none() => {
            Some(publishing)
        }
        (Some(stopped), _) if !is_capturing => Some(stopped),
        (_, Some(publishing)) => Some(publishing),
        _ => (is_capturing || sending.is_some())
            .then(|| State::Sending { upload: sending.and_then(|press| press.upload) }),
    }
}

fn settled(remark: Option<&Remark>, app: Option<&App>, latest: Option<&Deployment>) -> State {
    let live = app.and_then(|app| app.live.as_ref());
    let remark = remark.filter(|remark| remark.revision == app.map(|app| app.revision));
    match remark.map(|remark| remark.outcome.clone()) {
        Some(Outcome::Refused { problem }) => return State::Failed { deployment: None, problem },
        Some(Outcome::Unchanged { deployment })
            if live.is_some_and(|live| live.id == deployment) =>
        {
            return State::Live { unchanged: true };
        }
        Some(Outcome::Unchanged { deployment }) => return State::PreviewReady { deployment },
        _ => {}
    }
    let problem = |it: &Deployment| {
        it.error.clone().unwrap_or_else(|| Problem::internal("no reason is known"))
    };
    match latest.map(|latest| (latest, latest.status)) {
        Some((it, Status::Failed)) => {
            State::Failed { deployment: Some(it.id), problem: problem(it) }
        }
        Some((it, Status::Canceled | Status::Interrupted)) => {
            State::Stopped { deployment: it.id, problem: problem(it) }
        }
        Some((it, Status::Ready)) if it.target == Target::Preview => {
            State::PreviewReady { deployment: it.id }
        }
        _ if live.is_some() => State::Live { unchanged: false },
        _ => State::Unpublished,
    }
}

fn usual_ms(recent: &[Deployment]) -> Option<Millis> {
    let built = recent.iter().filter(|it| it.action == Action::Publish && it.can_be_restored());
    let mut times: Vec<Millis> =
        built.filter_map(|it| Some(it.ended_at? - it.started_at)).collect();
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}

impl PressView {
    fn of(press: Press) -> Self {
        let (action, target) = (press.intent.action(), press.intent.target());
        Self { id: press.id, action, target, stage: press.state.stage, made_at: press.made_at }
    }
}

impl ServerView {
    pub(crate) fn of(db: &Db, server: &Server) -> Result<Self> {
        Ok(Self { url: server.url().map(str::to_owned), trouble: db.trouble(server)? })
    }
}

impl Settings {
    pub(crate) fn overrides(&self) -> Overrides {
        let Self { build_command, output, spa, .. } = self.clone();
        Overrides { build_command, output, spa }
    }
}
