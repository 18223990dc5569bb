//! All projects at a glance. It is read once for all windows.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Serialize;
use shiponce_protocol::{Code, ProjectId, Result, Slug};
use shiponce_workspace::view::{Notice, ProjectView, ServerView, State};
use ts_rs::TS;

use crate::{
    desk::{Desk, in_background},
    notifications,
};

#[derive(Clone, Default, PartialEq, Serialize, TS)]
pub struct Overview {
    projects: Vec<Glance>,
    servers: Vec<ServerView>,
    notices: Vec<Notice>,
}

#[derive(Clone, PartialEq, Serialize, TS)]
struct Glance {
    id: ProjectId,
    name: String,
    folder: String,
    slug: Slug,
    mark: Mark,
}

#[derive(Clone, Copy, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
enum Mark {
    Unpublished,
    Publishing,
    Queued,
    Held,
    Failed,
    Missing,
    Changed,
    Live,
}

pub async fn keep_current(desk: Arc<Desk>) {
    let mut mirror = desk.workspace.changes();
    let mut surveys = desk.surveys.changes();
    let mut earlier = HashMap::<ProjectId, ProjectView>::new();
    loop {
        let began = Instant::now();
        mirror.mark_unchanged();
        surveys.mark_unchanged();
        let reader = desk.clone();
        match in_background(move || read(&reader)).await {
            Ok(projects) => {
                for project in &projects {
                    if let Some(before) = earlier.get(&project.id) {
                        notifications::tell_of_ending(&desk, before, project);
                        if before.live != project.live {
                            desk.surveyor.ask_for_sweep();
                        }
                    }
                }
                earlier = projects.into_iter().map(|project| (project.id, project)).collect();
            }
            Err(problem) => tracing::warn!(%problem, "the projects can't be read"),
        }
        desk.readings.send_replace(());
        // A log that pours in commits all the time. This keeps to a fifth of a core at most.
        tokio::time::sleep((began.elapsed() * 4).clamp(LEAST_REST, MOST_REST)).await;
        tokio::select! {
            _ = mirror.changed() => {}
            _ = surveys.changed() => {}
        }
    }
}

const LEAST_REST: Duration = Duration::from_millis(20);
const MOST_REST: Duration = Duration::from_secs(1);

pub fn read(desk: &Desk) -> Result<Vec<ProjectView>> {
    let projects = desk.workspace.projects()?;
    let overview = Overview {
        projects: projects.iter().map(|project| Glance::of(desk, project)).collect(),
        servers: desk.workspace.servers()?,
        notices: desk.workspace.notices()?,
    };
    if *desk.overview.borrow() != overview {
        desk.overview.send_replace(overview);
    }
    Ok(projects)
}

impl Overview {
    /// With a newer word on one project, so that a window draws it and its row in one frame.
    pub fn with(mut self, desk: &Desk, project: Option<&ProjectView>) -> Self {
        if let Some(project) = project
            && let Some(glance) = self.projects.iter_mut().find(|it| it.id == project.id)
        {
            *glance = Glance::of(desk, project);
        }
        self
    }
}

impl Glance {
    fn of(desk: &Desk, project: &ProjectView) -> Self {
        Self {
            id: project.id,
            name: project.name.clone(),
            folder: project.folder.clone(),
            slug: project.slug.clone(),
            mark: mark(project, desk.surveys.has_changes(project)),
        }
    }
}

fn mark(project: &ProjectView, has_changes: bool) -> Mark {
    match &project.state {
        State::Sending { .. } | State::Publishing { .. } => Mark::Publishing,
        State::Queued { .. } => Mark::Queued,
        State::Held { .. } => Mark::Held,
        _ if project.folder_missing => Mark::Missing,
        State::Failed { problem, .. } if problem.code == Code::FolderReplaced => Mark::Held,
        State::Failed { .. } => Mark::Failed,
        _ if project.live.is_none() => Mark::Unpublished,
        _ if has_changes => Mark::Changed,
        _ => Mark::Live,
    }
}
