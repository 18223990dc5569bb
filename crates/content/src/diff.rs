//! The files in which two snapshots differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shiponce_protocol::Result;
use ts_rs::TS;

use crate::{File, Folder, Name, Node, Source, text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    /// The file's new size or, if it was removed, its last.
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

/// Sorted by path. Reads only the trees that differ, a level at a time.
pub async fn diff(
    source: &dyn Source,
    before: Option<Folder>,
    after: Folder,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let mut level = vec![(String::new(), [before, Some(after)])];
    level.retain(|(_, [before, after])| before != after);
    while !level.is_empty() {
        let folders = level.iter().flat_map(|(_, sides)| *sides).flatten().collect();
        let mut trees = source.trees(folders).await?.into_iter();
        for (parent, sides) in std::mem::take(&mut level) {
            let mut names: BTreeMap<Name, [Option<Node>; 2]> = BTreeMap::new();
            for side in (0..2).filter(|&side| sides[side].is_some()) {
                for entry in trees.next().unwrap_or_default().entries {
                    names.entry(entry.name).or_default()[side] = Some(entry.node);
                }
            }
            for (name, nodes) in names.into_iter().filter(|(_, [before, after])| before != after) {
                let path = text::join(&parent, &name.to_string());
                let folders = nodes.map(as_folder);
                if folders != [None, None] {
                    level.push((path.clone(), folders));
                }
                let (kind, File { size, .. }) = match nodes.map(as_file) {
                    [None, Some(file)] => (ChangeKind::Added, file),
                    [Some(_), Some(file)] => (ChangeKind::Changed, file),
                    [Some(file), None] => (ChangeKind::Removed, file),
                    [None, None] => continue,
                };
                changes.push(Change { path, kind, size });
            }
        }
    }
    changes.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Ok(changes)
}

fn as_file(node: Option<Node>) -> Option<File> {
    if let Some(Node::File(file)) = node { Some(file) } else { None }
}

fn as_folder(node: Option<Node>) -> Option<Folder> {
    if let Some(Node::Folder(folder)) = node { Some(folder) } else { None }
}
