//! What a snapshot does not hold, and why.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A file or a whole folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LeftOut {
    pub path: String,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    EnvFile,
    PrivateKey,
    Credentials,
    VersionControl,
    DataFolder,
    Settings,
    Gitignore,
    Dockerignore,
    Shiponceignore,
    Dependencies,
    Generated,
    Hidden,
    Clutter,
    ServerCode,
    LooksPrivate,
    LinkLoop,
    DanglingLink,
    LinkOutside,
    NotAFile,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::EnvFile => "environment file, which may hold secrets",
            Self::PrivateKey => "private key",
            Self::Credentials => "credentials",
            Self::VersionControl => "version history",
            Self::DataFolder => "Shiponce's own data",
            Self::Settings => "Shiponce's settings",
            Self::Gitignore => "ignored by git",
            Self::Dockerignore => "listed in .dockerignore",
            Self::Shiponceignore => "listed in .shiponceignore",
            Self::Dependencies => "installed dependencies",
            Self::Generated => "made anew by the build",
            Self::Hidden => "hidden, so never served",
            Self::Clutter => "left by an editor or the system",
            Self::ServerCode => "server code, which would be shown and not run",
            Self::LooksPrivate => "looks private; a `!` line in .shiponceignore publishes it",
            Self::LinkLoop => "link that loops",
            Self::DanglingLink => "link that leads nowhere",
            Self::LinkOutside => "link that leads outside the project",
            Self::NotAFile => "socket, pipe or device",
        })
    }
}
