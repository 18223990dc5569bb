//! A project's folder, and builds that a test holds open.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::until;

pub struct Site {
    folder: PathBuf,
    _parent: TempDir,
}

impl Site {
    /// The folder's name becomes the link name.
    pub fn empty(name: &str) -> Self {
        let parent = TempDir::new().unwrap();
        let folder = parent.path().canonicalize().unwrap().join(name);
        fs::create_dir(&folder).unwrap();
        Self { folder, _parent: parent }
    }

    pub fn new(name: &str, page: &str) -> Self {
        let site = Self::empty(name);
        site.edit(page);
        site
    }

    /// A site whose builds wait at this gate.
    pub fn gated(name: &str, page: &str, gate: &Gate) -> Self {
        let site = Self::new(name, page);
        site.build_with(&gate.command());
        site
    }

    /// The command is to leave the site in `dist`.
    pub fn build_with(&self, command: &str) {
        let command = serde_json::to_string(command).unwrap();
        self.write("shiponce.toml", format!("[build]\ncommand = {command}\noutput = \"dist\"\n"));
    }

    /// Replaces the front page.
    pub fn edit(&self, page: &str) {
        self.write("index.html", page);
    }

    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }
}

impl AsRef<Path> for Site {
    fn as_ref(&self) -> &Path {
        &self.folder
    }
}

/// Counts builds, and keeps each running for as long as it is shut.
pub struct Gate(TempDir);

impl Gate {
    pub fn shut() -> Self {
        let gate = Self(TempDir::new().unwrap());
        gate.close();
        gate
    }

    pub fn opened() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn open(&self) {
        fs::remove_file(self.0.path().join("shut")).unwrap();
    }

    pub fn close(&self) {
        fs::write(self.0.path().join("shut"), "").unwrap();
    }

    /// Prints "first line", waits, and prints "last line". A page that holds "broken" fails.
    pub fn command(&self) -> String {
        let folder = self.0.path().display();
        let script = format!(
            "echo \"$$ $(cat index.html)\" >> {folder}/builds; echo first line; \
             while [ -e {folder}/shut ]; do sleep 0.05; done; \
             if grep -q broken index.html; then echo 'error: the page is broken'; exit 3; fi; \
             mkdir dist && cp index.html dist && echo last line"
        );
        if !self.0.path().join("build").exists() {
            fs::write(self.0.path().join("build"), script).unwrap();
        }
        format!("sh {folder}/build")
    }

    /// The front page of each build that has begun, in order.
    pub fn builds(&self) -> Vec<String> {
        self.begun().into_iter().map(|(_, page)| page).collect()
    }

    /// Waits for this many builds to have begun, and gives the last one's process.
    pub async fn reached_by(&self, count: usize) -> u32 {
        until(&format!("{count} builds"), async || Some(self.begun().get(count - 1)?.0)).await
    }

    fn begun(&self) -> Vec<(u32, String)> {
        let text = fs::read_to_string(self.0.path().join("builds")).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once(' '));
        lines.map(|(pid, page)| (pid.parse().unwrap(), page.into())).collect()
    }
}
