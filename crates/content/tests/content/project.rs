//! A folder on disk, and a stand-in for the server that holds what was captured of it.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use shiponce_content::{Capture, HashCache, Object, Overrides, Plan, Reason, pack};
use shiponce_protocol::{Hash, Recipe, Result};
use tempfile::TempDir;

pub struct Project {
    _outer: TempDir,
    pub root: PathBuf,
    pub cache: HashCache,
    pub held: HashMap<Hash, Bytes>,
}

pub struct Taken {
    pub capture: Capture,
    pub sent: Vec<Object>,
    /// Sorted.
    pub files: Vec<String>,
}

impl Taken {
    pub fn left_out(&self) -> Vec<(&str, Reason)> {
        self.capture.left_out.iter().map(|out| (&*out.path, out.reason)).collect()
    }
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join("site");
        fs::create_dir(&root).unwrap();
        let project = Self { _outer: outer, root, cache: <_>::default(), held: <_>::default() };
        files.iter().for_each(|(path, content)| project.write(path, content));
        project
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    pub fn plan(&self) -> Result<Plan> {
        shiponce_content::plan(&self.root, &Overrides::default())
    }

    /// A folder with no page is chosen, as its owner would be told to.
    pub fn recipe(&self) -> Result<Recipe> {
        let whole = Overrides { output: Some(".".into()), ..Overrides::default() };
        match self.plan() {
            Err(problem) if problem.message.contains("no page") => {
                shiponce_content::plan(&self.root, &whole)
            }
            plan => plan,
        }
        .map(|plan| plan.recipe)
    }

    pub fn take(&mut self) -> Taken {
        self.try_take().unwrap()
    }

    /// Checks the pack as a server does: every hash, and nothing named before it is held.
    pub fn try_take(&mut self) -> Result<Taken> {
        let (recipe, mut spool) = (self.recipe()?, Vec::new());
        let capture = shiponce_content::capture(&self.root, &recipe, &self.cache, &mut spool)?;
        Ok(self.receive(capture, spool))
    }

    pub fn take_output(&mut self, folder: &str) -> Result<Taken> {
        let mut spool = Vec::new();
        let folder = self.root.join(folder);
        let capture = shiponce_content::capture_output(&folder, &self.root, &mut spool)?;
        Ok(self.receive(capture, spool))
    }

    fn receive(&mut self, capture: Capture, spool: Vec<u8>) -> Taken {
        let spool = Bytes::from(spool);
        let sent: Vec<_> =
            pack::records(&spool).unwrap().iter().map(|r| r.object(&spool)).collect();
        for object in &sent {
            let (_, references) = object.inspect().unwrap();
            assert!(references.iter().all(|reference| self.held.contains_key(&reference.hash)));
            self.held.insert(object.hash, object.bytes.clone());
        }
        self.cache.apply(capture.cache_update.clone());
        let all = block_on(shiponce_content::diff(&self.held, None, capture.snapshot.root));
        Taken { files: all.unwrap().into_iter().map(|file| file.path).collect(), capture, sent }
    }

    pub fn restore(&self, taken: &Taken) -> TempDir {
        let to = tempfile::tempdir().unwrap();
        let root = taken.capture.snapshot.root;
        block_on(shiponce_content::restore(&self.held, root, to.path())).unwrap();
        to
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

/// Bytes in which no two chunks are alike.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    bytes
}

/// Text in the shape of a private key.
pub fn key() -> String {
    let (kind, line) = ("PRIVATE KEY", "QUJD".repeat(16));
    format!("-----BEGIN {kind}-----\n{line}\n{line}\n-----END {kind}-----\n")
}
