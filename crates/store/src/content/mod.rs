//! Each app's stored content. An app sees only the objects in its own index.

mod cache;
mod collect;
mod index;
mod packs;

use std::{
    collections::HashMap,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use shiponce_content::{Kind, Object, Reference, Shape, Source, invalid, pack};
use shiponce_protocol::{AppId, Code, Conflict, Hash, Result, SnapshotId, limits};
use uuid::Uuid;

use self::index::{Index, Place};
pub use self::{collect::Survey, packs::make_private_folder};
pub(crate) use self::{
    index::{holds_snapshot, touch},
    packs::Packs,
};
use crate::{
    Store, blocking,
    database::{Mode, Transaction, Value, values},
};

/// Copies of apps' indexes, with which a replica serves while its database is out of reach.
/// Each has the revision of the app's holdings that it was read at.
pub(crate) type SpareIndexes = Mutex<HashMap<AppId, (Option<i64>, Arc<Index>)>>;

#[derive(Clone)]
pub struct AppContent {
    store: Store,
    app: AppId,
    /// How long to go on trying while the database or the storage is out of reach.
    patience: Duration,
}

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
                tx.change("UPDATE packs SET unused_since = NULL WHERE id = ?1", &values![self.id])?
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

    /// Those of `hashes` that the app lacks. To hold an object is to hold all that it names.
    pub async fn missing(&self, hashes: &[Hash]) -> Result<Vec<Hash>> {
        let places = self.persist(|| self.places(hashes.to_vec())).await?;
        Ok(hashes
            .iter()
            .zip(places)
            .filter(|(_, place)| place.is_none())
            .map(|(h, _)| *h)
            .collect())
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

    /// Objects that say how content is arranged, and hold no file's bytes.
    pub async fn outlines(&self, hashes: &[Hash]) -> Result<Vec<Object>> {
        let places = self.held_places(hashes.to_vec()).await?;
        if !places.iter().all(|place| matches!(place.shape, Shape::Tree(_) | Shape::Snapshot)) {
            return Err(invalid("a file was asked for, where only folders can be"));
        }
        let objects = places.iter().zip(hashes).zip(self.read_places(&places).await?);
        Ok(objects
            .map(|((place, &hash), bytes)| Object { kind: place.kind(), hash, bytes })
            .collect())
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

    /// Keeps a copy of the app's index in memory, to read with should the database be lost.
    pub async fn keep_spare_index(&self) -> Result<()> {
        let app = self.app;
        let refresh = move |tx: &mut Transaction| {
            let sql = "SELECT revision FROM holdings WHERE app_id = ?1";
            let revision = tx.column(sql, &values![app])?.pop();
            if tx.store.spare_indexes.lock().get(&app).is_none_or(|spare| spare.0 != revision) {
                let index = Arc::new(index::whole(tx, app)?);
                tx.store.spare_indexes.lock().insert(app, (revision, index));
            }
            Ok(())
        };
        self.store.transact(Mode::Glance, refresh).await
    }

    /// Takes `roots`, and all that they name at any depth, out of `index`.
    async fn reachable(&self, index: &mut Index, mut roots: Vec<Hash>) -> Result<Index> {
        let mut found = Index::new();
        while let Some(hash) = roots.pop() {
            let Some(place) = index.remove(&hash) else { continue };
            if place.kind() != Kind::Chunk {
                let bytes = self.read_places(std::slice::from_ref(&place)).await?.remove(0);
                let (_, references) = Object { kind: place.kind(), hash, bytes }.inspect()?;
                roots.extend(references.into_iter().map(|reference| reference.hash));
            }
            found.insert(hash, place);
        }
        Ok(found)
    }

    async fn places(&self, hashes: Vec<Hash>) -> Result<Vec<Option<Place>>> {
        let (app, mode) = (self.app, if hashes.len() == 1 { Mode::Glance } else { Mode::Read });
        self.store.transact(mode, move |tx| index::places(tx, app, hashes)).await
    }

    fn spare_places(&self, hashes: &[Hash]) -> Option<Vec<Place>> {
        let index = self.store.0.spare_indexes.lock().get(&self.app)?.1.clone();
        hashes.iter().map(|hash| index.get(hash).cloned()).collect()
    }

    async fn held_places(&self, hashes: Vec<Hash>) -> Result<Vec<Place>> {
        let places: Option<_> = self.places(hashes).await?.into_iter().collect();
        places.ok_or_else(|| Conflict::MissingContent.problem())
    }

    /// Reads each pack once, however many of the objects lie in it.
    async fn read_places(&self, places: &[Place]) -> Result<Vec<Bytes>> {
        let mut by_pack: HashMap<i64, Vec<usize>> = HashMap::new();
        for (index, place) in places.iter().enumerate().filter(|(_, at)| !at.bytes.is_empty()) {
            by_pack.entry(place.pack).or_default().push(index);
        }
        let mut objects = vec![Bytes::new(); places.len()];
        for (pack, indexes) in by_pack {
            let ranges: Vec<_> = indexes.iter().map(|&index| places[index].bytes.clone()).collect();
            for (index, bytes) in indexes.into_iter().zip(self.read_pack(pack, &ranges).await?) {
                objects[index] = bytes;
            }
        }
        Ok(objects)
    }

    async fn read_pack(&self, id: i64, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let read_inline = move |tx: &mut Transaction| {
            let row = tx.first("SELECT bytes FROM packs WHERE id = ?1", &values![id])?;
            row.ok_or_else(|| Conflict::MissingContent.problem())?.next::<Option<Vec<u8>>>()
        };
        let inline = if self.store.has_one_server() {
            self.store.transact(Mode::Read, read_inline).await?
        } else {
            None
        };
        let Some(pack) = inline else {
            return self.store.0.packs.read(id, ranges).await;
        };
        // Copied, so that a cache which keeps one object does not keep the whole pack.
        let copy =
            |at: &Range<u64>| Bytes::copy_from_slice(&pack[at.start as usize..at.end as usize]);
        Ok(ranges.iter().map(copy).collect())
    }

    async fn try_to_read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        if !self.store.is_connected()
            && let Some(places) = self.spare_places(hashes)
        {
            return self.read_places(&places).await;
        }
        let places = match self.held_places(hashes.to_vec()).await {
            Err(lost) if lost.code == Code::Unreachable => self.spare_places(hashes).ok_or(lost)?,
            places => places?,
        };
        self.read_places(&places).await
    }
}

#[async_trait]
impl Source for AppContent {
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        self.persist(|| self.try_to_read(hashes)).await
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
