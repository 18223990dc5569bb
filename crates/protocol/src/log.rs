//! Build logs, and the events of the stream that carries them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use crate::{App, Deployment, Millis};

/// The name of the stream's last event, whose data is a [`LogEnd`].
/// Every other event is unnamed, and holds one [`LogLine`].
pub const LOG_END_EVENT: &str = "end";

/// A stream that has nothing to say sends a comment this often, so that silence means a broken link.
pub const KEEP_ALIVE_MS: u64 = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// Printed by the build.
    Output,
    /// A step begins, and the one before it ends. The text is its name.
    Step,
    /// Said by the server.
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema, TS)]
pub struct LogLine {
    /// Counts from 1 in each deployment, with no gaps.
    pub number: u64,
    pub at: Millis,
    pub kind: LineKind,
    /// Without its line ending. It may hold ANSI escapes and carriage returns.
    pub text: String,
}

/// Splits lines into runs of about 64 KiB, each of which is stored as one row.
pub fn log_chunks(mut lines: &[LogLine]) -> impl Iterator<Item = &[LogLine]> {
    std::iter::from_fn(move || {
        let mut size = 0;
        let fits = |line: &&LogLine| {
            let before = size;
            size += 16 + line.text.len();
            before < 64 << 10
        };
        let count = lines.iter().take_while(fits).count();
        lines.split_off(..count).filter(|chunk| !chunk.is_empty())
    })
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LogEnd {
    #[serde(flatten)]
    pub deployment: Deployment,
    pub app: App,
}

/// What a container app has printed lately.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct RuntimeLog {
    pub lines: Vec<RuntimeLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct RuntimeLine {
    /// Names this place in the log. Pass it as `after` to get the lines that follow.
    pub cursor: String,
    pub at: Millis,
    pub text: String,
}
