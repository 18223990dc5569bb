//! What is kept in memory between requests.
//!
//! Every key holds the app, so no app is served what was read for another. Every key also holds
//! the hash of what it was made from, so nothing goes stale and a publish clears nothing.

use std::{
    hash::Hash as Hashable,
    sync::{Arc, Once},
    time::Duration,
};

use bytes::Bytes;
use moka::{future, policy::EvictionPolicy, sync};
use shiponce_content::{File, Folder};
use shiponce_protocol::{AppId, Hash, Problem, Result};
use tokio::sync::Semaphore;

use super::{Files, answer::Answer, encoding::Encoding, listing::Listing, range};
use crate::rules::Rules;

const ANSWER_BYTES: usize = 20 << 20;
const BODY_BYTES: usize = 20 << 20;
const LISTING_BYTES: usize = 12 << 20;
const RULE_BYTES: usize = 12 << 20;
/// What a cache itself spends on an entry.
const ENTRY_BYTES: usize = 384;
const IDLE: Duration = Duration::from_secs(120);
/// Each holds a whole file in memory.
const COMPRESSIONS_AT_ONCE: usize = 2;

/// All that a settled answer depends on.
#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    pub app: AppId,
    pub root: Hash,
    pub spa: bool,
    pub for_asset: bool,
    pub encoding: Encoding,
    /// The host and the path. A line feed parts them, since neither can hold one.
    pub address: String,
}

pub struct Caches {
    pub(super) answers: sync::Cache<Question, Arc<Answer>>,
    bodies: future::Cache<(AppId, Hash, Encoding), Bytes>,
    listings: future::Cache<(AppId, Hash), Arc<Listing>>,
    /// By the hashes of the two rule files, so a publish that leaves them alone parses nothing.
    rules: future::Cache<(AppId, [Option<Hash>; 2]), Arc<Rules>>,
    compressions: Arc<Semaphore>,
    sweeping: Once,
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            answers: sync::Cache::builder()
                .max_capacity(ANSWER_BYTES as u64)
                .weigher(|question: &Question, answer: &Arc<Answer>| {
                    (ENTRY_BYTES + question.address.len() + answer.bytes()) as u32
                })
                .eviction_policy(EvictionPolicy::lru())
                .time_to_idle(IDLE)
                .build(),
            bodies: bounded(BODY_BYTES, Bytes::len),
            listings: bounded(LISTING_BYTES, |listing: &Arc<Listing>| listing.bytes()),
            rules: bounded(RULE_BYTES, |rules: &Arc<Rules>| rules.bytes()),
            compressions: Arc::new(Semaphore::new(COMPRESSIONS_AT_ONCE)),
            sweeping: Once::new(),
        }
    }
}

/// An entry that is too large for the cache counts as most of it. Otherwise a huge folder would be
/// decoded again for every request, which takes more memory than keeping it.
fn bounded<K, V>(capacity: usize, bytes: fn(&V) -> usize) -> future::Cache<K, V>
where
    K: Hashable + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    future::Cache::builder()
        .max_capacity(capacity as u64)
        .weigher(move |_, value| (ENTRY_BYTES + bytes(value)).min(capacity / 8 * 7) as u32)
        .eviction_policy(EvictionPolicy::lru())
        .time_to_idle(IDLE)
        .build()
}

impl Caches {
    /// A cache drops idle entries only while it is used, and an idle server is to give them up too.
    pub(super) fn start_sweeping(self: &Arc<Self>) {
        self.sweeping.call_once(|| {
            let caches = Arc::downgrade(self);
            tokio::spawn(async move {
                loop {
                    tokio::time::sleep(IDLE / 4).await;
                    let Some(caches) = caches.upgrade() else { return };
                    caches.answers.run_pending_tasks();
                    caches.bodies.run_pending_tasks().await;
                    caches.listings.run_pending_tasks().await;
                    caches.rules.run_pending_tasks().await;
                }
            });
        });
    }
}

/// Requests that miss the same entry at once share one load.
impl Files<'_> {
    pub(super) async fn listing(&self, folder: Folder) -> Result<Arc<Listing>> {
        let load = async { Ok(Arc::new(Listing::new(self.content.tree(folder).await?))) };
        let key = (self.app, folder.hash);
        self.caches.listings.try_get_with(key, load).await.map_err(Arc::unwrap_or_clone)
    }

    pub(super) async fn rules(&self) -> Result<Arc<Rules>> {
        let files = self.listing(self.root).await?.rule_files;
        let load = async { Ok(Arc::new(Rules::read(&**self.content, files).await?.0)) };
        let key = (self.app, files.map(|file| file.map(|file| file.hash)));
        self.caches.rules.try_get_with(key, load).await.map_err(Arc::unwrap_or_clone)
    }

    pub(super) async fn body(&self, file: File, encoding: Encoding) -> Result<Bytes> {
        let load = async {
            if encoding == Encoding::Identity {
                return Ok(range::whole(&**self.content, file).await?.into());
            }
            let turn = self.caches.compressions.clone().acquire_owned().await;
            let plain = range::whole(&**self.content, file).await?;
            // The turn moves along, since the work goes on even if the visitor leaves.
            let work = tokio::task::spawn_blocking(move || (encoding.compress(&plain), turn).0);
            work.await.map_err(Problem::internal)?.map_err(Problem::internal)
        };
        let key = (self.app, file.hash, encoding);
        self.caches.bodies.try_get_with(key, load).await.map_err(Arc::unwrap_or_clone)
    }
}
