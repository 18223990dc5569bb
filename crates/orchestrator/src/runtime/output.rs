//! What a running app has printed, as the engine keeps it.

use bollard::{container::LogOutput, query_parameters::LogsOptions};
use futures_util::TryStreamExt;
use jiff::Timestamp;
use shiponce_protocol::{Code, DeploymentId, Problem, Result, RuntimeLine, RuntimeLog};

use super::Runtime;
use crate::{engine::failed, log::mask::Secrets};

/// The most lines in a first answer,
const FIRST_LINES: usize = 1000;
/// and in one that goes on from a cursor.
const FOLLOWING_LINES: usize = 10_000;

/// A line's time in nanoseconds, and its place among those of the same time.
type Cursor = (i128, u32);

impl Runtime {
    pub async fn log(&self, deployment: DeploymentId, after: Option<&str>) -> Result<RuntimeLog> {
        let after = after.map(parse_cursor).transpose()?;
        let (engine, owner) = self.engine().await?;
        let name = owner.container(deployment);
        let state = engine.state(&name).await?;
        if !state.exists {
            return Ok(RuntimeLog::default());
        }
        let options = LogsOptions {
            stdout: true,
            stderr: true,
            timestamps: true,
            // From a little earlier, so that a value which began before the cursor is recognised.
            since: after
                .map_or(0, |(time, _)| (time / 1_000_000_000 - 2).clamp(0, i32::MAX.into()) as i32),
            // Podman counts whole seconds, so a line's cursor depends on the lines before it.
            tail: FOLLOWING_LINES.to_string(),
            ..Default::default()
        };
        let frames = engine.api.logs(&name, Some(options)).try_collect().await;
        let frames = frames.map_err(failed("show the app's output"))?;
        let mut lines = read(frames, &Secrets::new(&state.variables), after, !state.running);
        if after.is_none() {
            lines.drain(..lines.len().saturating_sub(FIRST_LINES));
        }
        Ok(RuntimeLog { lines })
    }
}

fn parse_cursor(text: &str) -> Result<Cursor> {
    let cursor = text
        .split_once('-')
        .and_then(|(time, place)| Some((time.parse().ok()?, place.parse().ok()?)));
    cursor.ok_or_else(|| {
        let hint = "Pass the `cursor` of a line from an earlier answer, or nothing";
        Problem::new(Code::InvalidRequest, "`after` is not a place in the log", hint)
    })
}

/// An unfinished line may end in half a value, so it is left for later unless the app `has_ended`.
fn read(
    frames: Vec<LogOutput>,
    secrets: &Secrets,
    after: Option<Cursor>,
    has_ended: bool,
) -> Vec<RuntimeLine> {
    // Each of the two outputs is a text of its own, with the cursor of each line that it finished.
    let mut outputs: [(Vec<u8>, Vec<Cursor>); 2] = Default::default();
    let mut last: Cursor = (0, 0);
    let mut advance = |time: i128| {
        last = if time > last.0 { (time, 0) } else { (last.0, last.1 + 1) };
        last
    };
    for frame in frames {
        let (text, cursors) = &mut outputs[usize::from(matches!(frame, LogOutput::StdErr { .. }))];
        let mut parts = frame.as_ref().splitn(2, |&byte| byte == b' ');
        let time =
            parts.next().and_then(|time| str::from_utf8(time).ok()?.parse::<Timestamp>().ok());
        let (Some(time), Some(piece)) = (time, parts.next()) else { continue };
        text.extend_from_slice(piece);
        cursors.extend(
            piece.iter().filter(|&&byte| byte == b'\n').map(|_| advance(time.as_nanosecond())),
        );
    }
    let mut lines = Vec::new();
    for (text, mut cursors) in outputs {
        if has_ended && !text.is_empty() && !text.ends_with(b"\n") {
            cursors.push(advance(0));
        }
        let masked = secrets.mask(&String::from_utf8_lossy(&text));
        lines.extend(cursors.into_iter().zip(masked.lines().map(String::from)));
    }
    lines.retain(|(cursor, _)| Some(*cursor) > after);
    lines.sort();
    let line = |((time, place), text): (Cursor, String)| RuntimeLine {
        cursor: format!("{time}-{place}"),
        at: (time / 1_000_000) as _,
        text,
    };
    lines.into_iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(after: Option<&str>, has_ended: bool) -> Vec<RuntimeLine> {
        let out = |text: &'static str| LogOutput::StdOut { message: text.into() };
        let frames = vec![
            out("2026-01-01T00:00:01Z one\n"),
            out("2026-01-01T00:00:01Z two\n"),
            out("2026-01-01T00:00:02.5+00:00 key hunter"),
            LogOutput::StdErr { message: "2026-01-01T00:00:03Z between\n".into() },
            out("2026-01-01T00:00:04Z 2-plus\n"),
            out("2026-01-01T00:00:05Z last"),
        ];
        let secrets = Secrets::new([(&"KEY".to_owned(), &"hunter2-plus".to_owned())]);
        read(frames, &secrets, after.map(|cursor| parse_cursor(cursor).unwrap()), has_ended)
    }

    fn texts(lines: &[RuntimeLine]) -> Vec<&str> {
        lines.iter().map(|line| &*line.text).collect()
    }

    #[test]
    fn value_printed_in_two_writes_is_masked() {
        assert_eq!(texts(&check(None, false)), ["one", "two", "between", "key ***"]);
    }

    #[test]
    fn cursor_tells_apart_lines_of_the_same_time() {
        let first = &check(None, false)[0];
        assert_eq!(texts(&check(Some(&first.cursor), true)), ["two", "between", "key ***", "last"]);
    }
}
