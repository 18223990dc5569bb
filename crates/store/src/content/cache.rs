//! Whole packs from S3, kept on this machine's disk up to a limit.
//!
//! A full disk or a vanished file only makes a read slower: the caller then asks S3.

use std::{
    fs,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use moka::{future::Cache, policy::EvictionPolicy};
use shiponce_protocol::{Problem, Result};
use tokio::sync::Semaphore;

use super::packs::make_private_folder;
use crate::{Config, blocking};

/// Each holds a whole pack in memory.
const DOWNLOADS_AT_ONCE: usize = 4;

pub struct PackCache {
    folder: PathBuf,
    /// Each pack's file and size.
    files: Cache<i64, (Arc<Path>, u32)>,
    downloads: Semaphore,
}

impl PackCache {
    pub fn open(config: &Config) -> Result<Self> {
        let folder = config.data.join("pack-cache");
        // Nothing here is synced, so what an earlier run left can't be trusted.
        let _ = fs::remove_dir_all(&folder);
        make_private_folder(&folder)?;
        let files = Cache::builder()
            .max_capacity(config.cache_bytes)
            .weigher(|_, (_, size): &(Arc<Path>, u32)| size.next_multiple_of(4096))
            .eviction_policy(EvictionPolicy::lru())
            .eviction_listener(|_, (path, _), _| drop(fs::remove_file(path)))
            .build();
        Ok(Self { folder, files, downloads: Semaphore::new(DOWNLOADS_AT_ONCE) })
    }

    /// Those who miss the same pack at once share one download.
    pub async fn fill(
        &self,
        id: i64,
        download: impl Future<Output = Result<Bytes>>,
    ) -> Result<Arc<Path>> {
        let save = async {
            let _turn = self.downloads.acquire().await;
            let pack = download.await?;
            let path: Arc<Path> = self.folder.join(uuid::Uuid::new_v4().to_string()).into();
            blocking(move || {
                if let Err(error) = fs::write(&path, &pack) {
                    tracing::warn!(%error, "can't cache a pack");
                }
                Ok::<_, Problem>((path, pack.len() as u32))
            })
            .await
        };
        let entry = self.files.entry(id).or_try_insert_with(save).await;
        let entry = entry.map_err(Arc::unwrap_or_clone)?;
        if entry.is_fresh() {
            self.files.run_pending_tasks().await;
        }
        Ok(entry.into_value().0)
    }

    pub async fn read(
        &self,
        id: i64,
        ranges: &[Range<u64>],
        download: impl Future<Output = Result<Bytes>>,
    ) -> Result<Option<Vec<Bytes>>> {
        let (path, ranges) = (self.fill(id, download).await?, ranges.to_vec());
        blocking(move || Ok(read_ranges(&path, ranges).ok())).await
    }
}

fn read_ranges(path: &Path, ranges: Vec<Range<u64>>) -> io::Result<Vec<Bytes>> {
    let mut file = fs::File::open(path)?;
    let read = |range: Range<u64>| {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut bytes).map(|()| bytes.into())
    };
    ranges.into_iter().map(read).collect()
}
