//! One line of a log, ready to be drawn.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use serde::Serialize;
use shiponce_protocol::{LineKind, LogLine, Millis};
use ts_rs::TS;

use super::{style::Style, terminal};

/// A longer line is cut: laying out a megabyte would stall a window.
const DRAWN_BYTES: usize = 2000;
/// How much is kept ahead of a match that lies beyond the cut.
const LEAD_BYTES: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Row {
    pub number: u64,
    pub at: Millis,
    pub kind: LineKind,
    pub spans: Vec<Span>,
    /// Bytes that are left out before the spans, and after them.
    pub cut: (usize, usize),
    pub error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Span {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub style: Option<Style>,
    /// Whether it matches the search.
    pub found: bool,
}

impl Row {
    /// `pen` is the style that the line begins with, and is left as the line leaves it.
    pub(super) fn draw(line: &LogLine, pen: &mut Style, search: Option<&Regex>) -> Self {
        if line.kind != LineKind::Output {
            *pen = Style::default();
        }
        let drawn = terminal::draw(&line.text, *pen);
        *pen = drawn.pen;
        let text = drawn.text.as_str();
        let start = match search.and_then(|search| search.find(text)) {
            Some(first) if first.end() > DRAWN_BYTES => {
                text.floor_char_boundary(first.start().saturating_sub(LEAD_BYTES))
            }
            _ => 0,
        };
        let end = text.floor_char_boundary(start + DRAWN_BYTES);
        let matches = search.iter().flat_map(|search| search.find_iter(&text[..end]));
        let matches: Vec<Range<usize>> = matches.map(|found| found.range()).collect();

        let mut edges = vec![start, end];
        edges.extend(drawn.styles.iter().map(|(offset, _)| *offset));
        edges.extend(matches.iter().flat_map(|found| [found.start, found.end]));
        edges.retain(|edge| (start..=end).contains(edge));
        edges.sort_unstable();
        edges.dedup();
        let span = |edges: &[usize]| {
            let run = drawn.styles.partition_point(|(offset, _)| *offset <= edges[0]) - 1;
            Span {
                text: text[edges[0]..edges[1]].to_owned(),
                style: Some(drawn.styles[run].1).filter(|style| *style != Style::default()),
                found: matches.iter().any(|found| found.contains(&edges[0])),
            }
        };
        Self {
            number: line.number,
            at: line.at,
            kind: line.kind,
            spans: edges.windows(2).map(span).collect(),
            cut: (start, text.len() - end),
            error: reports_error(line.kind, text),
        }
    }
}

/// Whether a tool reports an error here. File names and counts that only hold the word don't.
pub(super) fn reports_error(kind: LineKind, text: &str) -> bool {
    static REPORT: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"(?i:^[^\w./]*(error|fatal|panic|failed)([ :\]\[!]|$))",
            r"(?i:(^|\s)(error|fatal)( [a-z]*[0-9]+)?:)",
            r"[a-z](Error|Exception)(:| \[)",
            r"(^|[\s\[])(ERROR|FATAL|FAILED|FAIL|ERR!)([\s:\]]|$)",
            r"^npm error|^Traceback |panicked at|: (command )?not found$|Build failed",
        ];
        Regex::new(&forms.join("|")).expect("the pattern is fixed")
    });
    kind == LineKind::Output && REPORT.is_match(&text[..text.floor_char_boundary(DRAWN_BYTES)])
}
