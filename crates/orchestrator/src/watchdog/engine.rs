//! The steps that an engine runs for the watchdog.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use bollard::{errors::Error, query_parameters::BuildImageOptions};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{Problem, Result};
use tokio::io::AsyncWriteExt;

use super::{Halt, Report, report};
use crate::{
    engine::{self, Engine, archive, failed},
    platform,
};

/// The span of time, in microseconds, of which an engine's CPU quota is a share.
const CPU_PERIOD: i64 = 100_000;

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

#[derive(Serialize, Deserialize)]
pub struct ImageBuild {
    pub context: PathBuf,
    pub dockerfile: String,
    pub image: String,
    pub arguments: HashMap<String, String>,
    /// A text that is in the environment of the build's processes, and of no other.
    pub marker: String,
    /// Bytes of memory, and cores.
    pub limits: Option<(u64, f64)>,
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
            let marker = build.marker.clone();
            let outcome = unless(halt, build_image(&engine, build)).await;
            if outcome.is_err() {
                // Docker ends a build whose client has gone. Podman lets its `RUN` go on.
                // One that was just being started appears a moment later.
                for _ in 0..5 {
                    platform::kill_marked(&marker);
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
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
    let state = tokio::time::timeout(Duration::from_secs(60), engine.stopped(container)).await;
    let state = state.ok().filter(|state| state.exists);
    state
        .map(|state| state.status)
        .ok_or_else(|| failed("see the build to its end")(Error::RequestTimeoutError))
}

async fn build_image(engine: &Engine, build: ImageBuild) -> Result<i32> {
    let memory = build.limits.map(|(memory, _)| memory as i64);
    let options = BuildImageOptions {
        dockerfile: build.dockerfile,
        t: Some(build.image),
        forcerm: true,
        buildargs: Some(build.arguments),
        memory,
        memswap: memory,
        cpuperiod: build.limits.map(|_| CPU_PERIOD),
        cpuquota: build.limits.map(|(_, cores)| (cores * CPU_PERIOD as f64) as i64),
        ..Default::default()
    };
    let context = bollard::body_try_stream(archive::read(&build.context).await?);
    let mut events = std::pin::pin!(engine.api.build_image(options, None, Some(context)));
    let mut stdout = tokio::io::stdout();
    let mut print = async |text: String| {
        let _ = stdout.write_all(text.as_bytes()).await;
        let _ = stdout.flush().await;
    };
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => {
                let status = event.status.filter(|_| event.progress_detail.is_none());
                print(event.stream.or(status.map(|status| status + "\n")).unwrap_or_default())
                    .await;
            }
            Err(
                error @ (Error::DockerStreamError { .. } | Error::DockerResponseServerError { .. }),
            ) => {
                print(format!("{}\n", engine::cause(&error))).await;
                return Ok(1);
            }
            Err(error) => return Err(failed("finish the build")(error)),
        }
    }
    Ok(0)
}
