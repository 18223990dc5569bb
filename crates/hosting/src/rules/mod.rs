//! `_redirects` and `_headers`, in Netlify's format.
//!
//! A line is understood in full or left out and reported. Serving and reporting share one parser,
//! so the report is true of what is served.

mod headers;
mod pattern;
mod redirects;
mod strays;
mod target;

use shiponce_content::{File, Folder, Node, Source, Tree};
use shiponce_protocol::{Problem, Result};

use crate::{files::range, path::SitePath};
use pattern::{Pattern, Table};

pub const FILE_NAMES: [&str; 2] = ["_redirects", "_headers"];
const FILE_BYTES: u64 = 8 << 20;
/// Lines of one file that are reported one by one.
const REPORTED_LINES: usize = 100;

/// Why a line is left out.
type Fault = String;

#[derive(Default)]
pub struct Rules {
    pub redirects: redirects::Redirects,
    pub headers: headers::Headers,
    /// Paths that the site wants behind a login. We have no logins, and to leave such a rule out
    /// would make the paths public, so nobody gets them.
    locks: Table<()>,
}

/// One sentence for each line that will not be applied.
pub async fn check_rules(content: &dyn Source, root: Folder) -> Result<Vec<String>> {
    let tree = content.tree(root).await?;
    let (_, mut report) = Rules::read(content, files_in(&tree)).await?;
    report.extend(strays::report(content, &tree).await?);
    Ok(report)
}

pub fn files_in(tree: &Tree) -> [Option<File>; 2] {
    FILE_NAMES.map(|name| match tree.get(name.as_bytes()) {
        Some(Node::File(file)) => Some(*file),
        _ => None,
    })
}

impl Rules {
    pub async fn read(
        content: &dyn Source,
        files: [Option<File>; 2],
    ) -> Result<(Self, Vec<String>)> {
        let mut texts = [Vec::new(), Vec::new()];
        let mut report = Vec::new();
        for ((name, file), text) in FILE_NAMES.iter().zip(files).zip(&mut texts) {
            match file {
                Some(file) if file.size > FILE_BYTES => report.push(format!(
                    "{name} is larger than {} MiB, so none of it is applied. Shorten it with `*`",
                    FILE_BYTES >> 20
                )),
                Some(file) => *text = range::whole(content, file).await?,
                None => {}
            }
        }
        let parse = move || {
            let mut rules = Self::default();
            let [redirects, headers] =
                texts.each_ref().map(|text| encoding_rs::UTF_8.decode(text).0);
            let faults = [
                rules.redirects.parse(lines(&redirects), &mut rules.locks),
                rules.headers.parse(lines(&headers), &mut rules.locks),
            ];
            for (name, faults) in FILE_NAMES.iter().zip(faults) {
                let listed = faults.iter().take(REPORTED_LINES);
                report.extend(listed.map(|(line, fault)| format!("{name} line {line}: {fault}")));
                if let more @ 1.. = faults.len().saturating_sub(REPORTED_LINES) {
                    report.push(format!("{name}: {more} more lines are not applied"));
                }
            }
            (rules, report)
        };
        tokio::task::spawn_blocking(parse).await.map_err(Problem::internal)
    }

    pub fn locks(&self, asked: &SitePath, file: &SitePath) -> bool {
        addresses(asked, file).iter().any(|path| {
            let lower: Vec<_> = path.iter().map(|segment| segment.to_ascii_lowercase()).collect();
            !self.locks.matching(&lower).is_empty()
        })
    }

    pub fn bytes(&self) -> usize {
        self.redirects.bytes() + self.headers.bytes() + self.locks.bytes()
    }
}

/// Locks ignore letter case, as the search for a file does.
fn lock(locks: &mut Table<()>, pattern: &Pattern) {
    locks.push(pattern.to_lowercase(), (), 0);
}

/// The path that was asked for, and those that name the file which answers it. A rule about a page
/// holds at all of them.
fn addresses(asked: &SitePath, file: &SitePath) -> [Vec<String>; 3] {
    let mut clean = file.spelled();
    if let Some(name) = clean.pop() {
        let page = name.strip_suffix(".html").or(name.strip_suffix(".htm"));
        if page != Some("index") {
            clean.push(page.unwrap_or(&name).to_owned());
        }
    }
    [asked.spelled(), file.spelled(), clean]
}

/// The trimmed lines that say something, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Files that were joined with `cat` have byte order marks in the middle.
    let is_blank = |letter: char| letter.is_whitespace() || letter == '\u{feff}';
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    (1..)
        .zip(lines.map(move |line| line.trim_matches(is_blank)))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The bytes that could not be decoded are lost, so such text would match or name the wrong thing.
fn check_decoded(text: &str) -> Result<(), Fault> {
    if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err("the line is not UTF-8 text. Save the file as UTF-8".into());
    }
    Ok(())
}

/// A URL's host, in lower case and without its port, and all that follows it.
fn split_host(text: &str) -> (Option<String>, &str) {
    let Some((_, rest)) = text.split_once("://").filter(|_| is_url(text)) else {
        return (None, text);
    };
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (Some(host_name(authority)), if path.is_empty() { "/" } else { path })
}

fn host_name(authority: &str) -> String {
    authority.split(':').next().unwrap_or_default().trim_end_matches('.').to_ascii_lowercase()
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}
