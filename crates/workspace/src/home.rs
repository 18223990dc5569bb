//! The data folder, and the file locks that the processes of one workspace share.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
};

use shiponce_content::DATA_MARKER;
use shiponce_protocol::{Code, Problem, Result};

use crate::platform;

pub const HOME_VARIABLE: &str = "SHIPONCE_HOME";

/// `SHIPONCE_HOME`, or else the platform's place for a program's data.
pub fn default_home() -> Result<PathBuf> {
    let named = std::env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty());
    let usual = || Some(directories::BaseDirs::new()?.data_local_dir().join("shiponce"));
    let home = named.map(PathBuf::from).or_else(usual);
    home.and_then(|home| std::path::absolute(home).ok()).ok_or_else(|| {
        let hint = "Set SHIPONCE_HOME to a folder for Shiponce's data";
        Problem::new(Code::Io, "This user has no home folder", hint)
    })
}

/// Where log files go. It is made if it is missing.
pub fn log_folder(home: &Path) -> Result<PathBuf> {
    Ok(Home::prepare(home)?.join("logs"))
}

#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// All that is secret lies in the subfolders, which only the user can enter.
    pub fn prepare(path: &Path) -> Result<Self> {
        let prepare = || {
            for part in ["mirror", "outbox", "local", "logins", "logs"] {
                platform::create_private_folder(&path.join(part))?;
            }
            File::options().create(true).append(true).open(path.join(DATA_MARKER))?;
            dunce::canonicalize(path)
        };
        let action = format!("use the data folder {}", path.display());
        prepare().map(Self).map_err(|error| Problem::io(action, &error))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.join(path)
    }
}

/// Held until it is dropped, or its process dies.
pub struct FileLock(File);

impl FileLock {
    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().map_err(|error| cannot("lock", path, &error))?;
        Ok(Self(file))
    }

    pub fn take_if_free(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot("lock", path, &error)),
        }
    }

    fn open(path: &Path) -> Result<File> {
        let file = File::options().create(true).truncate(false).write(true).open(path);
        file.map_err(|error| cannot("open", path, &error))
    }
}

impl Drop for FileLock {
    /// Closing is not enough: a child that is being started holds a copy of every open file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Replaces a file in one step, with one that only the user can read.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        fs::rename(file.into_temp_path().keep()?, path)
    };
    write().map_err(|error| cannot("write", path, &error))
}

pub fn cannot(verb: &str, path: &Path, error: &std::io::Error) -> Problem {
    Problem::io(format!("{verb} {}", path.display()), error)
}
