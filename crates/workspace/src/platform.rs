//! All that differs between operating systems.

use std::{
    fs, io,
    path::Path,
    process::{Command, Stdio},
};

pub use shiponce_content::create_private_folder;

pub use self::system::{adopt_login_path, allow_many_files, sync_folder};
use crate::home::{HOME_VARIABLE, Home};

/// Differs once a folder has been deleted and made again.
pub fn folder_identity(folder: &Path) -> Option<String> {
    let metadata = fs::metadata(folder).ok()?;
    let born = metadata.created().ok().and_then(|at| at.duration_since(std::time::UNIX_EPOCH).ok());
    Some(format!("{} {}", system::inode(&metadata), born.unwrap_or_default().as_nanos()))
}

/// This program in a hidden mode, which outlives its starter.
pub fn hidden_mode(home: &Home, mode: &str) -> io::Result<Command> {
    let mut command = Command::new(system::this_program()?);
    command.arg(mode).env(HOME_VARIABLE, home.path()).current_dir(home.path());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    system::detach(&mut command);
    Ok(command)
}

#[cfg(unix)]
mod system {
    use std::{
        env, fs, io,
        os::unix::{fs::MetadataExt, process::CommandExt},
        path::{Path, PathBuf},
        process::{Command, Stdio},
        time::{Duration, Instant},
    };

    const SHELL_PATIENCE: Duration = Duration::from_secs(4);

    pub fn inode(metadata: &fs::Metadata) -> u64 {
        metadata.ino()
    }

    /// After an upgrade, Linux adds " (deleted)" to the path, and the new program is the one to run.
    pub fn this_program() -> io::Result<PathBuf> {
        let path = env::current_exe()?;
        let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
        Ok(replaced.map_or_else(|| path.clone(), PathBuf::from))
    }

    /// Each follower and each press on its way holds a socket, and the usual limit is 256 or 1024.
    pub fn allow_many_files() {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Nofile);
        // The second is the most that macOS gives.
        for wanted in [65_536, 10_240].map(|wanted| wanted.min(maximum.unwrap_or(wanted))) {
            let is_enough = current.is_none_or(|current| current >= wanted);
            if is_enough || setrlimit(Nofile, Rlimit { current: Some(wanted), maximum }).is_ok() {
                return;
            }
        }
    }

    /// Leaves the starter's terminal, so that neither Ctrl-C nor closing it ends the process. It
    /// has left by the time that it is spawned, since the starter may end the very next moment.
    #[allow(unsafe_code)]
    pub fn detach(command: &mut Command) {
        // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    }

    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        fs::File::open(folder)?.sync_all()
    }

    /// Adds the login shell's `PATH` to ours: a program started from a launcher has only the
    /// system's. Call it before any thread is started.
    #[allow(unsafe_code)]
    pub fn adopt_login_path() {
        let (own, login) = (env::var_os("PATH").unwrap_or_default(), login_path());
        let mut folders: Vec<PathBuf> = env::split_paths(&own).collect();
        // The login's extra folders come first, as they do in a terminal: they hold chosen versions.
        let extra = login.iter().flat_map(env::split_paths).filter(|it| !folders.contains(it));
        folders.splice(..0, extra.collect::<Vec<_>>());
        if let Ok(path) = env::join_paths(folders) {
            // SAFETY: no other thread exists yet.
            unsafe { env::set_var("PATH", path) };
        }
    }

    /// The shell is interactive, because version managers are set up only in such shells.
    fn login_path() -> Option<String> {
        let answer = tempfile::NamedTempFile::new().ok()?;
        let mut shell = Command::new(env::var_os("SHELL").unwrap_or("/bin/sh".into()))
            .args(["-l", "-i", "-c", "printenv PATH > \"$SHIPONCE_PATH_FILE\""])
            .env("SHIPONCE_PATH_FILE", answer.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let began = Instant::now();
        while matches!(shell.try_wait(), Ok(None)) {
            if began.elapsed() > SHELL_PATIENCE {
                let _ = shell.kill();
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let path = fs::read_to_string(answer.path()).ok()?;
        Some(path.trim_end().to_owned()).filter(|path| !path.is_empty())
    }
}

#[cfg(windows)]
mod system {
    use std::{fs, io, os::windows::process::CommandExt, path::Path, process::Command};

    pub use std::env::current_exe as this_program;

    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    pub fn inode(_: &fs::Metadata) -> u64 {
        0
    }

    pub fn detach(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
    }

    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn adopt_login_path() {}

    pub fn allow_many_files() {}
}
