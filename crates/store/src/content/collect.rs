//! Removing the content that nothing needs.
//!
//! What is needed is worked out with no lock held. It is acted on only if, under the app's lock,
//! nothing has happened to the app since. A pack is deleted one round after its last object has
//! gone, so that whoever has just looked up a place can still read it.

use std::collections::{HashMap, HashSet};

use shiponce_content::{Object, pack};
use shiponce_protocol::{AppId, Hash, Intent, Result, WorkspaceId};

use super::{
    AppContent, CONDEMNED,
    index::{self, Index},
};
use crate::{
    Change, Served, Store, apps,
    config::millis,
    database::{Mode, Transaction, Value, values},
};

/// How many of an app's newest presses are looked through for its workspaces' snapshots.
const RECENT_PRESSES: u32 = 10_000;

/// Changes with each upload, press and deployment of an app.
#[derive(PartialEq)]
struct Version(Vec<Value>);

/// What an app needs and holds, as it stood at one moment.
pub struct Survey {
    version: Version,
    index: Index,
    roots: Vec<Hash>,
    /// The size of each pack that is past the time for which uploads are kept.
    old_packs: HashMap<i64, u64>,
}

impl Store {
    /// One round of collection. Replicas may run it at the same time.
    pub async fn collect_content(&self) -> Result<()> {
        let grace = millis(self.0.config.keep_uploads);
        let changed = move |tx: &mut Transaction| {
            let sql = "SELECT app_id FROM holdings WHERE collected_at - changed_at <= ?1
                EXCEPT SELECT id FROM apps WHERE claim_id IS NOT NULL";
            tx.column::<AppId>(sql, &values![grace])
        };
        for app in self.transact(Mode::Read, changed).await? {
            let content = self.content(app);
            let collecting = async { content.keep_only(content.survey().await?).await };
            if let Err(problem) = collecting.await {
                tracing::warn!(%app, %problem, "can't collect an app's content");
            }
        }
        self.delete_unused_packs(grace).await
    }

    async fn delete_unused_packs(&self, grace: i64) -> Result<()> {
        let unused = move |tx: &mut Transaction| {
            tx.column::<i64>(
                "SELECT id FROM packs WHERE now_ms() - stored_at >= ?1
                 EXCEPT SELECT pack_id FROM objects",
                &values![grace],
            )
        };
        let mut failure = None;
        for id in self.transact(Mode::Read, unused).await? {
            // The second round comes no sooner for there being many replicas.
            let condemn_or_mark = move |tx: &mut Transaction| {
                let condemned = tx.change(
                    "UPDATE packs SET size = ?3 WHERE id = ?1 AND now_ms() - unused_since >= ?2",
                    &values![id, grace / 24, CONDEMNED],
                )?;
                tx.execute(
                    "UPDATE packs SET unused_since = now_ms() WHERE id = ?1 AND unused_since IS NULL",
                    &values![id],
                )?;
                Ok::<_, shiponce_protocol::Problem>(condemned == 1)
            };
            if self.transact(Mode::Write, condemn_or_mark).await? {
                // The row goes last: nothing else knows of a file that could not be deleted.
                if let Err(problem) = self.0.packs.delete(id).await {
                    // One that can't be deleted must not keep the others.
                    failure = Some(problem);
                    continue;
                }
                let sql = "DELETE FROM packs WHERE id = ?1";
                self.transact(Mode::WriteLazily, move |tx| tx.execute(sql, &values![id])).await?;
            }
        }
        failure.map_or(Ok(()), Err)
    }
}

impl AppContent {
    /// The first half of a collection.
    pub async fn survey(&self) -> Result<Survey> {
        let app = self.app;
        let surveying = self.store.transact(Mode::Read, move |tx| {
            let rows = tx.query(
                "SELECT id, size FROM packs WHERE now_ms() - stored_at >= ?2
                    AND id IN (SELECT pack_id FROM objects WHERE app_id = ?1)",
                &values![app, millis(tx.store.config.keep_uploads)],
            )?;
            let sizes = rows.into_iter().map(|mut row| Ok((row.next()?, row.next()?)));
            let old_packs: HashMap<_, _> = sizes.collect::<Result<_>>()?;
            let index = index::whole(tx, app)?;
            let young = index.iter().filter(|(_, place)| !old_packs.contains_key(&place.pack));
            let mut roots: Vec<_> = young.map(|(hash, _)| *hash).collect();
            roots.extend(deployed(tx, app)?);
            roots.extend(lately_pressed(tx, app)?);
            roots.retain(|hash| index.contains_key(hash));
            Ok(Survey { version: version(tx, app)?, index, roots, old_packs })
        });
        surveying.await
    }

    /// The second half. It removes nothing if the survey is out of date.
    pub async fn keep_only(&self, survey: Survey) -> Result<()> {
        let Survey { version: surveyed, mut index, roots, old_packs } = survey;
        let needed = self.reachable(&mut index, roots).await?;
        let moved = self.repack(needed, &old_packs).await?;
        let app = self.app;
        let removing = self.store.transact(Mode::Write, move |tx| {
            // A running build may rely on any object that it was told is here.
            let standing = apps::try_lock(tx, app)?;
            let is_building = standing.as_ref().is_some_and(|app| app.claim.is_some());
            tx.execute("UPDATE holdings SET revision = revision WHERE app_id = ?1", &values![app])?;
            if is_building || version(tx, app)? != surveyed {
                return Ok(());
            }
            tx.execute(
                "UPDATE holdings SET revision = revision + 1, collected_at = now_ms() WHERE app_id = ?1",
                &values![app],
            )?;
            if standing.is_some() {
                // Replicas must learn where the objects lie now.
                tx.announce(Change::App(app));
            }
            let unneeded = index::keys(app, index.into_keys());
            tx.query_each("DELETE FROM objects WHERE app_id = ?1 AND hash = ?2", &unneeded)?;
            moved.into_iter().try_for_each(|(pack, objects)| {
                pack.record(tx)?;
                index::insert(tx, app, objects)
            })
        });
        removing.await
    }

    /// Copies what is needed out of packs that are mostly waste, or one small file would keep each.
    async fn repack(
        &self,
        needed: Index,
        old_packs: &HashMap<i64, u64>,
    ) -> Result<Vec<(super::NewPack, Index)>> {
        let mut by_pack = HashMap::<i64, Vec<_>>::new();
        needed.into_iter().for_each(|entry| by_pack.entry(entry.1.pack).or_default().push(entry));
        let mut moved = Vec::new();
        for (id, entries) in by_pack {
            let used: u64 = entries.iter().map(|(_, at)| 64 + at.bytes.end - at.bytes.start).sum();
            if old_packs.get(&id).is_none_or(|size| used * 2 > *size) {
                continue;
            }
            let (hashes, mut places): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
            let read = self.read_places(&places).await?.into_iter().zip(&hashes).zip(&places);
            let objects = read.map(|((bytes, &hash), at)| Object { kind: at.kind(), hash, bytes });
            let bytes = pack::encode(&objects.collect::<Vec<_>>());
            let id = super::new_pack_id();
            for (place, record) in places.iter_mut().zip(pack::records(&bytes)?) {
                (place.pack, place.bytes) = (id, record.bytes);
            }
            moved.push((
                self.store_pack(id, bytes).await?,
                hashes.into_iter().zip(places).collect(),
            ));
        }
        Ok(moved)
    }
}

fn version(tx: &mut Transaction, app: AppId) -> Result<Version> {
    let row = tx.first(
        "SELECT h.revision, a.revision, a.press_count
         FROM holdings h LEFT JOIN apps a ON a.id = h.app_id WHERE h.app_id = ?1",
        &values![app],
    )?;
    Ok(Version(row.into_iter().flat_map(|row| row.0).collect()))
}

fn deployed(tx: &mut Transaction, app: AppId) -> Result<Vec<Hash>> {
    let mut roots = Vec::new();
    let sql = "SELECT snapshot, served FROM deployments WHERE app_id = ?1";
    for mut row in tx.query(sql, &values![app])? {
        roots.extend(row.next::<Option<Hash>>()?);
        if let Some(Served::Files { root, .. } | Served::Elsewhere { files: Some(root), .. }) =
            row.next_json()?
        {
            roots.push(root.hash);
        }
    }
    Ok(roots)
}

/// The last two snapshots of each of the latest workspaces. One may be waiting its turn, and a
/// press that is queued offline saves only the bytes that differ from the one before it.
fn lately_pressed(tx: &mut Transaction, app: AppId) -> Result<Vec<Hash>> {
    let rows = tx.query(
        "SELECT workspace, intent FROM presses WHERE app_id = ?1 ORDER BY number DESC LIMIT ?2",
        &values![app, RECENT_PRESSES],
    )?;
    let mut by_workspace = HashMap::<Option<WorkspaceId>, HashSet<Hash>>::new();
    for mut row in rows {
        let workspace = row.next()?;
        let has_room = by_workspace.len() < tx.store.config.keep as usize;
        if let Some(Intent::Publish { snapshot, .. }) = row.next_json()?
            && (has_room || by_workspace.contains_key(&workspace))
            && let snapshots = by_workspace.entry(workspace).or_default()
            && snapshots.len() < 2
        {
            snapshots.insert(snapshot);
        }
    }
    Ok(by_workspace.into_values().flatten().collect())
}
