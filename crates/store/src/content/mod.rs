//! Each app's stored content. An app sees only the objects in its own index.

mod cache;
mod collect;
mod index;
mod packs;
mod read;

use std::time::{Duration, Instant};

use bytes::Bytes;
use shiponce_content::{Reference, pack};
use shiponce_protocol::{AppId, Code, Conflict, Result, SnapshotId, limits};
use uuid::Uuid;

use self::index::{Index, Place};
pub use self::{collect::Survey, packs::make_private_folder};
pub(crate) use self::{
    index::{holds_snapshot, touch},
    packs::Packs,
    read::SpareIndexes,
};
use crate::{
    Store, blocking,
    database::{Mode, Transaction, Value, values},
};

#[derive(Clone)]
pub struct AppContent {
    store: Store,
    app: AppId,
    /// How long to go on trying while the database or the storage is out of reach.
    patience: Duration,
}

/// The size of a pack whose file is being deleted. Nothing may begin to use it.
const CONDEMNED: i64 = -1;

/// A pack that the index does not use yet.
struct NewPack {
    id: i64,
    /// Its bytes, if they are to rest in the database.
    inline: Option<Bytes>,
}

impl NewPack {
    fn record(self, tx: &mut Transaction) -> Result<()> {
        let recorded = match self.inline {
            Some(bytes) => {
                let [id, size] = values![self.id, bytes.len() as u64];
                let sql =
                    "INSERT INTO packs (id, size, stored_at, bytes) VALUES (?1, ?2, now_ms(), ?3)";
                tx.change(sql, &[id, size, Value::Blob(bytes.into())])?
            }
            None => {
                let sql = "UPDATE packs SET unused_since = NULL WHERE id = ?1 AND size <> ?2";
                tx.change(sql, &values![self.id, CONDEMNED])?
            }
        };
        (recorded == 1).then_some(()).ok_or_else(|| Conflict::MissingContent.problem())
    }
}

fn new_pack_id() -> i64 {
    // The first half of a random UUID has its version in it, the second its variant.
    let (high, low) = Uuid::new_v4().as_u64_pair();
    ((high ^ low) >> 1) as i64
}

impl Store {
    pub fn content(&self, app: AppId) -> AppContent {
        AppContent { store: self.clone(), app, patience: Duration::ZERO }
    }
}

impl AppContent {
    pub(crate) fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    async fn persist<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let began = Instant::now();
        loop {
            match attempt().await {
                Err(away) if away.code == Code::Unreachable && began.elapsed() < self.patience => {
                    tokio::time::sleep(Duration::from_millis(500)).await;
                }
                done => return done,
            }
        }
    }

    /// Checks every hash, name and size in a pack, and stores it. A pack that names an object
    /// which is neither in it nor held already is `missing_content`.
    pub async fn put_pack(&self, bytes: Bytes) -> Result<()> {
        self.persist(|| self.try_to_put(bytes.clone())).await
    }

    async fn try_to_put(&self, bytes: Bytes) -> Result<()> {
        let (id, copy) = (new_pack_id(), bytes.clone());
        let (objects, outside) = blocking(move || inspect(&copy, id)).await?;
        if objects.is_empty() {
            return Ok(());
        }
        let (app, pack) = (self.app, self.store_pack(id, bytes).await?);
        // Lazily: content is promised only by the press that uses it, whose commit syncs this one.
        let add = move |tx: &mut Transaction| {
            touch(tx, app)?;
            index::check_held(tx, app, &outside)?;
            pack.record(tx)?;
            index::insert(tx, app, objects)
        };
        self.store.transact(Mode::WriteLazily, add).await
    }

    async fn store_pack(&self, id: i64, bytes: Bytes) -> Result<NewPack> {
        // Not in a database that can be lost: sites are to be served without it.
        if bytes.len() <= limits::INLINE_PACK_BYTES && self.store.has_one_server() {
            return Ok(NewPack { id, inline: Some(bytes) });
        }
        // The row comes first, so that a file which never gets used is still found and deleted.
        let row = values![id, bytes.len() as u64];
        let sql = "INSERT INTO packs (id, size, stored_at) VALUES (?1, ?2, now_ms())";
        self.store.transact(Mode::WriteLazily, move |tx| tx.execute(sql, &row)).await?;
        self.store.0.packs.put(id, bytes).await?;
        Ok(NewPack { id, inline: None })
    }

    /// Takes a snapshot over from another app that has published it, sharing the stored bytes.
    /// Only for a caller that may see every app. Returns whether there was one.
    pub async fn adopt(&self, snapshot: SnapshotId) -> Result<bool> {
        let find_owner = move |tx: &mut Transaction| {
            let owner = tx.column::<AppId>(
                "SELECT o.app_id FROM deployments d
                 JOIN objects o ON o.app_id = d.app_id AND o.hash = d.snapshot
                 WHERE d.snapshot = ?1 LIMIT 1",
                &values![snapshot],
            )?;
            owner.first().map(|&owner| index::whole(tx, owner).map(|all| (owner, all))).transpose()
        };
        let Some((owner, mut all)) = self.store.transact(Mode::Read, find_owner).await? else {
            return Ok(false);
        };
        let (app, objects) = (self.app, self.reachable(&mut all, vec![snapshot]).await?);
        let share = move |tx: &mut Transaction| {
            touch(tx, app.min(owner))?;
            touch(tx, app.max(owner))?;
            // A collection may have taken or moved the owner's objects since they were read.
            let places = index::places(tx, owner, objects.keys().copied())?;
            let held = objects.into_keys().zip(places).map(|(hash, place)| Some((hash, place?)));
            let Some(held) = held.collect() else { return Ok(false) };
            index::insert(tx, app, held).map(|()| true)
        };
        self.store.transact(Mode::WriteLazily, share).await
    }
}

/// A pack's objects, and what they name outside it.
fn inspect(bytes: &Bytes, id: i64) -> Result<(Index, Vec<Reference>)> {
    let (mut objects, mut outside) = (Index::new(), Vec::new());
    for record in pack::records(bytes)? {
        let (shape, references) = record.object(bytes).inspect()?;
        for reference in references {
            match objects.get(&reference.hash) {
                Some(place) => place.check(&reference)?,
                None => outside.push(reference),
            }
        }
        objects.insert(record.hash, Place { shape, pack: id, bytes: record.bytes });
    }
    Ok((objects, outside))
}
