//! The project's production `.env` files. They stay in the folder, but a site needs the values
//! that its framework would have written into the pages anyway.

use std::{collections::BTreeMap, path::PathBuf};

use shiponce_protocol::Result;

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
    for (name, value) in &all {
        if is_public_variable(name) {
            found.public.insert(name.clone(), expand(value, &all));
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

/// Fills in `${NAME}`, as the frameworks do. Any other `$` is left as it is.
fn expand(value: &str, all: &BTreeMap<String, String>) -> String {
    let mut parts = value.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(name, rest)| Some((all.get(name)?, rest))) {
            Some((known, rest)) => expanded.extend([known, rest]),
            None => expanded.extend(["${", part]),
        }
    }
    expanded
}
