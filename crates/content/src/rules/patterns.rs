//! Files in the format of `.gitignore`, one above another.

use std::{path::Path, sync::Arc};

use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
};
use shiponce_protocol::{Code, Problem, Result};

use crate::text;

pub const OWN_FILE: &str = ".shiponceignore";

/// The files that apply in a folder, the innermost last.
#[derive(Clone, Default)]
pub struct Patterns(Vec<Arc<Layer>>);

struct Layer {
    matcher: Gitignore,
    /// For a file in the project: the length of its folder's path, with the slash.
    below: usize,
    /// For a file above the project: the way from its folder down to the project.
    above: String,
    /// The paths that are brought back by name, which may lie in a folder that is left out.
    named: Vec<String>,
}

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `Some(true)` if the path is ignored, and `Some(false)` if a `!` line brings it back.
    pub fn ignores(&self, path: &str, is_folder: bool) -> Option<bool> {
        self.0.iter().rev().find_map(|layer| {
            let matched = match layer.above.as_str() {
                "" => layer.matcher.matched(path.get(layer.below..)?, is_folder),
                above => layer.matcher.matched(text::join(above, path), is_folder),
            };
            (!matched.is_none()).then(|| matched.is_ignore())
        })
    }

    pub fn names_something_in(&self, folder: &str) -> bool {
        self.0.iter().flat_map(|layer| &layer.named).any(|path| super::lies_in(path, folder))
    }

    /// The rules of the repository that holds the project. There are none if they hide the whole
    /// project, as with a chosen `dist`, or a site below a home folder that ignores `*`.
    pub fn of_repository(root: &Path, page: Option<&str>) -> Result<Self> {
        let mut patterns = Self::default();
        let Some(top) = root.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Ok(patterns);
        };
        let mut files = vec![(top, top.join(".git/info/exclude"))];
        let folders: Vec<_> = root.ancestors().skip(1).take_while(|f| f.starts_with(top)).collect();
        files.extend(folders.into_iter().rev().map(|folder| (folder, folder.join(".gitignore"))));
        for (folder, file) in files {
            let Some(bytes) = text::read(&file)? else { continue };
            let way =
                root.strip_prefix(folder).unwrap_or(root).to_string_lossy().replace('\\', "/");
            let above = text::composed(way.into()).into_owned();
            let matcher = git_matcher(&bytes, None);
            let hides = |path: &str, is_folder| {
                matcher.matched_path_or_any_parents(path, is_folder).is_ignore()
            };
            if !above.is_empty()
                && (hides(&above, true)
                    || page.is_some_and(|p| hides(&text::join(&above, p), false)))
            {
                return Ok(Self::default());
            }
            patterns.0.push(Arc::new(Layer { matcher, below: 0, above, named: Vec::new() }));
        }
        Ok(patterns)
    }

    /// Adds the `.gitignore` of a folder, without the lines that hide `page`.
    pub fn add_git(&mut self, place: &Path, folder: &str, page: Option<&str>) -> Result<()> {
        if let Some(bytes) = text::read(&place.join(".gitignore"))? {
            self.add(git_matcher(&bytes, page), folder, Vec::new());
        }
        Ok(())
    }

    /// Adds the `.shiponceignore` of a folder. It is read leniently, since a line that matched
    /// nothing would publish what it was meant to keep back.
    pub fn add_own(&mut self, place: &Path, folder: &str) -> Result<()> {
        let Some(bytes) = text::read(&place.join(OWN_FILE))? else { return Ok(()) };
        let file_name = text::join(folder, OWN_FILE);
        let content = text::decode_exactly(&bytes, &file_name, Code::InvalidRecipe)?;
        let refusal = |place: String, error: ignore::Error| {
            let hint = "Write one path or pattern on each line, as in `.gitignore`";
            Problem::new(Code::InvalidRecipe, format!("{place}: {error}"), hint)
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false).case_insensitive(true).map_err(Problem::internal)?;
        let mut named = Vec::new();
        for (line, number) in text::composed(content.into()).lines().zip(1..) {
            let line = tidy(line);
            let added = builder.add_line(None, &line);
            added.map_err(|error| refusal(format!("{file_name}, line {number}"), error))?;
            named.extend(line.strip_prefix('!').map(|p| text::join(folder, p.trim_matches('/'))));
        }
        self.add(builder.build().map_err(|error| refusal(file_name, error))?, folder, named);
        Ok(())
    }

    fn add(&mut self, matcher: Gitignore, folder: &str, named: Vec<String>) {
        let below = if folder.is_empty() { 0 } else { folder.len() + 1 };
        self.0.push(Arc::new(Layer { matcher, below, above: String::new(), named }));
    }
}

/// As git does, passes over lines that are no pattern.
fn git_matcher(bytes: &[u8], page: Option<&str>) -> Gitignore {
    let content = text::composed(text::decode(bytes).into());
    let mut lines: Vec<&str> = content.lines().collect();
    loop {
        let mut builder = GitignoreBuilder::new(".");
        for line in &lines {
            _ = builder.add_line(None, line);
        }
        let matcher = builder.build().unwrap_or_else(|_| Gitignore::empty());
        let count = lines.len();
        if let Some(Match::Ignore(glob)) = page.map(|page| matcher.matched(page, false)) {
            lines.retain(|line| line.trim_end() != glob.original());
        }
        if lines.len() == count {
            return matcher;
        }
    }
}

/// Undoes stray spaces, quotes, a comment at the end, a leading `./` and Windows' backslashes.
fn tidy(line: &str) -> String {
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let line =
        [" # ", "\t# "].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line));
    let (mark, pattern) = line.strip_prefix('!').map_or(("", line), |pattern| ("!", pattern));
    let pattern = pattern.trim();
    let pattern = pattern.strip_prefix('"').and_then(|p| p.strip_suffix('"')).unwrap_or(pattern);
    let mut tidied = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(c) = characters.next() {
        let escapes = characters.peek().is_some_and(|next| "#![]{}? ".contains(*next));
        tidied.push(if c == '\\' && !escapes { '/' } else { c });
    }
    format!("{mark}{}", if tidied.starts_with("./") { &tidied[1..] } else { &tidied })
}
