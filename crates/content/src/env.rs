//! `.env` files, read literally: nothing is expanded, and no error shows a value.

use std::collections::BTreeMap;

use shiponce_protocol::{Code, Problem, Result};

use crate::text;

/// What is wrong, and what to do.
type Fault = (&'static str, &'static str);

const NO_ASSIGNMENT: Fault = (
    "this is not of the form NAME=value",
    "Put a value of several lines in quotes, and start a comment with #",
);
const BAD_NAME: Fault = (
    "what comes before = is not a variable's name",
    "Use letters, digits and underscores, and don't start with a digit",
);
const OPEN_QUOTE: Fault = (
    "the quote that starts the value is not closed at the value's end",
    "Close it. If the value holds quotes, put it in quotes of the other kind",
);
const CURLY_QUOTE: Fault = (
    "the value is in curly quotes",
    "Use straight quotes. If the curly ones belong to the value, put straight ones around them",
);

/// The variables of a `.env` file. Of two with one name, the later counts.
pub fn parse_env(bytes: &[u8], file_name: &str) -> Result<BTreeMap<String, String>> {
    let text = text::decode_exactly(bytes, file_name, Code::InvalidRequest)?;
    let mut variables = BTreeMap::new();
    let mut rest = text.as_str();
    loop {
        // Files that were joined together have a byte-order mark in the middle.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if rest.is_empty() {
            return Ok(variables);
        }
        if rest.starts_with('#') {
            rest = split_line(rest).1;
            continue;
        }
        let (name, value, after) = assignment(rest).map_err(|(fault, hint)| {
            let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
            Problem::new(Code::InvalidRequest, format!("{file_name}, line {line}: {fault}"), hint)
        })?;
        variables.insert(name.to_owned(), value);
        rest = after;
    }
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The name and value at the start of `text`, and what follows them.
fn assignment(text: &str) -> Result<(&str, String, &str), Fault> {
    let (line, after) = split_line(text);
    let (left, right) = line.split_once('=').ok_or(NO_ASSIGNMENT)?;
    let name = match left.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => name,
        [export, name] if export.eq_ignore_ascii_case("export") => name,
        _ => return Err(BAD_NAME),
    };
    if name.starts_with(|c: char| c.is_ascii_digit())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    {
        return Err(BAD_NAME);
    }
    let start = right.trim_start();
    match start.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            let (value, after) = quoted(&text[line.len() - start.len() + 1..], quote)?;
            Ok((name, value, after))
        }
        Some('“' | '‘' | '„') if start.trim_end().ends_with(['”', '’', '“']) => {
            Err(CURLY_QUOTE)
        }
        _ => {
            let is_comment = |&at: &usize| right[..at].ends_with(char::is_whitespace);
            let end = right.match_indices('#').map(|(at, _)| at).find(is_comment);
            Ok((name, right[..end.unwrap_or(right.len())].trim().to_owned(), after))
        }
    }
}

/// The value up to the closing quote, and the lines after it.
fn quoted(text: &str, quote: char) -> Result<(String, &str), Fault> {
    let mut value = String::new();
    let mut rest = text.chars();
    loop {
        match rest.next().ok_or(OPEN_QUOTE)? {
            c if c == quote => break,
            '\\' if quote == '"' => match rest.next().ok_or(OPEN_QUOTE)? {
                'n' => value.push('\n'),
                c @ ('"' | '\\') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
    let (tail, after) = split_line(rest.as_str());
    if tail.trim().is_empty() || text::is_comment(tail) {
        Ok((value, after))
    } else {
        Err(OPEN_QUOTE)
    }
}
