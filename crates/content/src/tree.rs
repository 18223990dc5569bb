//! Trees: one object for each folder, so that an unchanged folder costs nothing.

use std::fmt;

use serde::{Deserialize, Serialize};
use shiponce_protocol::{Code, Hash, Problem, Result, limits};

use crate::{CHUNK_BYTES, Kind, Object, Reference, Shape, invalid};

/// One part of a path, in the bytes that the file system gave. It is nearly always UTF-8.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(pub Vec<u8>);

impl Name {
    /// Whether joining it to a folder names something inside that folder.
    fn is_plain(&self) -> bool {
        !matches!(&self.0[..], b"" | b"." | b"..")
            && self.0.len() <= limits::NAME_BYTES
            && !self.0.iter().any(|byte| matches!(byte, b'/' | 0))
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.0).fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct File {
    /// Of its one chunk, or of its chunk list.
    pub hash: Hash,
    pub size: u64,
    pub executable: bool,
}

impl File {
    pub fn is_chunked(&self) -> bool {
        self.size > CHUNK_BYTES
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Folder {
    pub hash: Hash,
    pub totals: Totals,
}

impl Folder {
    pub fn reference(&self) -> Reference {
        Reference { hash: self.hash, shape: Shape::Tree(self.totals) }
    }
}

/// All that lies below a folder, counting what is repeated each time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Totals {
    pub files: u64,
    pub folders: u64,
    pub bytes: u64,
    pub depth: u32,
}

impl Totals {
    /// Refuses totals that are past a limit.
    pub fn check(&self) -> Result<()> {
        let fault = if self.files > limits::FILES {
            format!("more than {} files", limits::FILES)
        } else if self.folders > limits::FILES {
            format!("more than {} folders", limits::FILES)
        } else if self.bytes > limits::SNAPSHOT_BYTES {
            format!("more than {} GiB", limits::SNAPSHOT_BYTES >> 30)
        } else if self.depth > limits::DEPTH {
            format!("folders more than {} deep", limits::DEPTH)
        } else {
            return Ok(());
        };
        Err(Problem::new(
            Code::TooLarge,
            format!("The project holds {fault}"),
            "List what the site does not need in a `.shiponceignore` file",
        ))
    }
}

/// There are no links: a snapshot holds what a link led to, so nothing in it can lead outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    File(File),
    Folder(Folder),
}

impl Node {
    pub fn reference(&self) -> Reference {
        match *self {
            Self::Folder(folder) => folder.reference(),
            Self::File(file @ File { hash, size, .. }) if file.is_chunked() => {
                Reference { hash, shape: Shape::ChunkList { size } }
            }
            Self::File(File { hash, size, .. }) => Reference { hash, shape: Shape::Chunk { size } },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub name: Name,
    pub node: Node,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// In the order of their names' bytes.
    pub entries: Vec<Entry>,
}

impl Tree {
    pub fn encode(&self) -> Object {
        Object::new(Kind::Tree, postcard::to_stdvec(self).expect("plain data encodes"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let tree: Self = postcard::from_bytes(bytes).map_err(invalid)?;
        if let Some(entry) = tree.entries.iter().find(|entry| !entry.name.is_plain()) {
            return Err(invalid(format!("{:?} is not the name of a file", entry.name)));
        }
        if !tree.entries.is_sorted_by(|earlier, later| earlier.name < later.name) {
            return Err(invalid("a folder's names are repeated or out of order"));
        }
        Ok(tree)
    }

    pub fn get(&self, name: &[u8]) -> Option<&Node> {
        let index = self.entries.binary_search_by(|entry| entry.name.0[..].cmp(name)).ok()?;
        Some(&self.entries[index].node)
    }

    /// Adds up the entries, and refuses a sum that is past a limit.
    pub fn totals(&self) -> Result<Totals> {
        let mut sum = Totals::default();
        for entry in &self.entries {
            let part = match entry.node {
                Node::File(file) => Totals { files: 1, bytes: file.size, ..Totals::default() },
                Node::Folder(Folder { totals, .. }) => Totals {
                    folders: totals.folders.saturating_add(1),
                    depth: totals.depth.saturating_add(1),
                    ..totals
                },
            };
            sum = Totals {
                files: sum.files.saturating_add(part.files),
                folders: sum.folders.saturating_add(part.folders),
                bytes: sum.bytes.saturating_add(part.bytes),
                depth: sum.depth.max(part.depth),
            };
        }
        sum.check().map(|()| sum)
    }
}
