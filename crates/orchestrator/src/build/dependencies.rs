//! Keeps the folder that an install step fills, so that the next build need not install.
//!
//! The folder is moved, never copied: out of the cache for a build, and back in afterwards under a
//! name that is the hash of all that went into it. A build that dies leaves the cache empty, so
//! nothing half made is ever found there.

use std::{
    fs,
    path::{Path, PathBuf},
};

use shiponce_content::Kind;
use shiponce_protocol::{Install, Problem, Result};

use super::listing::{self, Listing};
use crate::scratch::{self, Scratch, children, is_folder};

pub struct Dependencies {
    /// Their place in the scratch copy.
    pub folder: PathBuf,
    /// Whether they came from the cache.
    pub reused: bool,
    project: PathBuf,
    cached: PathBuf,
    /// The rest of the project, before the install step.
    surroundings: Listing,
    /// `None` if the folder can't stand in for the install step.
    packages: Option<Vec<PathBuf>>,
}

impl Dependencies {
    /// Moves kept dependencies into `project`, if their inputs and `context` were the same.
    pub fn take_out(
        scratch: Scratch,
        project: PathBuf,
        cache: PathBuf,
        install: &Install,
        context: &str,
    ) -> Result<Self> {
        let folder = scratch::inside(&project, &install.folder)?;
        let mut inputs = Vec::new();
        for input in &install.inputs {
            let files = listing::list(&scratch::inside(&project, input)?, None).into_keys();
            inputs
                .extend(files.map(|file| {
                    (fs::read(&file).ok().map(|bytes| Kind::Chunk.hash(&bytes)), file)
                }));
        }
        let key = Kind::Chunk.hash(format!("{install:?} {context} {inputs:?}").as_bytes());
        let shelf = cache.join("installed");
        let cached = shelf.join(key.to_string());
        let reused = fs::rename(&cached, &folder).is_ok();
        scratch.discard(&shelf);
        fs::create_dir_all(&shelf)
            .map_err(|error| Problem::io("create the app's cache", &error))?;
        let surroundings =
            if reused { Listing::new() } else { listing::list(&project, Some(&folder)) };
        let packages = reused.then(|| packages(&folder));
        Ok(Self { folder, reused, project, cached, surroundings, packages })
    }

    /// The install step has succeeded. If it also wrote outside its folder, as it does for a
    /// workspace of packages or to generate code, skipping it would give a different build.
    pub fn installed(mut self) -> Self {
        let is_lockfile =
            |path: &PathBuf| path.parent() == Some(&self.project) && name_of(path).contains("lock");
        let after = listing::list(&self.project, Some(&self.folder));
        if listing::written(&self.surroundings, &after).all(is_lockfile) {
            self.packages = Some(packages(&self.folder));
        }
        self.surroundings.clear();
        self
    }

    /// Returns them to the cache, unless the build has added or pruned packages.
    pub fn put_back(self) {
        // A build may have put a link in the place of the folder, or of one above it.
        let is_in_place = self.folder.canonicalize().is_ok_and(|real| real == self.folder);
        if !is_in_place || self.folder == self.project || !is_folder(&self.folder) {
            return;
        }
        let is_whole = self.packages == Some(packages(&self.folder));
        if !is_whole || fs::rename(&self.folder, &self.cached).is_err() {
            let _ = fs::rename(&self.folder, self.cached.with_file_name("unusable"));
        }
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the folder holds, but for the hidden caches that build tools add to it.
fn packages(folder: &Path) -> Vec<PathBuf> {
    let mut packages = children(folder);
    packages.retain(|path| !name_of(path).starts_with('.'));
    packages.sort();
    packages
}
