//! What a press of each project would send, as last seen in its folder.

use std::{collections::HashMap, sync::Arc, time::Instant};

use serde::Serialize;
use shiponce_protocol::{DeploymentId, Problem, ProjectId, Result, Slug};
use shiponce_workspace::{
    Change, ChangeKind, Inspection, Plan, Reason,
    view::{ProjectView, Settings},
};
use tokio::sync::watch;
use ts_rs::TS;

use super::Sample;

const LISTED_LEFT_OUT: usize = 200;
const LISTED_PRIVATE: usize = 12;

#[derive(Clone, PartialEq, Serialize, TS)]
pub struct Survey {
    /// Whether it compares the folder with what is live now. If not, another is on its way.
    current: bool,
    /// It differs whenever the list of changes may.
    revision: String,
    findings: Option<Findings>,
    /// Why the folder can't be published as it is.
    problem: Option<Problem>,
}

#[derive(Clone, PartialEq, Serialize, TS)]
struct Findings {
    plan: Plan,
    files: u64,
    bytes: u64,
    upload_bytes: u64,
    differs: bool,
    /// `None` means that the changes can't be known offline.
    tally: Option<Tally>,
    /// Each path, and why it is left out.
    left_out: Sample<(String, String)>,
    /// What looks private and would be sent.
    private: Sample<String>,
    /// What looks private, and is left out for that alone.
    kept_back: Sample<String>,
}

#[derive(Clone, PartialEq, Serialize, TS)]
struct Tally {
    added: usize,
    changed: usize,
    removed: usize,
}

/// All that a survey depends on, but for the folder's content.
#[derive(Clone, PartialEq)]
pub struct Basis {
    pub folder: Option<String>,
    live: Option<DeploymentId>,
    settings: Settings,
    slug: Slug,
    server: Option<String>,
    reachable: bool,
}

impl Basis {
    pub fn of(project: &ProjectView) -> Self {
        Self {
            folder: (!project.folder_missing).then(|| project.folder.clone()),
            live: project.live.as_ref().map(|live| live.id),
            settings: project.settings.clone(),
            slug: project.slug.clone(),
            server: project.server.url.clone(),
            reachable: project.server.trouble.is_none(),
        }
    }
}

struct Record {
    basis: Basis,
    taken_at: Instant,
    survey: Survey,
    changes: Arc<[Change]>,
}

#[derive(Default)]
pub struct Surveys {
    records: watch::Sender<HashMap<ProjectId, Record>>,
}

impl Surveys {
    /// Resolves after each new survey.
    pub fn changes(&self) -> watch::Receiver<impl Sized + use<>> {
        self.records.subscribe()
    }

    pub fn of(&self, project: &ProjectView) -> Option<Survey> {
        self.read(project.id, |record| Survey {
            current: record.basis.live == Basis::of(project).live,
            ..record.survey.clone()
        })
    }

    pub fn has_changes(&self, project: &ProjectView) -> bool {
        let differs = |record: &Record| {
            record.basis.live == project.live.as_ref().map(|live| live.id)
                && record.survey.findings.as_ref().is_some_and(|findings| findings.differs)
        };
        self.read(project.id, differs).unwrap_or(false)
    }

    pub fn pending_changes(&self, project: ProjectId) -> Arc<[Change]> {
        self.read(project, |record| record.changes.clone()).unwrap_or_default()
    }

    /// When the project was last surveyed, if nothing but its folder can have changed since.
    pub fn taken_at(&self, project: &ProjectView) -> Option<Instant> {
        let is_valid = |record: &Record| record.basis == Basis::of(project);
        self.read(project.id, |record| is_valid(record).then_some(record.taken_at)).flatten()
    }

    /// `project` is as it stood before the inspection began.
    pub fn record(&self, project: &ProjectView, inspected: Result<Inspection>) {
        let basis = Basis::of(project);
        let mut survey =
            Survey { current: true, revision: String::new(), findings: None, problem: None };
        let mut changes = Vec::new();
        match inspected {
            Ok(inspection) => {
                survey.revision = format!("{} {:?}", inspection.snapshot, basis.live);
                survey.findings = Some(Findings::of(project, &inspection));
                changes = inspection.changes.unwrap_or_default();
            }
            Err(problem) => survey.problem = Some(problem),
        }
        let record = Record { basis, taken_at: Instant::now(), survey, changes: changes.into() };
        self.records.send_modify(|records| drop(records.insert(project.id, record)));
    }

    fn read<T>(&self, project: ProjectId, reading: impl FnOnce(&Record) -> T) -> Option<T> {
        self.records.borrow().get(&project).map(reading)
    }
}

impl Findings {
    fn of(project: &ProjectView, inspection: &Inspection) -> Self {
        let tally = |changes: &Vec<Change>| {
            let count = |kind| changes.iter().filter(|change| change.kind == kind).count();
            Tally {
                added: count(ChangeKind::Added),
                changed: count(ChangeKind::Changed),
                removed: count(ChangeKind::Removed),
            }
        };
        let left_out = inspection.left_out.iter();
        let left_out = left_out.map(|item| (item.path.clone(), item.reason.to_string()));
        let kept_back = inspection.left_out.iter().filter(|it| it.reason == Reason::LooksPrivate);
        let kept_back: Vec<_> = kept_back.map(|it| it.path.clone()).collect();
        let live = project.live.as_ref().and_then(|live| live.snapshot);
        Self {
            plan: inspection.plan.clone(),
            files: inspection.files,
            bytes: inspection.bytes,
            upload_bytes: inspection.upload_bytes,
            differs: live != Some(inspection.snapshot),
            tally: inspection.changes.as_ref().map(tally),
            left_out: Sample::of(left_out, LISTED_LEFT_OUT),
            private: Sample::of(inspection.private.iter().cloned(), LISTED_PRIVATE),
            kept_back: Sample::of(kept_back, LISTED_PRIVATE),
        }
    }
}
