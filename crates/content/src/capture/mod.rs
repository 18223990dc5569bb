//! Folder to snapshot: list what belongs, then read what the cache does not know.

mod cache;
mod scan;
mod spool;

use std::{
    collections::{HashMap, HashSet},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use bytes::Bytes;
use parking_lot::Mutex;
use rayon::prelude::*;
use shiponce_protocol::{Code, Hash, Problem, Recipe, Result, SnapshotId};

pub use self::cache::{CacheUpdate, HashCache};
use self::{
    cache::{KnownFile, Row, Rows},
    scan::{ListedFile, Listing},
    spool::{Spool, Taken},
};
use crate::{
    Entry, File, Folder, LeftOut, Name, Node, Snapshot, Tree, platform, rules::Rules, secrets, text,
};

/// However few the cores: with files that are not cached, threads mostly wait for the disk. Each
/// holds one file open, and one chunk in memory.
const THREADS: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    pub id: SnapshotId,
    pub snapshot: Snapshot,
    /// Sorted by path.
    pub left_out: Vec<LeftOut>,
    pub cache_update: CacheUpdate,
    /// The snapshot object and every tree, changed or not.
    pub trees: HashMap<Hash, Bytes>,
}

/// Takes a snapshot of a project.
///
/// Writes to `spool` a pack of every object that the cache's snapshot lacks: each once, children
/// first, and the snapshot object always and last.
pub fn capture(
    folder: &Path,
    recipe: &Recipe,
    cache: &HashCache,
    spool: &mut (dyn Write + Send),
) -> Result<Capture> {
    let root = project_root(folder)?;
    let rules = Rules::for_project(&root, recipe)?;
    let capture = take(&root, &root, &rules, recipe, cache, spool)?;
    let served = recipe.output.as_deref().filter(|path| rules.is_served() && !path.is_empty());
    refuse_empty(capture, &served.map_or(root.clone(), |path| root.join(path)).display())
}

/// Takes a snapshot of what a build made. No ignore rule applies, secrets still stay out, and
/// links may lead anywhere below `within`.
pub fn capture_output(
    folder: &Path,
    within: &Path,
    spool: &mut (dyn Write + Send),
) -> Result<Capture> {
    let shown = folder.strip_prefix(within).unwrap_or(folder).display();
    let shown = format!("The output folder \"{shown}\"");
    let refusal = |fault: String| {
        let hint = "Set the output folder to the one that the build writes the site to";
        Problem::new(Code::EmptyOutput, format!("{shown} {fault}"), hint)
    };
    let within = fs::canonicalize(within).map_err(|error| cannot_read(within, &error))?;
    let root = fs::canonicalize(folder).ok().filter(|root| root.is_dir());
    let root = root.ok_or_else(|| refusal("was not made by the build".into()))?;
    scan::check_place(&root, &within)
        .map_err(|reason| refusal(format!("is never published: {reason}")))?;
    let rules = Rules::for_output(root == within);
    let capture = take(&root, &within, &rules, &Recipe::default(), &HashCache::default(), spool)?;
    refuse_empty(capture, &shown)
}

pub(crate) fn project_root(folder: &Path) -> Result<PathBuf> {
    let root = fs::canonicalize(folder).ok().filter(|root| root.is_dir()).ok_or_else(|| {
        Problem::new(
            Code::FolderMissing,
            format!("There is no folder at {}", folder.display()),
            "If it has moved, or is on a disk that is not connected, choose it again",
        )
    })?;
    match root.file_name().and_then(|name| secrets::by_name(&name.to_string_lossy())) {
        Some(reason) => Err(Problem::new(
            Code::InvalidRequest,
            format!("{} is never published: {reason}", root.display()),
            "Choose the folder of a site",
        )),
        None => Ok(root),
    }
}

fn refuse_empty(capture: Capture, folder: &dyn std::fmt::Display) -> Result<Capture> {
    let Snapshot { root, recipe } = &capture.snapshot;
    // A command may well make something from nothing.
    if root.totals.files > 0 || recipe.build.is_some() || recipe.release.is_some() {
        return Ok(capture);
    }
    let examples =
        capture.left_out.iter().take(3).map(|out| format!("{} ({})", out.path, out.reason));
    let examples = examples.collect::<Vec<_>>().join(", ");
    let left_out = if examples.is_empty() { examples } else { format!(". Left out: {examples}") };
    Err(Problem::new(
        Code::EmptyOutput,
        format!("{folder} holds no file to publish{left_out}"),
        "Put the site's files there, or choose another folder. What is live has not changed",
    ))
}

#[tracing::instrument(level = "debug", skip_all, fields(folder = %root.display()))]
fn take(
    root: &Path,
    within: &Path,
    rules: &Rules,
    recipe: &Recipe,
    cache: &HashCache,
    spool: &mut (dyn Write + Send),
) -> Result<Capture> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).stack_size(16 << 20).build();
    pool.map_err(Problem::internal)?.install(|| {
        let began = platform::nanoseconds(SystemTime::now());
        let remembered = || {
            let rows = Rows::decode(cache);
            (rows.objects(), rows)
        };
        let (scanned, (known, rows)) = rayon::join(|| scan::scan(root, within, rules), remembered);
        let (listing, left_out) = scanned?;
        let found = Mutex::new(Found { left_out, ..Found::default() });
        let hashing = Hashing { began, rows, spool: Spool::new(spool, known)?, found };
        let snapshot =
            Snapshot { root: hashing.folder(listing, b"/".into())?, recipe: recipe.clone() };
        let object = snapshot.encode();
        hashing.spool.add(&object)?;
        hashing.spool.flush()?;

        let Found { mut left_out, mut trees, put, keys } =
            std::mem::take(&mut *hashing.found.lock());
        let remove = cache.rows.keys().filter(|key| !keys.contains(*key)).cloned().collect();
        left_out.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        trees.insert(object.hash, object.bytes);
        let cache_update = CacheUpdate { put, remove };
        Ok(Capture { id: object.hash, snapshot, left_out, cache_update, trees })
    })
}

/// The second pass.
struct Hashing<'a> {
    /// When the first pass began.
    began: i64,
    rows: Rows<'a>,
    spool: Spool<'a>,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    left_out: Vec<LeftOut>,
    trees: HashMap<Hash, Bytes>,
    put: Vec<(Vec<u8>, Vec<u8>)>,
    keys: HashSet<Vec<u8>>,
}

impl Hashing<'_> {
    fn folder(&self, mut listing: Listing, key: Vec<u8>) -> Result<Folder> {
        let folders =
            std::mem::take(&mut listing.folders).into_par_iter().map(|(name, listing)| {
                let name = Name(name.into_encoded_bytes());
                let folder = self.folder(listing, [&key[..], &name.0, b"/"].concat())?;
                Ok(Entry { name, node: Node::Folder(folder) })
            });
        let mut entries = folders.collect::<Result<Vec<_>>>()?;

        let old = self.rows.0.get(&key[..]);
        let files = listing.files.par_iter().map_init(Vec::new, |buffer, listed| {
            Ok(self
                .file(&listing, listed, old, buffer)?
                .map(|file| (file, listed.stamp.executable)))
        });
        let files = files.collect::<Result<Vec<_>>>()?;
        entries.extend(files.iter().flatten().map(|&(ref file, executable)| Entry {
            name: Name(file.name.to_vec()),
            node: Node::File(File { hash: file.hash, size: file.size, executable }),
        }));
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        let tree = Tree { entries };
        let (totals, object) = (tree.totals()?, tree.encode());
        self.spool.add(&object)?;

        let files = files.into_iter().flatten().map(|(file, _)| file).collect();
        let row = Row { tree: object.hash, files };
        let differs = old.is_none_or(|old| old.tree != row.tree || old.files != row.files);
        let row = differs.then(|| postcard::to_stdvec(&row).expect("plain data encodes"));
        let mut found = self.found.lock();
        found.put.extend(row.map(|row| (key.clone(), row)));
        found.keys.insert(key);
        found.trees.insert(object.hash, object.bytes);
        Ok(Folder { hash: object.hash, totals })
    }

    fn file<'f>(
        &self,
        folder: &Listing,
        listed: &'f ListedFile,
        old: Option<&Row>,
        buffer: &mut Vec<u8>,
    ) -> Result<Option<KnownFile<'f>>> {
        let name = listed.name.as_encoded_bytes();
        if let Some(known) = old.and_then(|row| row.unchanged(name, listed.stamp)) {
            return Ok(Some(KnownFile { name, ..known.clone() }));
        }
        let place = listed.target.clone().unwrap_or_else(|| folder.place.join(&listed.name));
        Ok(match self.spool.add_file(&place, listed.stamp, buffer)? {
            Taken::File { hash, size, chunks } => {
                let stamp =
                    Some(listed.stamp).filter(|&stamp| cache::is_settled(stamp, self.began));
                Some(KnownFile { name, stamp, hash, size, chunks })
            }
            Taken::Refused(reason) => {
                let path = text::join(&folder.path, &listed.name.to_string_lossy());
                self.found.lock().left_out.push(LeftOut { path, reason });
                None
            }
            Taken::Gone => None,
        })
    }
}

fn cannot_read(path: &Path, error: &io::Error) -> Problem {
    Problem::io(format!("read {}", path.display()), error)
}
