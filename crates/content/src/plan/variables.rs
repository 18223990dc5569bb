//! The project's production `.env` files. They stay in the folder, but a site needs the values
//! that its framework would have written into the pages anyway.

use std::{collections::BTreeMap, path::PathBuf};

use shiponce_protocol::{Result, limits::VARIABLE_BYTES};

use super::project::Project;
use crate::{parse_env, text};

/// The lowest priority first.
const FILES: &[&str] = &[".env", ".env.local", ".env.production", ".env.production.local"];
const PUBLIC_PREFIXES: &[&str] = &[
    "VITE_",
    "PUBLIC_",
    "NEXT_PUBLIC_",
    "NUXT_PUBLIC_",
    "EXPO_PUBLIC_",
    "REACT_APP_",
    "VUE_APP_",
    "GATSBY_",
];
/// How many variables may lead to one another.
const NESTING: usize = 8;

#[derive(Default)]
pub struct Variables {
    pub public: BTreeMap<String, String>,
    pub private: Vec<String>,
    pub files: Vec<PathBuf>,
}

pub fn read(project: &Project) -> Result<Variables> {
    let mut found = Variables::default();
    let mut all = BTreeMap::new();
    for file in FILES {
        let Some(bytes) = text::read(&project.root.join(file))? else { continue };
        for (name, value) in parse_env(&bytes, file)? {
            // An address on the developer's own machine is never the better one for a live site.
            let is_local = ["//localhost", "//127.0.0.1"].iter().any(|host| value.contains(host));
            if !(*file == ".env.local" && is_local && all.contains_key(&name)) {
                all.insert(name, value);
            }
        }
        found.files.push(file.into());
    }
    for name in all.keys() {
        if is_public_variable(name) {
            found.public.insert(name.clone(), expand(name, &all));
        } else {
            found.private.push(name.clone());
        }
    }
    Ok(found)
}

/// Whether frameworks write a variable of this name into their pages.
pub fn is_public_variable(name: &str) -> bool {
    PUBLIC_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Fills in `$NAME`, `${NAME}` and `${NAME:-default}`, as the frameworks do, also in what was
/// filled in. A name that the files don't define is left as it is, and so is the variable's own.
fn expand(own: &str, all: &BTreeMap<String, String>) -> String {
    let other = |name: &str| all.get(name).filter(|_| name != own).map(String::as_str);
    let mut value = all[own].clone();
    for _ in 0..NESTING {
        let mut parts = value.split('$');
        let mut expanded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_wanted = !expanded.ends_with('\\') && expanded.len() <= VARIABLE_BYTES;
            match fill(part, other).filter(|_| is_wanted) {
                Some((known, rest)) => expanded.extend([known, rest]),
                None => expanded.extend(["$", part]),
            }
        }
        value = expanded;
    }
    value.replace("\\$", "$")
}

/// The value of the reference that `text`, which follows a `$`, starts with, and the text after it.
fn fill<'a, 'v: 'a>(
    text: &'a str,
    value_of: impl Fn(&str) -> Option<&'v str>,
) -> Option<(&'a str, &'a str)> {
    let (reference, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => {
            let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            text.split_at(end.unwrap_or(text.len()))
        }
    };
    let value = match reference.split_once(":-") {
        Some((name, default)) => value_of(name).filter(|it| !it.is_empty()).unwrap_or(default),
        None => value_of(reference)?,
    };
    Some((value, rest))
}
