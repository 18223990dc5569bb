//! The local server's life: finding it, starting it once, and stopping it.
//!
//! A running server holds `running.lock`. Whoever looks at that lock, or starts a server, first
//! takes `start.lock`, so that two starters get one server and nobody reads a stale address.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use shiponce_protocol::{App, Code, Problem, Result, VERSION, random_secret};

pub use crate::platform::adopt_login_path;
use crate::{
    Workspace,
    home::{FileLock, Home, write_private},
    logins::{SERVER_VARIABLE, TOKEN_VARIABLE},
    platform,
    server::Server,
};

/// The argument that makes either binary run the local server.
pub const SERVER_MODE: &str = "__local-server";
const USUAL_PORT: u16 = 4820;
const ACCESS: &str = "local/server.json";
const RUNNING: &str = "local/running.lock";
const STOPPED: &str = "local/stopped";
const STARTING: &str = "local/start.lock";

/// It has no `Debug`: it holds a secret.
#[derive(Serialize, Deserialize)]
pub(crate) struct Access {
    port: u16,
    pub token: String,
    version: String,
    pid: u32,
}

#[derive(Clone, Debug, Serialize)]
pub struct Running {
    pub url: String,
    pub version: String,
    pub pid: u32,
}

impl Access {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn read(home: &Home) -> Option<Self> {
        serde_json::from_slice(&fs::read(home.join(ACCESS)).ok()?).ok()
    }

    fn running(&self) -> Running {
        Running { url: self.url(), version: self.version.clone(), pid: self.pid }
    }
}

/// What the process that is the local server holds.
pub struct Seat {
    pub listener: TcpListener,
    pub token: String,
    pub data: PathBuf,
    pub lock: FileLock,
}

impl Seat {
    /// Keeps the last port if it can, since the port is part of every link.
    pub fn take(home: &Path) -> Result<Self> {
        let home = Home::prepare(home)?;
        let lock = FileLock::take_if_free(&home.join(RUNNING))?
            .ok_or_else(|| cannot_start("another is starting"))?;
        let port = Access::read(&home).map_or(USUAL_PORT, |last| last.port);
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = listen(port).or_else(|_| listen(0)).map_err(cannot_start)?;
        let access = Access {
            port: listener.local_addr().map_err(cannot_start)?.port(),
            token: random_secret(),
            version: VERSION.into(),
            pid: std::process::id(),
        };
        write_private(
            &home.join(ACCESS),
            &serde_json::to_vec(&access).map_err(Problem::internal)?,
        )?;
        Ok(Self { listener, token: access.token, data: home.join("local"), lock })
    }
}

/// Tells the starter that the server is ready, or why it is not.
pub fn tell_starter(problem: Option<&Problem>) {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(problem));
}

pub(crate) fn find(home: &Home) -> Result<Option<Access>> {
    let _turn = FileLock::wait_for(&home.join(STARTING))?;
    find_in_turn(home)
}

fn find_in_turn(home: &Home) -> Result<Option<Access>> {
    let is_running = FileLock::take_if_free(&home.join(RUNNING))?.is_none();
    Ok(is_running.then(|| Access::read(home)).flatten())
}

pub(crate) fn start(home: &Home) -> Result<Access> {
    let _turn = FileLock::wait_for(&home.join(STARTING))?;
    if let Some(access) = find_in_turn(home)? {
        return Ok(access);
    }
    let _ = fs::remove_file(home.join(STOPPED));
    let mut command = platform::hidden_mode(home, SERVER_MODE).map_err(cannot_start)?;
    command.env_remove(SERVER_VARIABLE).env_remove(TOKEN_VARIABLE).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_start)?;
    let word = child.stdout.take().and_then(|said| BufReader::new(said).lines().next()?.ok());
    std::thread::spawn(move || child.wait());
    match word.and_then(|word| serde_json::from_str::<Option<Problem>>(&word).ok()) {
        Some(None) => Access::read(home).ok_or_else(|| cannot_start("it left no address")),
        Some(Some(problem)) => Err(problem),
        None => Err(cannot_start("it ended at once")),
    }
}

fn release(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

fn cannot_start(cause: impl std::fmt::Display) -> Problem {
    let hint = "Try again. The files in the data folder's `logs` have the details";
    Problem::new(Code::Unreachable, format!("The local server did not start: {cause}"), hint)
}

impl Workspace {
    pub async fn local_status(&self) -> Result<Option<Running>> {
        Ok(self.find_local().await?.as_ref().map(Access::running))
    }

    pub async fn start_local(&self) -> Result<Running> {
        self.renew_local().await?;
        Ok(self.blocking(|workspace| start(&workspace.home)).await?.running())
    }

    /// Returns once it has ended, which waits a while for its builds. Says whether it was running.
    pub async fn stop_local(&self) -> Result<bool> {
        let Some(access) = self.find_local().await? else { return Ok(false) };
        let remote = self.remote(&Server::local(), access.url(), access.token);
        write_private(&self.home.join(STOPPED), b"")?;
        remote.call(remote.post("local/stop")).await?;
        while self.find_local().await?.is_some_and(|found| found.pid == access.pid) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(true)
    }

    /// Stops an older server if it is building nothing, so that ours is started next. A newer one
    /// stays: after an upgrade, the program that an old window would start is that same newer one.
    pub(crate) async fn renew_local(&self) -> Result<()> {
        if let Some(access) =
            self.find_local().await?.filter(|found| release(&found.version) < release(VERSION))
        {
            let remote = self.remote(&Server::local(), access.url(), access.token);
            let apps = remote.json::<Vec<App>>(remote.get("apps")).await;
            if apps.is_ok_and(|apps| apps.iter().all(|app| app.running.is_none())) {
                self.stop_local().await?;
            }
        }
        Ok(())
    }

    /// A window starts a server that crashed, but of one that was stopped it only tells.
    pub(crate) fn stays_stopped(&self) -> Result<bool> {
        let is_stopped = self.home.join(STOPPED).exists();
        let hint = "Publish, or run `shiponce local start`, and its links work again";
        let trouble =
            Some(Problem::new(Code::Unreachable, "The local server has been stopped", hint));
        if is_stopped && self.mirror.read(|db| db.trouble(&Server::local()))? != trouble {
            self.mirror.write(|db| db.set_trouble(&Server::local(), trouble.as_ref()))?;
        }
        Ok(is_stopped)
    }

    async fn find_local(&self) -> Result<Option<Access>> {
        self.blocking(|workspace| find(&workspace.home)).await
    }
}
