//! What windows draw.
//!
//! A page asks for the next frame, draws it, and asks again. A frame holds only the parts that
//! differ from what the page has. So a batch of changes is one redraw, an idle window does
//! nothing, and a slow or hidden one skips straight to the present.

pub mod overview;
mod sample;
mod session;
mod survey;
pub mod surveyor;

use serde::Serialize;
use shiponce_protocol::{DeploymentId, Millis, Problem, Status};
use shiponce_workspace::{
    log_view::Row,
    view::{LogSummary, ProjectView},
};
use ts_rs::TS;

pub use self::{
    overview::Overview,
    sample::Sample,
    session::Session,
    survey::{Survey, Surveys},
};
use crate::actions::Verb;

#[derive(Clone, PartialEq, Serialize, TS)]
#[serde(tag = "part", content = "value", rename_all = "snake_case")]
pub enum Update {
    Overview(Overview),
    Project(Option<Box<ProjectView>>),
    Survey(Option<Box<Survey>>),
    Log(Option<ShownLog>),
    /// The last few lines of the log, when they are new. The page draws them without asking.
    Tail(DeploymentId, Vec<Row>),
    /// The number of the page's last press that the project's state accounts for.
    Pressed(u32),
    /// A choice from the menu.
    Run(Verb),
    Trouble(Problem),
    /// Whether files are being dragged over the window.
    Dragging(bool),
}

#[derive(Clone, PartialEq, Serialize, TS)]
pub struct ShownLog {
    deployment: DeploymentId,
    number: u64,
    status: Status,
    ended_at: Option<Millis>,
    #[serde(flatten)]
    summary: LogSummary,
}
