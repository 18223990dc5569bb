//! Whether the folder at a project's path is still that project.

use std::path::Path;

use serde::{Deserialize, Serialize};
use shiponce_content::{Capture, Node, Tree};
use shiponce_protocol::Hash;

use crate::platform;

const SAMPLED_ENTRIES: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    place: Option<String>,
    package: Option<String>,
    /// The first names at the top of the folder, and what each holds.
    entries: Vec<(String, Hash)>,
}

impl Fingerprint {
    pub fn of(folder: &Path, capture: &Capture) -> Self {
        let top = capture.trees.get(&capture.snapshot.root.hash);
        let top = top.and_then(|bytes| Tree::decode(bytes).ok()).unwrap_or_default();
        let entries = top.entries.iter().take(SAMPLED_ENTRIES).map(|entry| match entry.node {
            Node::File(file) => (entry.name.to_string(), file.hash),
            Node::Folder(folder) => (entry.name.to_string(), folder.hash),
        });
        let package = std::fs::read(folder.join("package.json")).ok().and_then(|bytes| {
            let package: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
            Some(package.get("name")?.as_str()?.to_owned())
        });
        Self { place: platform::folder_identity(folder), package, entries: entries.collect() }
    }

    /// A folder that is made again, by a build tool or a fresh clone, is not another project. It
    /// must also have another package name, or none of the content and few of the names.
    pub fn is_replaced_by(&self, new: &Self) -> bool {
        let shared = |is_same: fn(&(String, Hash), &(String, Hash)) -> bool| {
            self.entries
                .iter()
                .filter(|old| new.entries.iter().any(|new| is_same(old, new)))
                .count()
        };
        let (names, contents) =
            (shared(|old, new| old.0 == new.0), shared(|old, new| old.1 == new.1));
        let all_names = self.entries.len() + new.entries.len() - names;
        let is_renamed =
            self.package.is_some() && new.package.is_some() && self.package != new.package;
        self.place != new.place && (is_renamed || (contents == 0 && names * 2 < all_names))
    }
}
