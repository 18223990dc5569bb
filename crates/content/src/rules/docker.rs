//! `.dockerignore`.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use shiponce_protocol::{Code, Problem, Result};

use crate::text;

/// Unlike in `.gitignore`, every pattern starts at the root, and a `!` line can bring back what
/// lies in an ignored folder.
pub struct Dockerignore {
    globs: GlobSet,
    /// For each glob, whether it ignores.
    ignores: Vec<bool>,
    /// The patterns of the `!` lines.
    exceptions: Vec<String>,
}

impl Dockerignore {
    pub fn read(root: &Path, dockerfile: &str) -> Result<Option<Self>> {
        for name in [format!("{dockerfile}.dockerignore"), ".dockerignore".into()] {
            if let Some(bytes) = text::read(&root.join(&name))? {
                return Self::parse(&text::composed(text::decode(&bytes).into()), &name).map(Some);
            }
        }
        Ok(None)
    }

    fn parse(content: &str, file_name: &str) -> Result<Self> {
        let refusal = |place: String, error: globset::Error| {
            let hint = "Write one path or pattern on each line";
            Problem::new(Code::InvalidRecipe, format!("{place}: {error}"), hint)
        };
        let (mut globs, mut ignores, mut exceptions) = (GlobSetBuilder::new(), vec![], vec![]);
        for (line, number) in content.lines().map(str::trim).zip(1..) {
            let pattern = line.strip_prefix('!').unwrap_or(line).trim();
            let parts: Vec<_> = pattern.split('/').filter(|p| !matches!(*p, "" | ".")).collect();
            if parts.is_empty() || text::is_comment(line) {
                continue;
            }
            let mut pattern = parts.join("/").replace('{', "[{]").replace('}', "[}]");
            // To Docker, `**.log` crosses folders too.
            if pattern.starts_with("**") && !matches!(pattern.as_bytes().get(2), None | Some(b'/'))
            {
                pattern.insert_str(1, "*/");
            }
            for pattern in [format!("{pattern}/**"), pattern.clone()] {
                let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
                globs.add(glob.map_err(|e| refusal(format!("{file_name}, line {number}"), e))?);
                ignores.push(!line.starts_with('!'));
            }
            if line.starts_with('!') {
                exceptions.push(pattern);
            }
        }
        let globs = globs.build().map_err(|error| refusal(file_name.into(), error))?;
        Ok(Self { globs, ignores, exceptions })
    }

    pub fn ignores(&self, path: &str) -> Option<bool> {
        self.globs.matches(path).into_iter().max().map(|last| self.ignores[last])
    }

    pub fn may_bring_back_from(&self, folder: &str) -> bool {
        self.exceptions.iter().any(|pattern| {
            let mut parts = pattern.split('/');
            for name in folder.split('/') {
                match parts.next() {
                    Some("**") => return true,
                    Some(part) if part == name || part.contains(['*', '?', '[']) => {}
                    _ => return false,
                }
            }
            parts.next().is_some()
        })
    }
}
