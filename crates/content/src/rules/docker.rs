//! What a Dockerfile's build is given.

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

/// The paths that `COPY` and `ADD` ask for by name, such as a `dist` that git ignores.
pub fn copied_paths(root: &Path, dockerfile: &str) -> Result<Vec<String>> {
    let content = text::decode(&text::read(&root.join(dockerfile))?.unwrap_or_default());
    let mut paths = Vec::new();
    for line in content.replace("\\\n", " ").lines() {
        let words = line.split(|c: char| c.is_whitespace() || "[],\"".contains(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        if let [verb, sources @ .., _] = &words[..]
            && crate::secrets::is_among(verb, &["COPY", "ADD"])
            && !sources.iter().any(|word| word.starts_with("--from"))
        {
            let inner = sources.iter().filter_map(|s| text::inner_path(s.trim_start_matches('/')));
            paths.extend(inner.map(|path| {
                let parts = path.split('/').take_while(|part| !part.contains(['*', '?', '$']));
                parts.collect::<Vec<_>>().join("/")
            }));
        }
    }
    Ok(paths)
}
