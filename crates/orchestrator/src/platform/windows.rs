use std::{
    ffi::OsString,
    io,
    os::windows::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

/// Folders of a project that hold the programs which it installed.
pub const PROJECT_PROGRAMS: [&str; 2] = [r"node_modules\.bin", r".venv\Scripts"];

/// Without it, each command that the desktop program starts opens a console.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// A process outlives its parent here without any help.
pub fn detach() {}

pub async fn termination() {
    let _ = tokio::signal::ctrl_c().await;
}

/// A shell command, and the processes that can still be traced to it.
pub struct ProcessTree(tokio::process::Child);

impl ProcessTree {
    pub fn start(
        command: &str,
        folder: &Path,
        environment: &[(OsString, OsString)],
    ) -> io::Result<Self> {
        tokio::process::Command::new("cmd")
            .args(["/d", "/s", "/c"])
            .raw_arg(format!("\"{command}\""))
            .creation_flags(CREATE_NO_WINDOW)
            .current_dir(dunce::simplified(folder))
            .env_clear()
            .envs(environment.iter().cloned())
            .stdin(Stdio::null())
            .stderr(io::stdout())
            .spawn()
            .map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id().unwrap_or_default()
    }

    pub async fn exit(&mut self) -> i32 {
        self.0.wait().await.ok().and_then(|status| status.code()).unwrap_or(1)
    }

    pub async fn end(mut self, _grace: Duration) {
        if let Some(id) = self.0.id() {
            kill_unwatched_tree(id);
            self.exit().await;
        }
    }
}

pub fn kill_unwatched_tree(id: u32) {
    let _ = Command::new("taskkill")
        .args(["/f", "/t", "/pid", &id.to_string()])
        .creation_flags(CREATE_NO_WINDOW)
        .output();
}

/// Another process's environment is out of reach here.
pub fn kill_marked(_marker: &str) {}

pub fn usual_engine() -> String {
    "npipe:////./pipe/docker_engine".into()
}

pub fn user_and_group() -> String {
    "0:0".into()
}

/// Removal ignores the read-only mark here.
pub fn allow_removal(_folder: &Path) {}
