//! Each app's stored content. An app sees only the objects in its own index.

mod packs;

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use async_trait::async_trait;
use bytes::Bytes;
use shiponce_content::{Kind, Object, Reference, Shape, Source, invalid, pack};
use shiponce_protocol::{AppId, Conflict, Hash, Problem, Result, SnapshotId, limits};
use uuid::Uuid;

pub(crate) use self::packs::Packs;
use crate::{
    Store, blocking,
    database::{Mode, Transaction, Value, values},
};

#[derive(Clone)]
pub struct AppContent {
    store: Store,
    app: AppId,
}

/// An object's row in the index.
#[derive(Clone)]
struct Place {
    shape: Shape,
    pack: i64,
    bytes: Range<u64>,
}

impl Store {
    pub fn content(&self, app: AppId) -> AppContent {
        AppContent { store: self.clone(), app }
    }
}

impl AppContent {
    /// Those of `hashes` that the app lacks. To hold an object is to hold all that it names.
    pub async fn missing(&self, hashes: &[Hash]) -> Result<Vec<Hash>> {
        let places = self.places(hashes.to_vec()).await?;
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
        // The first half of a random UUID has its version in it, the second its variant.
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let id = ((high ^ low) >> 1) as i64;
        let pack = bytes.clone();
        let (objects, outside) = blocking(move || inspect(&pack, id)).await?;
        if objects.is_empty() {
            return Ok(());
        }
        let size = bytes.len() as u64;
        let inline = if bytes.len() <= limits::INLINE_PACK_BYTES {
            Value::Blob(bytes.into())
        } else {
            self.store.0.packs.put(id, bytes).await?;
            Value::Null
        };
        let app = self.app;
        // Lazily: content is promised only by the press that uses it, whose commit syncs this one.
        let index = move |tx: &mut Transaction| {
            check_held(tx, app, &outside)?;
            let [id, size] = values![id, size];
            tx.execute(
                "INSERT INTO packs (id, size, stored_at, bytes) VALUES (?1, ?2, now_ms(), ?3)",
                &[id, size, inline],
            )?;
            insert(tx, app, objects)
        };
        self.store.transact(Mode::WriteLazily, index).await
    }

    /// Objects that say how content is arranged, and hold no file's bytes.
    pub async fn outlines(&self, hashes: &[Hash]) -> Result<Vec<Object>> {
        let places = self.held_places(hashes.to_vec()).await?;
        let kinds = places.iter().map(|place| match place.shape {
            Shape::Tree(_) => Ok(Kind::Tree),
            Shape::Snapshot => Ok(Kind::Snapshot),
            _ => Err(invalid("a file was asked for, where only folders can be")),
        });
        let kinds = kinds.collect::<Result<Vec<_>>>()?;
        let objects = kinds.into_iter().zip(hashes).zip(self.read_places(&places).await?);
        Ok(objects.map(|((kind, &hash), bytes)| Object { kind, hash, bytes }).collect())
    }

    /// Takes a snapshot over from another app that has published it, sharing the stored bytes.
    /// Only for a caller that may see every app. Returns whether there was one.
    pub async fn adopt(&self, snapshot: SnapshotId) -> Result<bool> {
        let find_owner = move |tx: &mut Transaction| {
            tx.first(
                "SELECT o.app_id FROM deployments d
                 JOIN objects o ON o.app_id = d.app_id AND o.hash = d.snapshot
                 WHERE d.snapshot = ?1 LIMIT 1",
                &values![snapshot],
            )
        };
        let Some(mut row) = self.store.transact(Mode::Read, find_owner).await? else {
            return Ok(false);
        };
        let objects = self.store.content(row.next()?).reachable(vec![snapshot]).await?;
        let app = self.app;
        self.store.transact(Mode::WriteLazily, move |tx| insert(tx, app, objects)).await?;
        Ok(true)
    }

    /// `roots`, and all that they name at any depth.
    async fn reachable(&self, roots: Vec<Hash>) -> Result<HashMap<Hash, Place>> {
        let mut found = HashMap::new();
        let mut level = roots;
        while !level.is_empty() {
            let mut next = HashSet::new();
            for (hash, place) in level.iter().zip(self.held_places(level.clone()).await?) {
                let kind = match place.shape {
                    Shape::Chunk { .. } => None,
                    Shape::ChunkList { .. } => Some(Kind::ChunkList),
                    Shape::Tree(_) => Some(Kind::Tree),
                    Shape::Snapshot => Some(Kind::Snapshot),
                };
                if let Some(kind) = kind {
                    let bytes = self.read_places(std::slice::from_ref(&place)).await?.remove(0);
                    let (_, references) = Object { kind, hash: *hash, bytes }.inspect()?;
                    next.extend(references.into_iter().map(|reference| reference.hash));
                }
                found.insert(*hash, place);
            }
            level = next.into_iter().filter(|hash| !found.contains_key(hash)).collect();
        }
        Ok(found)
    }

    async fn places(&self, hashes: Vec<Hash>) -> Result<Vec<Option<Place>>> {
        let app = self.app;
        self.store.transact(Mode::Read, move |tx| places(tx, app, hashes)).await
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
        let Some(pack) = self.store.transact(Mode::Read, read_inline).await? else {
            return self.store.0.packs.read(id, ranges).await;
        };
        // Copied, so that a cache which keeps one object does not keep the whole pack.
        let copy =
            |at: &Range<u64>| Bytes::copy_from_slice(&pack[at.start as usize..at.end as usize]);
        Ok(ranges.iter().map(copy).collect())
    }
}

#[async_trait]
impl Source for AppContent {
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        self.read_places(&self.held_places(hashes.to_vec()).await?).await
    }
}

pub(crate) fn holds_snapshot(tx: &mut Transaction, app: AppId, id: SnapshotId) -> Result<bool> {
    Ok(matches!(places(tx, app, [id])?[..], [Some(Place { shape: Shape::Snapshot, .. })]))
}

/// A pack's objects, and what they name outside it.
fn inspect(bytes: &Bytes, id: i64) -> Result<(HashMap<Hash, Place>, Vec<Reference>)> {
    let (mut objects, mut outside) = (HashMap::<Hash, Place>::new(), Vec::new());
    for record in pack::records(bytes)? {
        let (shape, references) = record.object(bytes).inspect()?;
        for reference in references {
            match objects.get(&reference.hash) {
                Some(place) => check_shape(place, &reference)?,
                None => outside.push(reference),
            }
        }
        objects.insert(record.hash, Place { shape, pack: id, bytes: record.bytes });
    }
    Ok((objects, outside))
}

fn check_held(tx: &mut Transaction, app: AppId, references: &[Reference]) -> Result<()> {
    let held = places(tx, app, references.iter().map(|reference| reference.hash))?;
    references.iter().zip(held).try_for_each(|(reference, place)| {
        check_shape(&place.ok_or_else(|| Conflict::MissingContent.problem())?, reference)
    })
}

fn check_shape(place: &Place, reference: &Reference) -> Result<()> {
    let fault = || invalid(format!("{} is not of the size or kind stated", reference.hash));
    (place.shape == reference.shape).then_some(()).ok_or_else(fault)
}

fn places(
    tx: &mut Transaction,
    app: AppId,
    hashes: impl IntoIterator<Item = Hash>,
) -> Result<Vec<Option<Place>>> {
    let [app] = values![app];
    let keys: Vec<_> =
        hashes.into_iter().map(|hash| vec![app.clone(), Value::Blob(hash.0.into())]).collect();
    let rows = tx.query_each(
        "SELECT shape, pack_id, start, start + size FROM objects WHERE app_id = ?1 AND hash = ?2",
        &keys,
    )?;
    let read = |mut row: crate::database::Row| {
        let shape = postcard::from_bytes(&row.next::<Vec<u8>>()?).map_err(Problem::internal)?;
        Ok(Place { shape, pack: row.next()?, bytes: row.next()?..row.next()? })
    };
    rows.into_iter().map(|row| row.map(read).transpose()).collect()
}

fn insert(tx: &mut Transaction, app: AppId, objects: HashMap<Hash, Place>) -> Result<()> {
    // In key order: it touches fewer pages, and two such transactions can't deadlock.
    let mut objects: Vec<_> = objects.into_iter().collect();
    objects.sort_unstable_by_key(|(hash, _)| *hash);
    let row = |(hash, Place { shape, pack, bytes }): (Hash, Place)| {
        let shape = postcard::to_stdvec(&shape).expect("plain data encodes");
        values![app, hash, shape, pack, bytes.start, bytes.end - bytes.start].into()
    };
    tx.query_each(
        "INSERT INTO objects (app_id, hash, shape, pack_id, start, size)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
        &objects.into_iter().map(row).collect::<Vec<_>>(),
    )
    .map(drop)
}
