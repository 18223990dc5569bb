//! Copying one store into another, of any database and storage. A backup and a restore are both this.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use shiponce_protocol::{Code, Problem, Result};

use crate::{
    Store,
    database::{MIGRATIONS, Mode, Session, Transaction, Value, values},
};

const PACKS_AT_ONCE: usize = 4;
const BYTES_PER_BATCH: usize = 4 << 20;
/// Each store has its own folder, and nobody uses the copy's containers yet.
const LEFT_BEHIND: [&str; 2] = ["storage", "container_users"];

impl Store {
    /// Refuses unless this store has never been used.
    pub async fn require_empty(&self) -> Result<()> {
        let sql = "SELECT 1 FROM apps UNION SELECT 1 FROM tokens UNION SELECT 1 FROM holdings";
        let is_empty = self.transact(Mode::Read, |tx| tx.first(sql, &[])).await?.is_none();
        is_empty.then_some(()).ok_or_else(|| {
            let hint = "Restore into a new data folder or a new database. Nothing was changed";
            Problem::new(Code::InvalidRequest, "The server's database is not empty", hint)
        })
    }

    /// Copies this store as it stands at one moment, while it may be in use. The target must be
    /// empty and unused, and gets all the rows or none. What was building is interrupted there.
    pub async fn copy_into(&self, target: Store) -> Result<()> {
        target.require_empty().await?;
        target.0.packs.put_key(self.0.packs.key().await?).await?;
        let mut early = self.packs_in_storage().await?;
        self.copy_packs(&target, early.iter().copied()).await?;
        if !target.has_one_server() {
            early.extend(self.unpack_inline_packs(&target).await?);
        }

        let source = self.0.database.driver.clone();
        // The read ends before the commit begins: PostgreSQL ends a transaction that sits idle.
        let copy_rows = move |to: &mut Transaction| {
            let mut from = source.begin(Mode::Read)?;
            tables().try_for_each(|table| copy_table(table, &mut *from, &mut *to.session))?;
            if !to.store.database.driver.has_one_server() {
                to.execute("UPDATE packs SET bytes = NULL WHERE bytes IS NOT NULL", &[])?;
            }
            to.changes_routes();
            Ok::<_, Problem>(())
        };
        target.transact(Mode::Write, copy_rows).await?;

        // Those that arrived meanwhile. None of them can have been collected so soon.
        let late = target.packs_in_storage().await?;
        self.copy_packs(&target, late.difference(&early).copied()).await?;
        target.interrupt_all_claims().await
    }

    async fn packs_in_storage(&self) -> Result<HashSet<i64>> {
        let sql = "SELECT id FROM packs WHERE bytes IS NULL INTERSECT SELECT pack_id FROM objects";
        self.transact(Mode::Read, |tx| Ok(tx.column(sql, &[])?.into_iter().collect())).await
    }

    /// Only SQLite reads packs from its own rows.
    async fn unpack_inline_packs(&self, target: &Store) -> Result<Vec<i64>> {
        let sql = "SELECT id FROM packs WHERE bytes IS NOT NULL";
        let ids = self.transact(Mode::Read, |tx| tx.column::<i64>(sql, &[])).await?;
        for &id in &ids {
            let sql = "SELECT bytes FROM packs WHERE id = ?1";
            let read = move |tx: &mut Transaction| tx.column::<Vec<u8>>(sql, &values![id]);
            for bytes in self.transact(Mode::Read, read).await? {
                target.0.packs.put(id, bytes.into()).await?;
            }
        }
        Ok(ids)
    }

    async fn copy_packs(&self, target: &Store, ids: impl Iterator<Item = i64>) -> Result<()> {
        let copy = |id| async move { target.0.packs.put(id, self.0.packs.whole(id).await?).await };
        stream::iter(ids).map(Ok).try_for_each_concurrent(PACKS_AT_ONCE, copy).await
    }
}

/// In the schema's order, in which a table comes after those that it refers to.
fn tables() -> impl Iterator<Item = &'static str> {
    let creations = MIGRATIONS.iter().flat_map(|sql| sql.split("CREATE TABLE ").skip(1));
    creations.filter_map(|rest| rest.split(' ').next()).filter(|name| !LEFT_BEHIND.contains(name))
}

fn copy_table(table: &str, from: &mut dyn Session, to: &mut dyn Session) -> Result<()> {
    let (mut batch, mut bytes) = (Vec::<Vec<Value>>::new(), 0);
    let mut flush = |batch: Vec<Vec<Value>>| {
        let Some(row) = batch.first() else { return Ok(()) };
        let places: Vec<_> = (1..=row.len()).map(|number| format!("?{number}")).collect();
        to.query_each(&format!("INSERT INTO {table} VALUES ({})", places.join(", ")), &batch)
            .map(drop)
    };
    from.scan(&format!("SELECT * FROM {table}"), &[], &mut |row| {
        bytes += row.0.as_slice().iter().map(Value::size).sum::<usize>();
        batch.push(row.0.collect());
        if bytes >= BYTES_PER_BATCH {
            bytes = 0;
            flush(std::mem::take(&mut batch))?;
        }
        Ok(())
    })?;
    flush(batch)
}
