//! Noticing what a command wrote.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::scratch::children;

/// The size and time of everything but folders.
pub type Listing = BTreeMap<PathBuf, (u64, Duration)>;

/// Lists `root`, but for what lies in `skipped`. It follows no link.
pub fn list(root: &Path, skipped: Option<&Path>) -> Listing {
    let mut listing = Listing::new();
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        match path.symlink_metadata() {
            Ok(_) if Some(&*path) == skipped => {}
            Ok(metadata) if metadata.is_dir() => paths.extend(children(&path)),
            Ok(metadata) => {
                let time = metadata
                    .modified()
                    .ok()
                    .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
                listing.insert(path, (metadata.len(), time.unwrap_or_default()));
            }
            Err(_) => {}
        }
    }
    listing
}

/// What is new or changed in `after`.
pub fn written<'a>(before: &'a Listing, after: &'a Listing) -> impl Iterator<Item = &'a PathBuf> {
    // A trip to another machine's engine leaves whole seconds.
    let is_same = |&(size, time): &(u64, Duration), now: &(u64, Duration)| {
        [(size, time), (size, Duration::from_secs(time.as_secs()))].contains(now)
    };
    let differing = after
        .iter()
        .filter(move |(path, now)| !before.get(*path).is_some_and(|then| is_same(then, now)));
    differing.map(|(path, _)| path)
}
