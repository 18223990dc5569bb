//! The watchdog: a small process that runs one step, and ends it when the server no longer can.
//!
//! The server writes lines of JSON to the watchdog's standard input, so no secret is on a command
//! line. The watchdog answers with [`Report`]s on standard error. Standard output is the step's.
//!
//! 1. The server names a lock file. The watchdog locks it until it exits, and reports `Ready`.
//! 2. The server sends the [`Orders`]. A server that died before `Ready` has sent none, so no step
//!    ever runs without the lock, and the next server can wait on it.
//! 3. After each heartbeat the server sends a later deadline. Deadlines count from `Ready`, not
//!    from their arrival, so one that was held up in a frozen server extends nothing.
//! 4. The step is ended when its own process exits, when the deadline passes, or when standard
//!    input closes, which is both how the server cancels and what its death looks like.

mod engine;
mod image;

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use shiponce_protocol::{Code, Problem, Result};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};

pub use self::{engine::EngineTask, image::ImageBuild};
use crate::platform::{self, ProcessTree};

/// How long a step may take to end by itself, when there is time.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub enum Task {
    Shell { command: String, folder: PathBuf, environment: Vec<(OsString, OsString)> },
    Engine { host: String, task: EngineTask },
}

#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub task: Task,
    pub deadline: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Ready,
    Started {
        tree: Option<u32>,
    },
    /// The step's exit status. Nothing of the step is left.
    Ended(Result<i32>),
}

/// The hidden mode `__watchdog`.
pub fn run_watchdog() -> ! {
    platform::detach();
    let outcome = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(watch());
            // A write to a frozen server may never return.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => Err(Problem::internal(error)),
    };
    report(&Report::Ended(outcome));
    std::process::exit(0)
}

fn report(report: &Report) {
    let line = serde_json::to_string(report).expect("plain data encodes");
    // A server that is gone needs no report.
    let _ = writeln!(io::stderr(), "{line}");
}

async fn watch() -> Result<i32> {
    let mut server = Server::listen();
    let path: Option<PathBuf> = server.next().await.ok_or_else(abandoned)?;
    let lock = |path: PathBuf| {
        fs::File::create(&path)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Problem::io(format_args!("lock {}", path.display()), &error))
    };
    let _lock = path.map(lock).transpose()?;
    let ready_at = Instant::now();
    report(&Report::Ready);
    let Orders { task, deadline } = server.next().await.ok_or_else(abandoned)?;
    if deadline.is_some_and(|deadline| ready_at.elapsed() >= deadline) {
        return Err(not_renewed());
    }
    let halt = server.halt(ready_at, deadline);
    match task {
        Task::Shell { command, folder, environment } => {
            let mut tree = ProcessTree::start(&command, &folder, &environment)
                .map_err(|error| Problem::io("start a shell", &error))?;
            report(&Report::Started { tree: Some(tree.id()) });
            let (outcome, grace) = tokio::select! {
                status = tree.exit() => (Ok(status), Duration::ZERO),
                halt = halt => (Err(halt.problem), halt.grace),
            };
            tree.end(grace).await;
            outcome
        }
        Task::Engine { host, task } => engine::carry_out(host, task, halt).await,
    }
}

/// Why a step has to end before it is done.
struct Halt {
    problem: Problem,
    grace: Duration,
}

fn abandoned() -> Problem {
    Problem::new(Code::Interrupted, "The step was told to end before it was done", "Publish again")
}

fn not_renewed() -> Problem {
    Problem::new(
        Code::Interrupted,
        "The build was ended, because the server could not renew its claim in time",
        "Publish again. If it happens often, check the server's link to its database",
    )
}

/// The watchdog's end of the line to the server.
struct Server(mpsc::UnboundedReceiver<String>);

impl Server {
    fn listen() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self(receiver)
    }

    async fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.recv().await?).ok()
    }

    async fn halt(mut self, ready_at: Instant, mut deadline: Option<Duration>) -> Halt {
        let mut termination = std::pin::pin!(platform::termination());
        loop {
            tokio::select! {
                biased;
                renewed = self.next() => match renewed {
                    Some(renewed) => deadline = Some(renewed),
                    None => break,
                },
                () = &mut termination => break,
                () = sleep_until(ready_at + deadline.unwrap_or_default()), if deadline.is_some() => {
                    return Halt { problem: not_renewed(), grace: Duration::ZERO };
                }
            }
        }
        let left = deadline.map_or(GRACE, |deadline| deadline.saturating_sub(ready_at.elapsed()));
        Halt { problem: abandoned(), grace: left.min(GRACE) }
    }
}
