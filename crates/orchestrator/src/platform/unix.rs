use std::{
    ffi::OsString,
    fs, io,
    os::unix::{fs::PermissionsExt, net::UnixStream, process::CommandExt},
    path::{Path, PathBuf},
    process::{ChildStdin, Command, Stdio},
    time::Duration,
};

use rustix::process::{self as os, Pid, Signal, WaitOptions};
use tokio::{
    signal::unix::{self as signals, SignalKind, signal},
    time::Instant,
};

/// Folders of a project that hold the programs which it installed.
pub const PROJECT_PROGRAMS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

/// Takes this process out of the server's session, so that a signal for the server's whole group
/// leaves it to clean up, and no step can ask for a password on the server's terminal.
pub fn detach() {
    let _ = os::setsid();
}

/// Resolves when this process is asked to end.
pub async fn termination() {
    match signal(SignalKind::terminate()) {
        Ok(mut terminations) => _ = terminations.recv().await,
        Err(_) => std::future::pending().await,
    }
}

/// A shell command, and every process that it starts.
pub struct ProcessTree {
    /// Of the process group. It kills the group if this process is itself killed.
    leader: Pid,
    _lifeline: Option<ChildStdin>,
    command: Pid,
    status: Option<i32>,
    exits: signals::Signal,
}

impl ProcessTree {
    /// Both of the command's outputs are this process's standard output, which keeps them in order.
    pub fn start(
        command: &str,
        folder: &Path,
        environment: &[(OsString, OsString)],
    ) -> io::Result<Self> {
        // Orphans then become our children, wherever they moved, and not those of `init`.
        #[cfg(target_os = "linux")]
        os::set_child_subreaper(Some(os::getpid()))?;
        let exits = signal(SignalKind::child())?;
        let mut guard = Command::new("/bin/sh")
            .args(["-c", "read line; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let leader = Pid::from_child(&guard);
        let child = Command::new("/bin/sh")
            .args(["-c", command])
            .current_dir(folder)
            .env_clear()
            .envs(environment.iter().cloned())
            .stdin(Stdio::null())
            .stderr(io::stdout())
            .process_group(leader.as_raw_nonzero().get())
            .spawn()?;
        Ok(Self {
            leader,
            _lifeline: guard.stdin.take(),
            command: Pid::from_child(&child),
            status: None,
            exits,
        })
    }

    pub fn id(&self) -> u32 {
        self.leader.as_raw_nonzero().get().cast_unsigned()
    }

    /// The command's own exit status, where a signal counts as it does in a shell.
    pub async fn exit(&mut self) -> i32 {
        loop {
            self.reap();
            if let Some(status) = self.status {
                return status;
            }
            self.exits.recv().await;
        }
    }

    /// Asks what is left of the tree to end, and after `grace` kills it.
    pub async fn end(mut self, grace: Duration) {
        let kill_at = Instant::now() + grace;
        if self.remains() {
            self.signal(Signal::TERM);
        }
        while self.remains() {
            if Instant::now() >= kill_at {
                self.signal(Signal::KILL);
            }
            // What outlasts this is stuck in the kernel or belongs to another user.
            if Instant::now() >= kill_at + Duration::from_secs(20) {
                return;
            }
            let _ = tokio::time::timeout(Duration::from_millis(10), self.exits.recv()).await;
        }
    }

    fn remains(&mut self) -> bool {
        self.reap() || os::test_kill_process_group(self.leader).is_ok()
    }

    /// Collects the children that have ended. Returns whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            match os::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if pid == self.command => {
                    let by_signal = status.terminating_signal().map(|signal| 128 + signal);
                    self.status = status.exit_status().or(by_signal);
                }
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    fn signal(&self, signal: Signal) {
        let _ = os::kill_process_group(self.leader, signal);
        for pid in descendants() {
            if os::getpgid(Some(pid)) != Ok(self.leader) {
                let _ = os::kill_process(pid, signal);
            }
        }
    }
}

/// Every process below this one. Without Linux's `/proc`, none is found.
fn descendants() -> Vec<Pid> {
    let with_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let after_name = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        Some((pid, Pid::from_raw(after_name.split_whitespace().nth(1)?.parse().ok()?)?))
    };
    let mut others: Vec<(Pid, Pid)> =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect();
    let mut family = vec![os::getpid()];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(others.extract_if(.., |(_, parent)| *parent == member).map(|(pid, _)| pid));
        next += 1;
    }
    family.split_off(1)
}

/// Kills as much of a tree as can be found once its watchdog is gone.
pub fn kill_unwatched_tree(id: u32) {
    if let Some(leader) = Pid::from_raw(id.cast_signed()) {
        let _ = os::kill_process_group(leader, Signal::KILL);
    }
}

/// Kills the processes that have `marker` in their environment, as far as this user may.
pub fn kill_marked(marker: &str) {
    let marked = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        String::from_utf8_lossy(&environment).contains(marker).then_some(pid)
    };
    // One may start another just before it is killed.
    for _ in 0..100 {
        let pids = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(marked);
        if pids.filter(|&pid| os::kill_process(pid, Signal::KILL).is_ok()).count() == 0 {
            return;
        }
    }
}

/// The first usual place where an engine lets us in, in the form of `DOCKER_HOST`.
pub fn usual_engine() -> String {
    const DOCKER: &str = "/var/run/docker.sock";
    let own =
        |name: &str, path: &str| std::env::var_os(name).map(|folder| Path::new(&folder).join(path));
    let sockets = [
        Some(PathBuf::from(DOCKER)),
        own("XDG_RUNTIME_DIR", "docker.sock"),
        own("HOME", ".docker/run/docker.sock"),
        own("HOME", ".docker/desktop/docker.sock"),
        own("XDG_RUNTIME_DIR", "podman/podman.sock"),
        Some("/run/podman/podman.sock".into()),
    ];
    let socket = sockets.into_iter().flatten().find(|socket| UnixStream::connect(socket).is_ok());
    format!("unix://{}", socket.unwrap_or(DOCKER.into()).display())
}

/// This process's own, as a container is told who to run as.
pub fn user_and_group() -> String {
    format!("{}:{}", os::geteuid().as_raw(), os::getegid().as_raw())
}

/// Lets what is in a folder be removed. Go, for one, makes its folders read-only.
pub fn allow_removal(folder: &Path) {
    let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
}
