//! Following logs. Followers that are at the same line share one read and one encoding.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{
    FutureExt, Stream,
    future::{BoxFuture, Shared, WeakShared},
    stream,
};
use parking_lot::Mutex;
use shiponce_protocol::{Code, DeploymentId, LOG_END_EVENT};
use shiponce_store::{Change, Store};

use crate::stream::Events;

/// A short outage of the database goes unnoticed. After a longer one, followers try another replica.
const RETRIES: u32 = 20;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// A deployment, and the number of the last line that was seen.
type Position = (DeploymentId, u64);
/// The next events and, unless they are the last, the line that they lead to. A read that fails
/// gives `None`, which ends the stream with no final event, and the client resumes.
type Read = BoxFuture<'static, Option<(Bytes, Option<u64>)>>;

/// The reads that are under way. Any follower drives one, so a stalled follower holds up nobody.
#[derive(Default)]
pub struct Tails(Mutex<HashMap<Position, WeakShared<Read>>>);

impl Tails {
    pub fn follow(
        self: Arc<Self>,
        store: Store,
        id: DeploymentId,
        after: u64,
    ) -> impl Stream<Item = Bytes> {
        stream::unfold(Some(after), move |after| {
            let read = after.map(|after| self.read(&store, (id, after)));
            async { read?.await }
        })
    }

    fn read(self: &Arc<Self>, store: &Store, position: Position) -> Shared<Read> {
        let mut reads = self.0.lock();
        if let Some(read) = reads.get(&position).and_then(WeakShared::upgrade) {
            return read;
        }
        let (listed, store) = (Listed(self.clone(), position), store.clone());
        let read = async move {
            let _listed = listed;
            next_events(&store, position).await
        };
        let read = read.boxed().shared();
        reads.extend(read.downgrade().map(|weak| (position, weak)));
        read
    }
}

/// Takes a read off the list when it ends, or when its last follower leaves.
struct Listed(Arc<Tails>, Position);

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

async fn next_events(store: &Store, (id, after): Position) -> Option<(Bytes, Option<u64>)> {
    let mut watch = store.watch(Change::Log(id));
    let mut failures = 0;
    loop {
        let page = match store.read_log(id, after).await {
            Err(problem) if problem.code == Code::Unreachable && failures < RETRIES => {
                failures += 1;
                tokio::time::sleep(RETRY_PAUSE).await;
                continue;
            }
            page => page.ok()?,
        };
        failures = 0;
        let mut events = Events::default();
        page.lines.iter().for_each(|line| events.push(None, Some(line.number), line));
        if let Some(end) = page.end {
            events.push(Some(LOG_END_EVENT), None, &end);
            return Some((events.into(), None));
        }
        if let Some(last) = page.lines.last() {
            return Some((events.into(), Some(last.number)));
        }
        watch.changed().await;
    }
}
