//! When folders are surveyed.
//!
//! The folder of a project that a window shows is watched. The others are swept when a window
//! comes forward, so that hundreds of projects cost neither watches nor idle time.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use shiponce_protocol::{ProjectId, Result};
use shiponce_workspace::{FolderWatch, view::State};
use tauri::async_runtime::{JoinHandle, spawn};
use tokio::{sync::Notify, time::sleep};

use super::survey::Basis;
use crate::desk::{Desk, in_background};

/// The first window has the processor to itself for this long.
const FIRST_SWEEP: Duration = Duration::from_secs(2);
const FRESH_FOR: Duration = Duration::from_secs(10);
/// How often a folder that is missing, or can't be watched, is looked at.
const UNWATCHED_PACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Surveyor {
    watched: Mutex<HashMap<ProjectId, Weak<Watching>>>,
    sweep_wanted: Notify,
}

/// Keeps a project's survey current for as long as a window holds it.
pub struct Watching {
    pub project: ProjectId,
    task: JoinHandle<()>,
}

impl Surveyor {
    pub fn ask_for_sweep(&self) {
        self.sweep_wanted.notify_one();
    }

    fn is_watching(&self, project: ProjectId) -> bool {
        let watched = self.watched.lock();
        watched.get(&project).is_some_and(|watching| watching.strong_count() > 0)
    }
}

impl Watching {
    pub fn of(desk: &Arc<Desk>, project: ProjectId) -> Arc<Self> {
        let mut watched = desk.surveyor.watched.lock();
        watched.get(&project).and_then(Weak::upgrade).unwrap_or_else(|| {
            let desk = desk.clone();
            let task = spawn(async move {
                if let Err(problem) = watch(&desk, project).await {
                    tracing::info!(%project, %problem, "the folder is no longer watched");
                }
            });
            let watching = Arc::new(Self { project, task });
            watched.insert(project, Arc::downgrade(&watching));
            watching
        })
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn watch(desk: &Desk, id: ProjectId) -> Result<()> {
    let workspace = &desk.workspace;
    // The overview is read at a measured pace after each commit, so a flood of them costs little.
    let mut readings = desk.readings.subscribe();
    let (mut watched_folder, mut watch) = (None, None);
    loop {
        let project = workspace.project(id)?;
        if matches!(project.state, State::Sending { .. }) && desk.surveys.of(&project).is_some() {
            // The press is reading the same folder, and comes first.
            let _ = readings.changed().await;
            continue;
        }
        let basis = Basis::of(&project);
        if watched_folder != basis.folder {
            let workspace = workspace.clone();
            watch = in_background(move || workspace.watch_folder(id)).await.ok();
            watched_folder = basis.folder.clone();
        }
        let began = Instant::now();
        desk.surveys.record(&project, workspace.inspect(id).await);
        // A folder that never stops changing takes half a core at most.
        sleep(began.elapsed()).await;
        let edited = edited(watch.as_mut().filter(|_| basis.folder.is_some()), began.elapsed());
        let rebased = async {
            while Basis::of(&workspace.project(id)?) == basis {
                let _ = readings.changed().await;
            }
            Result::<()>::Ok(())
        };
        tokio::select! {
            () = edited => {}
            rebased = rebased => rebased?,
        }
    }
}

async fn edited(watch: Option<&mut FolderWatch>, cost_of_looking: Duration) {
    match watch {
        Some(watch) => watch.changed().await,
        None => sleep(UNWATCHED_PACE.max(cost_of_looking * 10)).await,
    }
}

/// Keeps "has changes" true for the live projects that no window shows.
pub async fn sweep(desk: Arc<Desk>) {
    sleep(FIRST_SWEEP).await;
    loop {
        let workspace = desk.workspace.clone();
        for project in in_background(move || workspace.projects()).await.unwrap_or_default() {
            let taken_at = desk.surveys.taken_at(&project);
            if project.live.is_some()
                && taken_at.is_none_or(|time| time.elapsed() > FRESH_FOR)
                && !desk.surveyor.is_watching(project.id)
            {
                let began = Instant::now();
                desk.surveys.record(&project, desk.workspace.inspect(project.id).await);
                sleep(began.elapsed() * 3).await;
            }
        }
        desk.surveyor.sweep_wanted.notified().await;
    }
}
