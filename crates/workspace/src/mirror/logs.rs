//! Build logs, in compressed chunks. Any number of processes may append the same lines.

use rusqlite::params;
use shiponce_protocol::{DeploymentId, LineKind, LogLine, Problem, Result, log_chunks};

use super::{Db, json};
use crate::{
    now,
    view::{LogSummary, Step},
};

/// One read gives no more text than this, but for the chunk that passes it.
const READ_BYTES: usize = 8 << 20;

impl Db<'_> {
    pub fn log_summary(&self, deployment: DeploymentId) -> Result<LogSummary> {
        let sql = "SELECT data FROM logs WHERE deployment = ?1";
        Ok(self.one(sql, [deployment.to_string()])?.unwrap_or_default())
    }

    /// Keeps the lines that come next, and returns how many the log then has.
    pub fn append_log(&self, id: DeploymentId, lines: &[LogLine], is_end: bool) -> Result<u64> {
        let mut summary = self.log_summary(id)?;
        let new = &lines[lines.partition_point(|line| line.number <= summary.lines)..];
        if !new.iter().zip(summary.lines + 1..).all(|(line, number)| line.number == number) {
            return Ok(summary.lines);
        }
        for chunk in log_chunks(new) {
            summary.lines += chunk.len() as u64;
            summary.heard_at = Some(now());
            let bytes = postcard::to_stdvec(chunk).map_err(Problem::internal)?;
            let bytes = zstd::bulk::compress(&bytes, 1).map_err(Problem::internal)?;
            let sql = "INSERT INTO log_chunks VALUES (?1, ?2, ?3)";
            self.execute(sql, params![id.to_string(), summary.lines as i64, bytes])?;
        }
        summary.steps.extend(
            new.iter().filter(|line| line.kind == LineKind::Step).map(|line| Step {
                name: line.text.clone(),
                line: line.number,
                started_at: line.at,
            }),
        );
        summary.complete |= is_end;
        self.execute("REPLACE INTO logs VALUES (?1, ?2)", [id.to_string(), json(&summary)])?;
        Ok(summary.lines)
    }

    pub fn log_lines(&self, id: DeploymentId, after: u64, limit: usize) -> Result<Vec<LogLine>> {
        let (mut lines, mut size) = (Vec::<LogLine>::new(), 0);
        while lines.len() < limit && size < READ_BYTES {
            let last = lines.last().map_or(after, |line| line.number);
            let next = self.rows(
                "SELECT lines FROM log_chunks WHERE deployment = ?1 AND last_line > ?2
                 ORDER BY last_line LIMIT 1",
                params![id.to_string(), i64::try_from(last).unwrap_or(i64::MAX)],
                |row| row.get::<_, Vec<u8>>(0),
            )?;
            let Some(chunk) = next.first() else { break };
            let bytes = zstd::decode_all(&chunk[..]).map_err(Problem::internal)?;
            size += bytes.len();
            let chunk: Vec<LogLine> = postcard::from_bytes(&bytes).map_err(Problem::internal)?;
            lines.extend(chunk.into_iter().filter(|line| line.number > last));
        }
        lines.truncate(limit);
        Ok(lines)
    }

    pub(super) fn remove_log(&self, deployment: DeploymentId) -> Result<()> {
        self.execute("DELETE FROM logs WHERE deployment = ?1", [deployment.to_string()])?;
        self.execute("DELETE FROM log_chunks WHERE deployment = ?1", [deployment.to_string()])?;
        Ok(())
    }
}
