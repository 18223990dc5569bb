//! A look at the top of a project's folder.

use std::{fs, path::PathBuf};

use shiponce_protocol::{Problem, Result};

use crate::text;

pub struct Project {
    pub root: PathBuf,
    pub names: Vec<String>,
}

impl Project {
    pub fn open(root: PathBuf) -> Result<Self> {
        let names = fs::read_dir(&root).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        });
        let names = names.map_err(|e| Problem::io(format!("read {}", root.display()), &e))?;
        Ok(Self { root, names })
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// The name as the folder spells it. The exact spelling wins.
    pub fn spelling(&self, name: &str) -> Option<&str> {
        let matches = self.names.iter().filter(|other| other.eq_ignore_ascii_case(name));
        matches.min_by_key(|other| (*other != name, *other)).map(String::as_str)
    }

    pub fn dockerfile(&self) -> Option<String> {
        let names = ["Dockerfile", "Containerfile"].into_iter().filter_map(|n| self.spelling(n));
        names.map(str::to_owned).find(|name| self.root.join(name).is_file())
    }

    /// A file that only gives hints, so one that can't be read counts as absent.
    pub fn text(&self, path: &str) -> Option<String> {
        Some(text::decode(&text::read(&self.root.join(path)).ok()??))
    }

    /// The first of these files, without its comment lines. `name.*` stands for a script.
    pub fn settings(&self, files: &[&str]) -> Option<String> {
        let endings = ["js", "mjs", "cjs", "ts", "mts", "cts"];
        let content = files.iter().find_map(|file| match file.strip_suffix('*') {
            Some(stem) => endings.iter().find_map(|ending| self.text(&format!("{stem}{ending}"))),
            None => self.text(file),
        })?;
        let is_comment =
            |line: &&str| ["//", "#", "/*", "*"].iter().any(|mark| line.trim().starts_with(mark));
        Some(content.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n"))
    }
}

#[derive(Debug, PartialEq)]
pub enum Setting<'a> {
    Absent,
    Literal(&'a str),
    /// Only running the file would tell.
    Computed,
}

/// The value of `key: "value"` or `key = "value"` in a tool's settings.
pub fn setting<'a>(settings: &'a str, key: &str) -> Setting<'a> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let value = settings.match_indices(key).find_map(|(at, _)| {
        let rest = settings[at + key.len()..].trim_start_matches(['"', '\'', ' ']);
        rest.strip_prefix([':', '=']).filter(|_| !settings[..at].ends_with(is_word))
    });
    let Some(value) = value.and_then(|value| value.trim_start().lines().next()) else {
        return Setting::Absent;
    };
    let (literal, rest) = match value.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => value[1..].split_once(quote).unwrap_or(("$", "")),
        // YAML needs no quotes.
        _ if !settings.contains("export") => {
            value.split_once(" #").map_or((value, ""), |v| (v.0, ""))
        }
        _ => return Setting::Computed,
    };
    if literal.contains(['$', '!', '(']) || rest.trim_start().starts_with('+') {
        return Setting::Computed;
    }
    Setting::Literal(literal.trim())
}
