//! Reading an app's objects, with or without the database.

use std::{collections::HashMap, ops::Range, sync::Arc};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use shiponce_content::{Kind, Object, Shape, Source, invalid};
use shiponce_protocol::{AppId, Code, Conflict, Hash, Result};

use super::{
    AppContent,
    index::{self, Index, Place},
};
use crate::database::{Mode, Transaction, values};

/// Copies of apps' indexes, with which a replica serves while its database is out of reach.
/// Each has the revision of the app's holdings that it was read at.
pub(crate) type SpareIndexes = Mutex<HashMap<AppId, (Option<i64>, Arc<Index>)>>;

impl AppContent {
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
    pub(super) async fn reachable(&self, index: &mut Index, mut roots: Vec<Hash>) -> Result<Index> {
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
    pub(super) async fn read_places(&self, places: &[Place]) -> Result<Vec<Bytes>> {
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
