//! Running one step: the server's end of the line to a [watchdog](crate::watchdog).

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use serde::Serialize;
use shiponce_protocol::{Code, Problem, Result};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStderr, ChildStdin, Command},
    sync::watch,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    Work,
    engine::Engine,
    platform,
    watchdog::{EngineTask, Orders, Report, Task},
    work::refusal,
};

/// All that the watchdog's program needs to load. A step can read its parent's environment.
const WATCHDOG_ENVIRONMENT: [&str; 3] = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SystemRoot"];

pub struct Exit {
    pub status: i32,
    /// The end of the output, masked.
    pub last_lines: Vec<String>,
}

/// Runs `task` with its output in the log. Dropping the future ends the step.
pub async fn run(work: &Work, task: Task) -> Result<Exit> {
    // No step begins on a claim that may have run out.
    if work.claim.lease().is_some() {
        work.beat().await.map_err(refusal)?;
    }
    let (mut watchdog, orders, mut reports) = spawn(&work.shared.config.watchdog)?;
    let output = watchdog.stdout.take().expect("it is piped");

    let abandoned = CancellationToken::new();
    let _abandon_on_drop = abandoned.clone().drop_guard();
    let (scratch, app) = (work.shared.scratch.clone(), work.job().app);
    let lock = scratch.step_lock(app);
    let (log, deadline) = (work.log.clone(), work.deadline.subscribe());
    let supervising = async move {
        let gone = CancellationToken::new();
        let directing = async {
            let ready = CancellationToken::new();
            let sending = send_orders(orders, &lock, task, deadline, &ready);
            let (_, status) = tokio::join!(abandoned.run_until_cancelled(sending), async {
                let status = reports.until_the_end(&ready).await;
                abandoned.cancel();
                status
            });
            if !watchdog.wait().await.is_ok_and(|exit| exit.success()) {
                scratch.kill_strays(app);
            }
            gone.cancel();
            status
        };
        // Where a process can escape its tree, it may keep the pipe open for ever.
        let pipe_outlives_step = async {
            gone.cancelled().await;
            sleep(Duration::from_secs(2)).await;
        };
        let (status, last_lines) = tokio::join!(directing, log.copy(output, pipe_outlives_step));
        Ok(Exit { status: status?, last_lines })
    };
    work.tasks.spawn(supervising.in_current_span()).await.map_err(Problem::internal)?
}

fn spawn((program, arguments): &(PathBuf, Vec<OsString>)) -> Result<(Child, ChildStdin, Reports)> {
    let inherited = WATCHDOG_ENVIRONMENT.map(|name| Some((name, std::env::var_os(name)?)));
    let mut watchdog = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(inherited.into_iter().flatten())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| Problem::io(format_args!("start {}", program.display()), &error))?;
    let orders = watchdog.stdin.take().expect("it is piped");
    let reports = Reports(BufReader::new(watchdog.stderr.take().expect("it is piped")).lines());
    Ok((watchdog, orders, reports))
}

/// A paused container. It runs again when this ends or is dropped, or this process is killed.
pub struct Pause {
    orders: ChildStdin,
    reports: Reports,
}

impl Pause {
    pub async fn begin(
        watchdog: &(PathBuf, Vec<OsString>),
        engine: &Engine,
        container: String,
    ) -> Result<Self> {
        let (_, mut orders, mut reports) = spawn(watchdog)?;
        let task =
            Task::Engine { host: engine.host.clone(), task: EngineTask::Pause { container } };
        send(&mut orders, &None::<PathBuf>).await.map_err(Problem::internal)?;
        send(&mut orders, &Orders { task, deadline: None }).await.map_err(Problem::internal)?;
        loop {
            match reports.next().await {
                Some(Report::Ready) => {}
                Some(Report::Started { .. }) => return Ok(Self { orders, reports }),
                Some(Report::Ended(Err(problem))) => return Err(problem),
                _ => return Err(watchdog_killed()),
            }
        }
    }

    pub async fn end(mut self) -> Result<()> {
        drop(self.orders);
        self.reports.until_the_end(&CancellationToken::new()).await.map(drop)
    }
}

/// Keeps the watchdog's input open until it is dropped.
async fn send_orders(
    mut input: ChildStdin,
    lock: &Path,
    task: Task,
    mut deadline: watch::Receiver<Option<Instant>>,
    ready: &CancellationToken,
) -> io::Result<()> {
    send(&mut input, &lock).await?;
    ready.cancelled().await;
    let ready_at = Instant::now();
    let since_ready = |deadline: Option<Instant>| deadline.map(|at| at.duration_since(ready_at));
    let first = since_ready(*deadline.borrow_and_update());
    send(&mut input, &Orders { task, deadline: first }).await?;
    while deadline.changed().await.is_ok() {
        let renewed = since_ready(*deadline.borrow_and_update());
        send(&mut input, &renewed).await?;
    }
    Ok(())
}

async fn send(input: &mut ChildStdin, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    input.write_all(&line).await
}

struct Reports(Lines<BufReader<ChildStderr>>);

impl Reports {
    async fn next(&mut self) -> Option<Report> {
        loop {
            let line = self.0.next_line().await.ok()??;
            match serde_json::from_str(&line) {
                Ok(report) => return Some(report),
                Err(_) => tracing::warn!(line, "the watchdog said something unexpected"),
            }
        }
    }

    async fn until_the_end(&mut self, ready: &CancellationToken) -> Result<i32> {
        let mut started = None;
        while let Some(report) = self.next().await {
            match report {
                Report::Ready => ready.cancel(),
                Report::Started { tree } => started = tree,
                Report::Ended(outcome) => return outcome,
            }
        }
        if let Some(tree) = started {
            platform::kill_unwatched_tree(tree);
        }
        Err(watchdog_killed())
    }
}

fn watchdog_killed() -> Problem {
    Problem::new(
        Code::Interrupted,
        "The process that watched over the build was killed",
        "Publish again. If it happens again, check that the server has enough memory",
    )
}
