//! Commands that read logs.

use std::{fs::File, io::BufWriter};

use shiponce_protocol::{Code, DeploymentId, Problem, ProjectId, Result, RuntimeLine};
use shiponce_workspace::log_view::{LogView, Matches, Row, plain_text};

use super::Caller;
use crate::{desk::in_background, dialogs};

const CLIPBOARD_BYTES: usize = 16 << 20;

async fn read<T: Send + 'static>(
    caller: &Caller,
    deployment: DeploymentId,
    reading: impl FnOnce(LogView) -> Result<T> + Send + 'static,
) -> Result<T> {
    let log = caller.desk.workspace.log_view(deployment);
    in_background(|| reading(log)).await
}

pub async fn log_rows(
    caller: Caller,
    deployment: DeploymentId,
    after: u64,
    limit: usize,
    query: String,
) -> Result<Vec<Row>> {
    read(&caller, deployment, move |log| log.rows(after, limit, &query)).await
}

pub async fn search_log(
    caller: Caller,
    deployment: DeploymentId,
    query: String,
    after: u64,
) -> Result<Matches> {
    read(&caller, deployment, move |log| log.search(&query, after)).await
}

pub async fn first_error(caller: Caller, deployment: DeploymentId) -> Result<Option<u64>> {
    read(&caller, deployment, |log| log.first_error()).await
}

pub async fn failure_excerpt(caller: Caller, deployment: DeploymentId) -> Result<Vec<Row>> {
    let lines = caller.desk.workspace.log_summary(deployment)?.lines;
    read(&caller, deployment, move |log| log.failure_excerpt(lines)).await
}

/// The lines from `first` to `last`, for the clipboard.
pub async fn log_text(
    caller: Caller,
    deployment: DeploymentId,
    first: u64,
    last: u64,
) -> Result<String> {
    read(&caller, deployment, move |log| {
        let mut buffer = vec![0; CLIPBOARD_BYTES];
        let mut room = buffer.as_mut_slice();
        match log.export(first, last, &mut room) {
            Err(_) if room.is_empty() => Err(Problem::new(
                Code::TooLarge,
                "That is too much text for the clipboard",
                "Select fewer lines, or save the log to a file",
            )),
            exported => {
                let length = CLIPBOARD_BYTES - room.len();
                exported.map(|()| String::from_utf8_lossy(&buffer[..length]).into_owned())
            }
        }
    })
    .await
}

/// Answers whether the person chose a file.
pub async fn save_log(caller: Caller, deployment: DeploymentId, name: String) -> Result<bool> {
    let Some(path) = dialogs::choose_new_file(&caller, "Save the log", &name).await else {
        return Ok(false);
    };
    read(&caller, deployment, move |log| {
        let file = File::create(&path)
            .map_err(|error| Problem::io(format!("write {}", path.display()), &error))?;
        log.export(1, u64::MAX, &mut BufWriter::new(file)).map(|()| true)
    })
    .await
}

/// What a container app has printed since the line whose cursor is `after`.
pub async fn app_log(
    caller: Caller,
    project: ProjectId,
    after: Option<String>,
) -> Result<Vec<RuntimeLine>> {
    let mut lines = caller.desk.workspace.runtime_log(project, after.as_deref()).await?.lines;
    for line in &mut lines {
        line.text = plain_text(&line.text).into_owned();
    }
    Ok(lines)
}
