//! The one shape that every error has, from the server to the screen.

use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

/// What went wrong, for programs. Branch on this, never on a message.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, ToSchema, TS,
)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    PublishInProgress,
    SlugTaken,
    LiveChanged,
    Superseded,
    MissingContent,
    InvalidRequest,
    InvalidSlug,
    InvalidRecipe,
    InvalidContent,
    TooLarge,
    NotFound,
    Unauthorized,
    Forbidden,
    RateLimited,
    /// A cancel arrived after the deployment had ended.
    TooLate,
    /// The server can't be reached, or can't serve just now.
    Unreachable,
    /// The host behind a release command can't be reached.
    HostUnreachable,
    BuildFailed,
    MissingTool,
    EmptyOutput,
    /// A container app ended, or never became healthy, after it was started.
    StartFailed,
    ReleaseFailed,
    Canceled,
    Interrupted,
    Discarded,
    FolderMissing,
    /// The folder now holds what looks like another project.
    FolderReplaced,
    DiskFull,
    Io,
    /// Stored data was written by a newer release.
    NewerData,
    #[serde(other)]
    Internal,
}

/// An error: what is true, then what to do.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    thiserror::Error,
    JsonSchema,
    ToSchema,
    TS,
)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    /// A fault of ours, which the person can do little about.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            Code::Internal,
            format!("Something went wrong inside Shiponce: {cause}"),
            "Try again. The files in the data folder's `logs` have the details",
        )
    }

    /// A failed file operation. `action` completes "Can't …", as in "read index.html".
    pub fn io(action: impl std::fmt::Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::disk_full(action),
            _ => Self::new(
                Code::Io,
                format!("Can't {action}: {error}"),
                "Check that the path exists and that you may use it, then try again",
            ),
        }
    }

    pub fn canceled(by: &crate::Actor) -> Self {
        Self::new(
            Code::Canceled,
            format!("Canceled by {by}"),
            "What is live has not changed. Publish again when you are ready",
        )
    }

    pub fn newer_data(file: impl std::fmt::Display) -> Self {
        Self::new(
            Code::NewerData,
            format!("{file} was written by a newer Shiponce than this one, {}", crate::VERSION),
            "Install the newer release. The data has not been touched",
        )
    }

    pub fn disk_full(action: impl std::fmt::Display) -> Self {
        Self::new(
            Code::DiskFull,
            format!("Can't {action}: the disk is full"),
            "Free some space, then try again. What is live has not changed",
        )
    }
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;
