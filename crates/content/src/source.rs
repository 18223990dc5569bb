//! Reading objects back, from wherever they rest.

use std::collections::HashMap;

use async_trait::async_trait;
use bytes::Bytes;
use shiponce_protocol::{Conflict, Hash, Result, SnapshotId, limits};

use crate::{ChunkList, File, Folder, Snapshot, Tree};

/// A place that holds objects.
#[async_trait]
pub trait Source: Send + Sync {
    /// The bytes of each object, in the order asked. One that is absent is `missing_content`.
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>>;

    async fn read_one(&self, hash: Hash) -> Result<Bytes> {
        Ok(self.read(&[hash]).await?.remove(0))
    }

    async fn snapshot(&self, id: SnapshotId) -> Result<Snapshot> {
        Snapshot::decode(&self.read_one(id).await?)
    }

    async fn tree(&self, folder: Folder) -> Result<Tree> {
        Tree::decode(&self.read_one(folder.hash).await?)
    }

    async fn trees(&self, folders: Vec<Folder>) -> Result<Vec<Tree>> {
        let hashes: Vec<Hash> = folders.iter().map(|folder| folder.hash).collect();
        let mut trees = Vec::with_capacity(hashes.len());
        for batch in hashes.chunks(limits::HASHES_PER_REQUEST) {
            for bytes in self.read(batch).await? {
                trees.push(Tree::decode(&bytes)?);
            }
        }
        Ok(trees)
    }

    /// The chunks that make up a file, in order.
    async fn chunks(&self, file: File) -> Result<Vec<Hash>> {
        if file.is_chunked() {
            Ok(ChunkList::decode(&self.read_one(file.hash).await?)?.chunks)
        } else {
            Ok(vec![file.hash])
        }
    }
}

#[async_trait]
impl Source for HashMap<Hash, Bytes> {
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        let found = hashes.iter().map(|hash| self.get(hash).cloned());
        found.collect::<Option<_>>().ok_or_else(|| Conflict::MissingContent.problem())
    }
}
