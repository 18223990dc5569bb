//! All that differs between operating systems.

pub use os::*;
use serde::{Deserialize, Serialize};

/// What the file system says about a file without opening it. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    #[serde(with = "postcard::fixint::le")]
    pub modified: i64,
    #[serde(with = "postcard::fixint::le")]
    pub changed: i64,
    pub inode: u64,
    pub executable: bool,
}

pub fn nanoseconds(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

#[cfg(unix)]
mod os {
    use std::{
        ffi::OsStr,
        fs, io,
        os::unix::{
            ffi::OsStrExt,
            fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
        },
        path::Path,
    };

    use rustix::fs::OFlags;

    use super::Stamp;

    pub const PYTHON: &str = "python3";
    pub const VENV_PYTHON: &str = ".venv/bin/python";

    pub fn stamp(metadata: &fs::Metadata) -> Stamp {
        let join = |seconds: i64, rest| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
        Stamp {
            size: metadata.len(),
            modified: join(metadata.mtime(), metadata.mtime_nsec()),
            changed: join(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
            executable: metadata.mode() & 0o100 != 0,
        }
    }

    /// Neither follows a link nor waits on a pipe, should one have taken the file's place.
    pub fn open(path: &Path) -> io::Result<fs::File> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
        fs::File::options().read(true).custom_flags(flags.bits() as i32).open(path)
    }

    pub fn create(path: &Path, executable: bool) -> io::Result<fs::File> {
        let mode = if executable { 0o755 } else { 0o644 };
        fs::File::options().write(true).create_new(true).mode(mode).open(path)
    }

    /// Makes a folder that other users can't enter, and those above it.
    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    /// `None` if no file can have this name here.
    pub fn file_name(name: &[u8]) -> Option<&OsStr> {
        Some(OsStr::from_bytes(name))
    }
}

#[cfg(windows)]
mod os {
    use std::{ffi::OsStr, fs, io, path::Path};

    use super::{Stamp, nanoseconds};

    pub const PYTHON: &str = "python";
    pub const VENV_PYTHON: &str = r".venv\Scripts\python";

    pub fn stamp(metadata: &fs::Metadata) -> Stamp {
        Stamp {
            size: metadata.len(),
            modified: metadata.modified().map_or(0, nanoseconds),
            changed: metadata.created().map_or(0, nanoseconds),
            inode: 0,
            executable: false,
        }
    }

    pub fn open(path: &Path) -> io::Result<fs::File> {
        fs::File::open(path)
    }

    pub fn create(path: &Path, _executable: bool) -> io::Result<fs::File> {
        fs::File::create_new(path)
    }

    /// The folder inherits the access rules of the user's profile.
    pub fn create_private_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    /// `None` if no file can have this name here, or if it would name another folder or drive.
    pub fn file_name(name: &[u8]) -> Option<&OsStr> {
        let name = str::from_utf8(name).ok()?;
        (!name.contains(['\\', ':']) && !name.ends_with(['.', ' '])).then(|| OsStr::new(name))
    }
}
