//! One user's workspace, and the command line run in it.

use std::{
    ffi::OsString,
    fs,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::Signal;
use serde_json::Value;
use shiponce_protocol::Via;
use shiponce_workspace::{Options, Workspace};
use tempfile::{NamedTempFile, TempDir};

use crate::{PATIENCE, TOKEN, binary, signal, within};

pub struct Home {
    folder: TempDir,
    /// Given to every process of this workspace.
    pub environment: Vec<(String, OsString)>,
}

impl Home {
    /// It uses a local server of its own, which ends when this is dropped.
    pub fn local() -> Self {
        let folder = TempDir::new().unwrap();
        // So that no test's local server takes the usual port from a real one.
        fs::create_dir(folder.path().join("local")).unwrap();
        let access = r#"{"port": 0, "token": "", "version": "", "pid": 0}"#;
        fs::write(folder.path().join("local/server.json"), access).unwrap();
        let path = folder.path().to_owned();
        // The bus is one that does not exist, so that no test reaches the user's keychain.
        let bus = format!("unix:path={}", path.join("no-bus").display());
        Self { folder, environment: Vec::new() }
            .with("SHIPONCE_HOME", path)
            .with("DBUS_SESSION_BUS_ADDRESS", bus)
            .with("SHELL", "/bin/true")
            .with("SHIPONCE_SERVER", "")
            .with("SHIPONCE_TOKEN", "")
            .with("TZ", "UTC")
    }

    /// It uses the server or proxy at this address, with the admin token.
    pub fn of(url: impl Into<String>) -> Self {
        Self::local().with("SHIPONCE_SERVER", url.into()).with("SHIPONCE_TOKEN", TOKEN)
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set(name, value);
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.retain(|(known, _)| known != name);
        self.environment.push((name.into(), value.into()));
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// `shiponce ARGUMENTS`, in a folder.
    pub fn command(&self, folder: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary("shiponce"));
        command
            .args(arguments)
            .current_dir(folder)
            .envs(self.environment.clone())
            .stdin(Stdio::null());
        command
    }

    pub fn start(&self, folder: impl AsRef<Path>, arguments: &[&str]) -> Running {
        Running::start(self.command(folder, arguments))
    }

    pub async fn run(&self, folder: impl AsRef<Path>, arguments: &[&str]) -> Run {
        self.start(folder, arguments).finish().await
    }

    /// Runs a command with `--json`, and asserts that it succeeds.
    pub async fn json(&self, folder: impl AsRef<Path>, arguments: &[&str]) -> Value {
        let run = self.run(folder, &[arguments, &["--json"]].concat()).await;
        assert_eq!(run.code, 0, "{arguments:?}: {run:#?}");
        run.json()
    }

    /// Publishes, asserts that it succeeds, and gives the link.
    pub async fn publish(&self, folder: impl AsRef<Path>) -> String {
        let report = self.json(folder, &["publish"]).await;
        report["url"].as_str().unwrap_or_else(|| panic!("no link in {report}")).into()
    }

    /// This workspace in the test's own process, which has none of its environment.
    pub fn open(&self) -> Workspace {
        Workspace::open(Options { home: self.path().into(), via: Via::Window }).unwrap()
    }

    /// The local server's process, if it is running.
    pub fn local_server(&self) -> Option<u32> {
        let lock = fs::File::open(self.path().join("local/running.lock")).ok()?;
        let access = fs::read(self.path().join("local/server.json")).ok()?;
        let pid = serde_json::from_slice::<Value>(&access).ok()?["pid"].as_u64()? as u32;
        Some(pid).filter(|pid| *pid != 0 && lock.try_lock_shared().is_err())
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some(pid) = self.local_server() {
            signal(pid, Signal::KILL);
        }
    }
}

/// A command that is killed if it is dropped.
pub struct Running {
    pub child: Child,
    output: [NamedTempFile; 2],
}

#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let output = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(output[0].reopen().unwrap()).stderr(output[1].reopen().unwrap());
        Self {
            child: command.spawn().unwrap_or_else(|error| panic!("can't run {command:?}: {error}")),
            output,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn so_far(&self) -> Run {
        let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        Run { code: -1, stdout: read(&self.output[0]), stderr: read(&self.output[1]) }
    }

    /// Waits for this text on either stream.
    pub async fn says(&self, text: &str) {
        let has_said = |run: Run| run.stderr.contains(text) || run.stdout.contains(text);
        let said = within(PATIENCE, async || has_said(self.so_far()).then_some(())).await;
        assert!(said.is_some(), "Waited in vain for {text:?}: {:#?}", self.so_far());
    }

    pub fn result(&mut self) -> Option<Run> {
        let status = self.child.try_wait().unwrap()?;
        Some(Run { code: status.code().unwrap_or(-1), ..self.so_far() })
    }

    pub async fn finish(mut self) -> Run {
        let ended = within(PATIENCE * 3, async || self.result()).await;
        ended.unwrap_or_else(|| panic!("The command did not end: {:#?}", self.so_far()))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not one JSON value: {self:#?}"))
    }

    /// Asserts the outcome and the exit code of a press made with `--json`, and gives its report.
    #[track_caller]
    pub fn ended(&self, outcome: &str, code: i32) -> Value {
        let report = self.json();
        assert_eq!((report["outcome"].as_str(), self.code), (Some(outcome), code), "{self:#?}");
        report
    }
}
