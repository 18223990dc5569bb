//! `_headers`: a path on one line, and its headers on the lines below.

use std::collections::BTreeSet;

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};

use super::{
    Fault, addresses, check_decoded, is_url, lock,
    pattern::{Pattern, Table},
};
use crate::{path::SitePath, proxy::HOP_BY_HOP};

/// Besides those of the connection, the headers that must agree with the bytes that are sent.
const OURS: [&str; 6] =
    ["accept-ranges", "content-length", "content-range", "date", "etag", "location"];
const HEADERS_PER_PATH: usize = 1000;
const HEADERS_PER_RESPONSE: usize = 4 * HEADERS_PER_PATH;

type Block = Vec<(HeaderName, HeaderValue)>;

#[derive(Default)]
pub struct Headers(Table<Block>);

fn is_path(line: &str) -> bool {
    // A header's name holds no slash or star, so this is a path that was written wrongly.
    let before_colon = line.split(':').next().unwrap_or_default();
    is_url(line) || before_colon.contains(['/', '*'])
}

impl Headers {
    pub(super) fn parse<'a>(
        &mut self,
        lines: impl Iterator<Item = (usize, &'a str)>,
        locks: &mut Table<()>,
    ) -> Vec<(usize, Fault)> {
        // Any line without a colon ends a block, so that headers never go to the path before.
        let goes_on = |line: &str| !is_path(line) && (line.contains(':') || line.starts_with('!'));
        let lines: Vec<_> = lines.collect();
        let mut faults = Vec::new();
        for group in lines.chunk_by(|_, (_, line)| goes_on(line)) {
            let ((number, first), rest) = (group[0], &group[1..]);
            let pattern = match path(first, rest.is_empty()) {
                Ok(pattern) => pattern,
                Err(fault) => {
                    let below = ". The headers below it are not applied";
                    faults.push((number, fault + if rest.is_empty() { "" } else { below }));
                    continue;
                }
            };
            let mut block = Block::new();
            for &(number, line) in rest {
                let fault = match field(line) {
                    // Its value is a password: it goes into no response and no report.
                    Ok((name, _)) if name == "basic-auth" => {
                        lock(locks, &pattern);
                        format!("`Basic-Auth` is not supported, so nobody can open {first}")
                    }
                    Ok(_) if block.len() == HEADERS_PER_PATH => {
                        format!("a path can have no more than {HEADERS_PER_PATH} headers")
                    }
                    Ok(field) => {
                        block.push(field);
                        continue;
                    }
                    Err(fault) => fault,
                };
                faults.push((number, fault));
            }
            let written = group.iter().map(|(_, line)| 64 + line.len()).sum();
            self.0.push(pattern, joined(block), written);
        }
        faults
    }

    /// Where two paths set one header, the later in the file wins.
    pub fn matching(&self, asked: &SitePath, file: &SitePath) -> HeaderMap {
        let paths = addresses(asked, file);
        let numbers: BTreeSet<_> = paths.iter().flat_map(|path| self.0.matching(path)).collect();
        let mut headers = HeaderMap::new();
        for number in numbers {
            if headers.len() < HEADERS_PER_RESPONSE {
                headers.extend(self.0.get(number).1.iter().cloned().collect::<HeaderMap>());
            }
        }
        headers
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

fn path(line: &str, stands_alone: bool) -> Result<Pattern, Fault> {
    check_decoded(line.split('#').next().unwrap_or_default())?;
    if !is_path(line) {
        return Err(if line.contains(':') {
            "this header has no path. Put one above it, such as `/*`".into()
        } else {
            "the line is neither a path that starts with `/` nor `Name: value`".into()
        });
    }
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    let pattern = Pattern::parse(words.next().unwrap_or_default())?;
    if words.next().is_some() {
        return Err("a path goes on a line of its own, with `%20` for a space".into());
    }
    if stands_alone {
        return Err("this path has no headers. Put them below it, as `Name: value`".into());
    }
    Ok(pattern)
}

fn field(line: &str) -> Result<(HeaderName, HeaderValue), Fault> {
    let (written, value) = match line.split_once(':') {
        Some((name, value)) if !name.starts_with('!') => (name.trim(), value.trim()),
        _ => return Err("removing a header with `!` is not supported".into()),
    };
    let name = HeaderName::try_from(written)
        .map_err(|_| "a header's name is one word of letters, digits and dashes")?;
    if OURS.iter().chain(&HOP_BY_HOP).any(|ours| name == *ours) {
        return Err(format!("setting `{written}` is not supported"));
    }
    // Browsers read other bytes as Latin-1, so a typographic quote would change the meaning.
    let value =
        HeaderValue::try_from(value).ok().filter(|_| value.is_ascii() || name == "basic-auth");
    Ok((name, value.ok_or(format!("the value of `{written}` is not plain ASCII. Retype it"))?))
}

/// Makes one list of the values that a block gives to one name. Cookies can't be listed.
fn joined(block: Block) -> Block {
    let mut joined = Block::with_capacity(block.len());
    for (name, value) in block {
        match joined.iter_mut().find(|(other, _)| *other == name && name != header::SET_COOKIE) {
            Some((_, list)) => {
                let both = [list.as_bytes(), b", ", value.as_bytes()].concat();
                *list = HeaderValue::try_from(both).expect("two values and a comma make a value");
            }
            None => joined.push((name, value)),
        }
    }
    joined
}
