//! Commands that change what an app serves. Their results show in the project's state.

use serde::Deserialize;
use shiponce_protocol::{Code, DeploymentId, PressId, Problem, ProjectId, Result, Target};
use shiponce_workspace::{PressOptions, view::State};
use ts_rs::TS;

use super::Caller;

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Manner {
    Publish,
    Preview,
    Rebuild,
    /// The person has confirmed that the replaced folder is still the same project.
    Replace,
}

/// `number` counts the page's presses. The page shows a press as begun until it is acknowledged.
pub async fn press(caller: Caller, project: ProjectId, manner: Manner, number: u32) -> Result<()> {
    let plain = PressOptions::default();
    let options = match manner {
        Manner::Publish => plain,
        Manner::Preview => PressOptions { target: Target::Preview, ..plain },
        Manner::Rebuild => PressOptions { rebuild: true, ..plain },
        Manner::Replace => PressOptions { confirm_replaced: true, ..plain },
    };
    caller.show_log(None);
    let pressed = caller.desk.workspace.press(project, options).await;
    caller.acknowledge_press(number);
    match (pressed, caller.desk.workspace.project(project)?.state) {
        // The state tells every window of this refusal, so the page need not tell it again.
        (Err(refusal), State::Failed { problem, .. }) if problem == refusal => Ok(()),
        (pressed, _) => pressed.map(drop),
    }
}

pub async fn roll_back(caller: Caller, project: ProjectId, to: DeploymentId) -> Result<PressId> {
    caller.desk.workspace.rollback(project, Some(to)).await
}

pub async fn promote(caller: Caller, project: ProjectId, preview: DeploymentId) -> Result<PressId> {
    caller.desk.workspace.promote(project, preview).await
}

pub async fn unpublish(caller: Caller, project: ProjectId) -> Result<PressId> {
    caller.desk.workspace.unpublish(project).await
}

pub async fn retry(caller: Caller, press: PressId) -> Result<PressId> {
    caller.desk.workspace.retry(press)
}

pub async fn discard(caller: Caller, press: PressId) -> Result<()> {
    caller.desk.workspace.discard(press)
}

/// The next build may have begun while the person was being asked about this one.
pub async fn cancel(caller: Caller, project: ProjectId, build: DeploymentId) -> Result<()> {
    if caller.desk.workspace.project(project)?.latest.is_some_and(|latest| latest.id != build) {
        let hint = "Another build has begun. Cancel again to stop that one";
        return Err(Problem::new(Code::TooLate, "That build has ended already", hint));
    }
    caller.desk.workspace.cancel(project).await.map(drop)
}
