//! The hash cache: for each folder, what its files looked like and what they hashed to.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shiponce_protocol::Hash;

use crate::platform::Stamp;

/// Opaque rows, one for each folder, of the last snapshot that the server is known to hold.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HashCache {
    pub rows: HashMap<Vec<u8>, Vec<u8>>,
}

/// The rows that differ. Apply it only once the server holds the snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheUpdate {
    pub put: Vec<(Vec<u8>, Vec<u8>)>,
    pub remove: Vec<Vec<u8>>,
}

impl HashCache {
    pub fn apply(&mut self, update: CacheUpdate) {
        for key in &update.remove {
            self.rows.remove(key);
        }
        self.rows.extend(update.put);
    }
}

#[derive(Serialize, Deserialize)]
pub struct Row<'a> {
    pub tree: Hash,
    /// In the order of their names.
    #[serde(borrow)]
    pub files: Vec<KnownFile<'a>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownFile<'a> {
    pub name: &'a [u8],
    /// `None` if the file was too young for its stamp to prove anything.
    pub stamp: Option<Stamp>,
    pub hash: Hash,
    pub size: u64,
    /// Of a file that has several, so that only those that change are sent again.
    pub chunks: Vec<Hash>,
}

impl<'a> Row<'a> {
    pub fn unchanged(&self, name: &[u8], stamp: Stamp) -> Option<&KnownFile<'a>> {
        let index = self.files.binary_search_by(|file| file.name.cmp(name)).ok()?;
        Some(&self.files[index]).filter(|file| file.stamp == Some(stamp))
    }
}

pub struct Rows<'a>(pub HashMap<&'a [u8], Row<'a>>);

impl<'a> Rows<'a> {
    /// A row that can't be read counts as absent, which only costs time.
    pub fn decode(cache: &'a HashCache) -> Self {
        let decode = |(key, row): (&'a Vec<u8>, &'a Vec<u8>)| {
            Some((&key[..], postcard::from_bytes(row).ok()?))
        };
        Self(cache.rows.par_iter().filter_map(decode).collect())
    }

    /// Every object below the snapshot.
    pub fn objects(&self) -> HashSet<Hash> {
        let mut objects = HashSet::with_capacity(self.0.values().map(|r| r.files.len() + 1).sum());
        for row in self.0.values() {
            objects.insert(row.tree);
            for file in &row.files {
                objects.insert(file.hash);
                objects.extend(&file.chunks);
            }
        }
        objects
    }
}

/// Whether any write after `now` is sure to change this stamp. File systems round their times,
/// so a write within one tick of the last would not.
pub fn is_settled(stamp: Stamp, now: i64) -> bool {
    const SECOND: i64 = 1_000_000_000;
    let counts_whole_seconds = stamp.changed % SECOND == 0;
    let tick = if counts_whole_seconds { 3 * SECOND } else { SECOND / 20 };
    let is_near = |time: i64| time.abs_diff(now) < tick as u64;
    stamp.changed < now && !is_near(stamp.changed) && !is_near(stamp.modified)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamp_is_trusted_only_once_its_tick_has_passed() {
        const MS: i64 = 1_000_000;
        for (changed, now, expected) in [
            (1_001, 1_005, false),
            (1_001, 1_100, true),
            // A file system that counts whole seconds, or pairs of them.
            (1_000, 2_900, false),
            (1_000, 4_100, true),
            // A clock that was set back.
            (9_001, 1_000, false),
        ] {
            let changed = changed * MS;
            let stamp = Stamp { size: 1, modified: changed, changed, inode: 1, executable: false };
            assert_eq!(is_settled(stamp, now * MS), expected, "{changed} {now}");
        }
    }
}
