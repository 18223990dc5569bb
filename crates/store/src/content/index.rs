//! The index: where each object of each app rests.

use std::{collections::HashMap, ops::Range};

use shiponce_content::{Kind, Reference, Shape, invalid};
use shiponce_protocol::{AppId, Conflict, Hash, Problem, Result, SnapshotId};

use crate::database::{Row, Transaction, Value, values};

#[derive(Clone)]
pub struct Place {
    pub shape: Shape,
    pub pack: i64,
    pub bytes: Range<u64>,
}

pub type Index = HashMap<Hash, Place>;

impl Place {
    fn read(mut row: Row) -> Result<Self> {
        let shape = postcard::from_bytes(&row.next::<Vec<u8>>()?).map_err(Problem::internal)?;
        Ok(Self { shape, pack: row.next()?, bytes: row.next()?..row.next()? })
    }

    pub fn kind(&self) -> Kind {
        match self.shape {
            Shape::Chunk { .. } => Kind::Chunk,
            Shape::ChunkList { .. } => Kind::ChunkList,
            Shape::Tree(_) => Kind::Tree,
            Shape::Snapshot => Kind::Snapshot,
        }
    }

    pub fn check(&self, reference: &Reference) -> Result<()> {
        let fault = || invalid(format!("{} is not of the size or kind stated", reference.hash));
        (self.shape == reference.shape).then_some(()).ok_or_else(fault)
    }
}

/// Comes first in each transaction that changes an app's index or what it needs from it. It puts
/// them in order, and tells a collection that what it has seen is out of date.
pub fn touch(tx: &mut Transaction, app: AppId) -> Result<()> {
    tx.execute(
        "INSERT INTO holdings (app_id, revision, changed_at, collected_at) VALUES (?1, 1, now_ms(), 0)
         ON CONFLICT (app_id) DO UPDATE SET revision = holdings.revision + 1, changed_at = now_ms()",
        &values![app],
    )
}

pub fn holds_snapshot(tx: &mut Transaction, app: AppId, id: SnapshotId) -> Result<bool> {
    Ok(matches!(places(tx, app, [id])?[..], [Some(Place { shape: Shape::Snapshot, .. })]))
}

pub fn check_held(tx: &mut Transaction, app: AppId, references: &[Reference]) -> Result<()> {
    let held = places(tx, app, references.iter().map(|reference| reference.hash))?;
    references.iter().zip(held).try_for_each(|(reference, place)| {
        place.ok_or_else(|| Conflict::MissingContent.problem())?.check(reference)
    })
}

pub fn keys(app: AppId, hashes: impl IntoIterator<Item = Hash>) -> Vec<Vec<Value>> {
    let [app] = values![app];
    hashes.into_iter().map(|hash| vec![app.clone(), Value::Blob(hash.0.into())]).collect()
}

pub fn places(
    tx: &mut Transaction,
    app: AppId,
    hashes: impl IntoIterator<Item = Hash>,
) -> Result<Vec<Option<Place>>> {
    let rows = tx.query_each(
        "SELECT shape, pack_id, start, start + size FROM objects WHERE app_id = ?1 AND hash = ?2",
        &keys(app, hashes),
    )?;
    rows.into_iter().map(|row| row.map(Place::read).transpose()).collect()
}

pub fn whole(tx: &mut Transaction, app: AppId) -> Result<Index> {
    let mut index = Index::new();
    tx.session.scan(
        "SELECT hash, shape, pack_id, start, start + size FROM objects WHERE app_id = ?1",
        &values![app],
        &mut |mut row| {
            index.insert(row.next()?, Place::read(row)?);
            Ok(())
        },
    )?;
    Ok(index)
}

/// An object that is there already moves to its new place, and so counts as newly uploaded.
pub fn insert(tx: &mut Transaction, app: AppId, objects: Index) -> Result<()> {
    // In key order, which touches fewer pages.
    let mut objects: Vec<_> = objects.into_iter().collect();
    objects.sort_unstable_by_key(|(hash, _)| *hash);
    let row = |(hash, Place { shape, pack, bytes }): (Hash, Place)| {
        let shape = postcard::to_stdvec(&shape).expect("plain data encodes");
        values![app, hash, shape, pack, bytes.start, bytes.end - bytes.start].into()
    };
    tx.query_each(
        "INSERT INTO objects (app_id, hash, shape, pack_id, start, size)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT (app_id, hash) DO UPDATE SET pack_id = ?4, start = ?5",
        &objects.into_iter().map(row).collect::<Vec<_>>(),
    )
    .map(drop)
}
