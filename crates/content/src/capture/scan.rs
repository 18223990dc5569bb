//! The first pass: which files belong, at one `stat` each. Limits are met before a byte is read.

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use rayon::prelude::*;
use shiponce_protocol::{Code, Problem, Result, limits};

use crate::{
    DATA_MARKER, LeftOut, Reason, Totals,
    platform::{self, Stamp},
    rules::{Rules, Scope, Verdict},
    secrets, text,
};

/// Entries of one folder that are worth a thread of their own.
const SHARE: usize = 2048;

pub struct Listing {
    /// Where the folder really is.
    pub place: PathBuf,
    /// Its path in the snapshot, for people.
    pub path: String,
    /// Both in the order of their names.
    pub files: Vec<ListedFile>,
    pub folders: Vec<(OsString, Listing)>,
}

pub struct ListedFile {
    pub name: OsString,
    /// Where it really is, if it is a link.
    pub target: Option<PathBuf>,
    pub stamp: Stamp,
}

pub struct Scan<'a> {
    rules: &'a Rules,
    /// Links may lead anywhere below this.
    within: &'a Path,
    totals: Mutex<Totals>,
    left_out: Mutex<Vec<LeftOut>>,
}

/// The real folders that lead to the one being listed.
struct Trail<'a> {
    place: &'a Path,
    depth: u32,
    parent: Option<&'a Trail<'a>>,
}

enum Kind {
    File(Stamp),
    Folder,
    Link,
    Other,
}

impl Kind {
    fn of(metadata: &fs::Metadata) -> Self {
        match metadata.file_type() {
            kind if kind.is_file() => Self::File(platform::stamp(metadata)),
            kind if kind.is_dir() => Self::Folder,
            kind if kind.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}

/// `root` and `within` are canonical.
pub fn scan(root: &Path, within: &Path, rules: &Rules) -> Result<(Listing, Vec<LeftOut>)> {
    let scan = Scan { rules, within, totals: Mutex::default(), left_out: Mutex::default() };
    let trail = Trail { place: root, depth: 0, parent: None };
    let listing = scan.folder(&trail, String::new(), rules.root_scope())?.ok_or_else(|| {
        Problem::new(
            Code::InvalidRequest,
            format!("{} is Shiponce's own data folder", root.display()),
            "Choose the folder of a site",
        )
    })?;
    Ok((listing, std::mem::take(&mut scan.left_out.lock())))
}

impl Scan<'_> {
    /// `None` if the folder is left out for what it holds.
    fn folder(&self, trail: &Trail, path: String, scope: Scope) -> Result<Option<Listing>> {
        let place = trail.place;
        let entries = match list(place) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|e| super::cannot_read(place, &e))?,
        };
        let holds =
            |name: &str| entries.binary_search_by(|(other, _)| (**other).cmp(name.as_ref()));
        let scope = match self.rules.enter(scope, place, &path, &|name| holds(name).is_ok())? {
            Ok(scope) => scope,
            Err(reason) => {
                self.left_out.lock().push(LeftOut { path, reason });
                return Ok(None);
            }
        };

        let (mut files, mut folders, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (name, kind) in entries {
            let shown = name.to_string_lossy();
            let followed = match kind {
                Kind::Link => self.follow(trail, &name).map(|(to, kind)| (Some(to), kind)),
                kind => Ok((None, kind)),
            };
            let is_folder = matches!(followed, Ok((_, Kind::Folder)));
            let reason = match (self.rules.judge(&scope, &path, &shown, is_folder), followed) {
                (Verdict::Skip, _) => continue,
                (Verdict::Leave(reason), _) | (_, Err(reason)) => reason,
                (Verdict::Take(_), Ok((target, Kind::File(stamp)))) => {
                    check_size(stamp.size, || text::join(&path, &shown))?;
                    files.push(ListedFile { name, target, stamp });
                    continue;
                }
                (Verdict::Take(reach), Ok((target, Kind::Folder))) => {
                    let place = target.unwrap_or_else(|| place.join(&name));
                    folders.push((text::join(&path, &shown), name, place, reach));
                    continue;
                }
                (Verdict::Take(_), Ok(_)) => Reason::NotAFile,
            };
            left_out.push(LeftOut { path: text::join(&path, &shown), reason });
        }
        self.left_out.lock().append(&mut left_out);
        self.count(&files, folders.len(), trail.depth)?;

        let folders = folders.into_par_iter().map(|(path, name, place, reach)| {
            let trail = Trail { place: &place, depth: trail.depth + 1, parent: Some(trail) };
            let listing = self.folder(&trail, path, scope.below(reach))?;
            let is_needed = |listing: &Listing| {
                !reach.is_passing() || !listing.files.is_empty() || !listing.folders.is_empty()
            };
            Ok(listing.filter(is_needed).map(|listing| (name, listing)))
        });
        let folders = folders.filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(Some(Listing { place: place.to_owned(), path, files, folders }))
    }

    fn follow(&self, trail: &Trail, name: &OsStr) -> Result<(PathBuf, Kind), Reason> {
        let target =
            fs::canonicalize(trail.place.join(name)).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Reason::DanglingLink,
                io::ErrorKind::PermissionDenied => Reason::LinkOutside,
                _ => Reason::LinkLoop,
            })?;
        check_place(&target, self.within)?;
        let mut trails = std::iter::successors(Some(trail), |trail| trail.parent);
        if trails.any(|trail| trail.place.starts_with(&target)) {
            return Err(Reason::LinkLoop);
        }
        let metadata = fs::metadata(&target).map_err(|_| Reason::DanglingLink)?;
        Ok((target, Kind::of(&metadata)))
    }

    fn count(&self, files: &[ListedFile], folders: usize, depth: u32) -> Result<()> {
        let bytes: u64 = files.iter().map(|file| file.stamp.size).sum();
        let mut totals = self.totals.lock();
        totals.files += files.len() as u64;
        totals.folders += folders as u64;
        totals.bytes += bytes;
        totals.depth = totals.depth.max(depth);
        totals.check()
    }
}

/// Refuses a real path that lies outside `within`, or in anything secret.
pub fn check_place(place: &Path, within: &Path) -> Result<(), Reason> {
    let inner = place.strip_prefix(within).map_err(|_| Reason::LinkOutside)?;
    if let Some(reason) = inner.iter().find_map(|part| secrets::by_name(&part.to_string_lossy())) {
        return Err(reason);
    }
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    if let Some(reason) = secrets::by_file_name(&name).filter(|_| place.is_file()) {
        return Err(reason);
    }
    let mut folders = place.ancestors().take(inner.iter().count());
    if folders.any(|folder| folder.join(DATA_MARKER).exists()) {
        return Err(Reason::DataFolder);
    }
    Ok(())
}

pub fn check_size(size: u64, path: impl Fn() -> String) -> Result<()> {
    if size <= limits::FILE_BYTES {
        return Ok(());
    }
    Err(Problem::new(
        Code::TooLarge,
        format!("{} is larger than {} GiB", path(), limits::FILE_BYTES >> 30),
        "Make it smaller, or list it in a `.shiponceignore` file",
    ))
}

/// A folder's entries, by name. The folder is closed on return, so depth costs no open files.
fn list(folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let describe = |entry: fs::DirEntry| {
        let kind = entry.file_type().and_then(|kind| {
            if kind.is_dir() { Ok(Kind::Folder) } else { Ok(Kind::of(&entry.metadata()?)) }
        });
        match kind {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            kind => Some(kind.map(|kind| (entry.file_name(), kind))),
        }
    };
    let mut entries: Vec<_> = if entries.len() < 2 * SHARE {
        entries.into_iter().filter_map(describe).collect::<io::Result<_>>()?
    } else {
        entries
            .into_par_iter()
            .with_min_len(SHARE)
            .filter_map(describe)
            .collect::<Result<_, _>>()?
    };
    entries.par_sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
    Ok(entries)
}
