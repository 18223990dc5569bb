//! The steps that an engine runs for the watchdog.

use std::time::Duration;

use bollard::errors::Error;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{Problem, Result};

use super::{Halt, Report, image::ImageBuild, report};
use crate::engine::{Engine, failed};

/// How long naming the leftovers of a build may put off its end.
const NAMING: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub enum EngineTask {
    /// Starts a container that has been created.
    Run {
        container: String,
    },
    BuildImage(ImageBuild),
    /// Keeps a container paused until the watchdog is told to end.
    Pause {
        container: String,
    },
}

pub async fn carry_out(
    host: String,
    task: EngineTask,
    halt: impl Future<Output = Halt>,
) -> Result<i32> {
    let mut halt = std::pin::pin!(async { halt.await.problem });
    let engine = unless(&mut halt, Engine::connect(host)).await?;
    match task {
        EngineTask::Run { container } => {
            let outcome = unless(halt, run(&engine, &container)).await;
            if outcome.is_err() {
                engine.remove(&container).await?;
            }
            outcome
        }
        EngineTask::BuildImage(build) => {
            let mut layers = Vec::new();
            let outcome = unless(halt, build.run(&engine, &mut layers)).await;
            if outcome.is_err() {
                build.kill_strays().await;
            }
            let _ = tokio::time::timeout(NAMING, build.name_stages(&engine, &layers)).await;
            outcome
        }
        EngineTask::Pause { container } => {
            engine.api.pause_container(&container).await.map_err(failed("pause an app"))?;
            report(&Report::Started { tree: None });
            halt.await;
            engine.api.unpause_container(&container).await.map_err(failed("resume an app"))?;
            Ok(0)
        }
    }
}

async fn unless<T>(
    halt: impl Future<Output = Problem>,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::select! {
        biased;
        problem = halt => Err(problem),
        outcome = work => outcome,
    }
}

async fn run(engine: &Engine, container: &str) -> Result<i32> {
    let output = engine.output(container).await?;
    engine.start(container).await.map_err(failed("start the build's container"))?;
    let mut output = tokio::io::BufReader::with_capacity(64 << 10, output);
    // The container's own end closes its output, whatever it left in the background.
    let _ = tokio::io::copy_buf(&mut output, &mut tokio::io::stdout()).await;
    let seen = engine.state(container).await?;
    let state = tokio::time::timeout(Duration::from_secs(60), engine.ended(container, &seen)).await;
    let state = state.ok().filter(|state| state.exists);
    state
        .map(|state| state.status)
        .ok_or_else(|| failed("see the build to its end")(Error::RequestTimeoutError))
}
