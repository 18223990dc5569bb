//! Objects: the pieces of content that hashes name.
//!
//! A snapshot names a tree. A tree names trees and files. A file is one chunk or, if it is larger
//! than a chunk, a list of chunks. Whoever names an object also states its [`Shape`], so a server
//! can check every size of a new object against what it holds, without walking anything old.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{Code, Hash, Problem, Recipe, Result, limits};

use crate::{Folder, Totals, Tree};

/// Every chunk of a file but its last has this size.
pub const CHUNK_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Chunk = 0,
    ChunkList = 1,
    Tree = 2,
    Snapshot = 3,
}

impl Kind {
    pub(crate) const ALL: [Self; 4] = [Self::Chunk, Self::ChunkList, Self::Tree, Self::Snapshot];

    /// Each kind hashes under a key of its own, so that no file can pass for a tree.
    pub fn hash(self, bytes: &[u8]) -> Hash {
        Hash(blake3::keyed_hash(&[self as u8; 32], bytes).into())
    }
}

/// An object's kind, and the size of all that it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Chunk { size: u64 },
    ChunkList { size: u64 },
    Tree(Totals),
    Snapshot,
}

/// One object's mention of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub hash: Hash,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub kind: Kind,
    pub hash: Hash,
    pub bytes: Bytes,
}

impl Object {
    pub fn new(kind: Kind, bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self { kind, hash: kind.hash(&bytes), bytes }
    }

    /// Checks all that can be checked of one object alone: its hash, its form and the limits.
    /// Returns its shape, and the objects that it names.
    pub fn inspect(&self) -> Result<(Shape, Vec<Reference>)> {
        if self.kind.hash(&self.bytes) != self.hash {
            return Err(invalid(format!("the bytes of {} have another hash", self.hash)));
        }
        Ok(match self.kind {
            Kind::Chunk => (Shape::Chunk { size: self.bytes.len() as u64 }, Vec::new()),
            Kind::ChunkList => {
                let list = ChunkList::decode(&self.bytes)?;
                (Shape::ChunkList { size: list.size }, list.references().collect())
            }
            Kind::Tree => {
                let tree = Tree::decode(&self.bytes)?;
                let references = tree.entries.iter().map(|entry| entry.node.reference()).collect();
                (Shape::Tree(tree.totals()?), references)
            }
            Kind::Snapshot => {
                (Shape::Snapshot, vec![Snapshot::decode(&self.bytes)?.root.reference()])
            }
        })
    }
}

/// A file that is larger than one chunk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkList {
    pub size: u64,
    pub chunks: Vec<Hash>,
}

impl ChunkList {
    pub fn encode(&self) -> Object {
        Object::new(Kind::ChunkList, postcard::to_stdvec(self).expect("plain data encodes"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let list: Self = postcard::from_bytes(bytes).map_err(invalid)?;
        if list.size > limits::FILE_BYTES
            || list.size.div_ceil(CHUNK_BYTES) != list.chunks.len() as u64
        {
            return Err(invalid(format!("a file of {} bytes has the wrong chunks", list.size)));
        }
        Ok(list)
    }

    fn references(&self) -> impl Iterator<Item = Reference> {
        self.chunks.iter().zip(0..).map(|(&hash, index)| Reference {
            hash,
            shape: Shape::Chunk { size: CHUNK_BYTES.min(self.size - index * CHUNK_BYTES) },
        })
    }
}

/// What a press takes of a folder. It is stored as JSON, so that recipes can gain fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub root: Folder,
    pub recipe: Recipe,
}

impl Snapshot {
    pub fn encode(&self) -> Object {
        Object::new(Kind::Snapshot, serde_json::to_vec(self).expect("plain data encodes"))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(invalid)
    }
}

/// Content that breaks the format.
pub fn invalid(fault: impl std::fmt::Display) -> Problem {
    Problem::new(
        Code::InvalidContent,
        format!("The content is damaged: {fault}"),
        "Publish again, to take a new snapshot",
    )
}
