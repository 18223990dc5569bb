//! Reading a build log as a person does: colours, progress lines, search and the first error.
//!
//! A log stays in the mirror and is read a page at a time, so its length costs no memory.

mod row;
mod style;
mod terminal;
#[cfg(test)]
mod tests;

use std::{io::Write, ops::ControlFlow};

use regex::{Regex, RegexBuilder};
use serde::Serialize;
use shiponce_protocol::{Code, DeploymentId, LogLine, Problem, Result};
use ts_rs::TS;

pub use self::{
    row::{Row, Span},
    style::{Colour, Style},
    terminal::plain_text,
};
use crate::Workspace;

const PAGE_LINES: usize = 4096;
/// A style carries from line to line only within a block of this many, so that a line looks the
/// same whichever range it is read in.
const STYLE_BLOCK_LINES: u64 = 32;
const LISTED_MATCHES: usize = 10_000;
const QUERY_BYTES: usize = 1000;
const EXCERPT_LINES: u64 = 6;

/// Gives up to `limit` lines that follow line `after`.
type ReadLines = dyn Fn(u64, usize) -> Result<Vec<LogLine>> + Send + Sync;

pub struct LogView {
    read: Box<ReadLines>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, TS)]
pub struct Matches {
    /// The numbers of the first lines that match.
    pub lines: Vec<u64>,
    pub total: u64,
    /// The last line that was searched. A search of a growing log goes on from here.
    pub searched: u64,
}

impl Workspace {
    pub fn log_view(&self, deployment: DeploymentId) -> LogView {
        let workspace = self.clone();
        LogView {
            read: Box::new(move |after, limit| workspace.log_lines(deployment, after, limit)),
        }
    }
}

impl LogView {
    /// Up to `limit` rows that follow line `after`, with each match of `query` marked.
    pub fn rows(&self, after: u64, limit: usize, query: &str) -> Result<Vec<Row>> {
        let search = literal(query)?;
        let last = after.saturating_add(limit.min(PAGE_LINES) as u64);
        let mut read = after - after % STYLE_BLOCK_LINES;
        let mut pen = Style::default();
        let mut rows = Vec::new();
        // A page of very long lines comes back short.
        while read < last {
            let page = (self.read)(read, (last - read) as usize)?;
            let Some(end) = page.last() else { break };
            read = end.number;
            for line in &page {
                if line.number % STYLE_BLOCK_LINES == 1 {
                    pen = Style::default();
                }
                rows.push(Row::draw(line, &mut pen, search.as_ref()));
            }
        }
        rows.retain(|row| row.number > after);
        Ok(rows)
    }

    /// Finds `query`, in any letter case, in the lines that follow line `after`.
    pub fn search(&self, query: &str, after: u64) -> Result<Matches> {
        let mut matches = Matches { searched: after, ..Matches::default() };
        let Some(search) = literal(query)? else { return Ok(matches) };
        self.scan(after, |line, text| {
            matches.searched = line.number;
            if search.is_match(text) {
                matches.total += 1;
                if matches.lines.len() < LISTED_MATCHES {
                    matches.lines.push(line.number);
                }
            }
            ControlFlow::<()>::Continue(())
        })?;
        Ok(matches)
    }

    pub fn first_error(&self) -> Result<Option<u64>> {
        self.scan(0, |line, text| {
            if row::reports_error(line.kind, text) {
                return ControlFlow::Break(line.number);
            }
            ControlFlow::Continue(())
        })
    }

    /// The rows around the first error or, with none, the last of the log's `lines`.
    pub fn failure_excerpt(&self, lines: u64) -> Result<Vec<Row>> {
        let tail = lines.saturating_sub(EXCERPT_LINES);
        let after = self.first_error()?.map_or(tail, |line| line.saturating_sub(2).min(tail));
        self.rows(after, EXCERPT_LINES as usize, "")
    }

    /// Writes the lines from `first` to `last` as plain text, each one whole.
    pub fn export(&self, first: u64, last: u64, to: &mut dyn Write) -> Result<()> {
        let ending = self.scan(first.saturating_sub(1), |line, text| {
            if line.number > last {
                return ControlFlow::Break(Ok(()));
            }
            match writeln!(to, "{text}") {
                Ok(()) => ControlFlow::Continue(()),
                failure => ControlFlow::Break(failure),
            }
        })?;
        let written = ending.unwrap_or(Ok(())).and_then(|()| to.flush());
        written.map_err(|error| Problem::io("write the log", &error))
    }

    fn scan<T>(
        &self,
        mut after: u64,
        mut visit: impl FnMut(&LogLine, &str) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        loop {
            let page = (self.read)(after, PAGE_LINES)?;
            let Some(last) = page.last() else { return Ok(None) };
            after = last.number;
            for line in &page {
                if let ControlFlow::Break(found) = visit(line, &plain_text(&line.text)) {
                    return Ok(Some(found));
                }
            }
        }
    }
}

fn literal(query: &str) -> Result<Option<Regex>> {
    if query.len() > QUERY_BYTES {
        let hint = format!("Search for at most {QUERY_BYTES} bytes of it");
        return Err(Problem::new(Code::TooLarge, "That text is too long to search for", hint));
    }
    let build = || RegexBuilder::new(&regex::escape(query)).case_insensitive(true).build();
    (!query.is_empty()).then(build).transpose().map_err(Problem::internal)
}
