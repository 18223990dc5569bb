//! The mirror: one SQLite file that every window and process of a user shares.
//!
//! Each submodule adds the statements of one table to [`Db`]. A commit is announced afterwards: to
//! this process at once, and to the others through SQLite's `data_version`, which they poll.

mod apps;
mod hashes;
mod logs;
mod notices;
mod open;
mod presses;
mod projects;
mod servers;

use std::{
    path::PathBuf,
    sync::{Arc, Once, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, Params, Row, TransactionBehavior, types::Type};
use serde::{Serialize, de::DeserializeOwned};
use shiponce_protocol::{Code, Problem, Result, WorkspaceId};
use tokio::sync::watch;

pub use self::{
    presses::Press,
    projects::{Project, Remark},
};

const BUSY_POLL: Duration = Duration::from_millis(15);
const IDLE_POLL: Duration = Duration::from_millis(100);
const BUSY_FOR: Duration = Duration::from_secs(5);

pub struct Mirror {
    pub id: WorkspaceId,
    /// Two connections, so that drawing never waits for a commit.
    reader: Mutex<Connection>,
    writer: Mutex<Connection>,
    damage_marker: PathBuf,
    commits: watch::Sender<()>,
    polling: Once,
}

/// One transaction.
pub struct Db<'a> {
    connection: &'a Connection,
    damage_marker: &'a PathBuf,
}

impl Mirror {
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(&mut self.reader.lock(), TransactionBehavior::Deferred, work)
    }

    /// For what the server can say again: a power cut may undo it.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.commit("NORMAL", work)
    }

    /// For what only the mirror knows. It is on disk when this returns.
    pub fn write_durably<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.commit("FULL", work)
    }

    fn commit<T>(&self, synchronous: &str, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let mut writer = self.writer.lock();
        let set = writer.pragma_update(None, "synchronous", synchronous);
        set.map_err(|error| explain(error, &self.damage_marker))?;
        let before = writer.total_changes();
        let value = self.transact(&mut writer, TransactionBehavior::Immediate, work)?;
        if writer.total_changes() != before {
            self.announce();
        }
        Ok(value)
    }

    fn transact<T>(
        &self,
        connection: &mut Connection,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let explain = |error| explain(error, &self.damage_marker);
        let transaction = connection.transaction_with_behavior(behavior).map_err(explain)?;
        let value = work(&Db { connection: &transaction, damage_marker: &self.damage_marker })?;
        transaction.commit().map_err(explain)?;
        Ok(value)
    }

    pub fn announce(&self) {
        self.commits.send_replace(());
    }

    pub fn changes(self: &Arc<Self>) -> watch::Receiver<()> {
        self.polling.call_once(|| {
            let (mirror, version) = (Arc::downgrade(self), self.data_version());
            std::thread::spawn(move || poll(&mirror, version));
        });
        self.commits.subscribe()
    }

    /// Changes when another connection commits.
    fn data_version(&self) -> Option<i64> {
        let writer = self.writer.lock();
        let mut statement = writer.prepare_cached("PRAGMA data_version").ok()?;
        statement.query_row([], |row| row.get(0)).ok()
    }
}

fn poll(mirror: &Weak<Mirror>, mut seen: Option<i64>) {
    let mut changed_at = Instant::now();
    loop {
        std::thread::sleep(if changed_at.elapsed() < BUSY_FOR { BUSY_POLL } else { IDLE_POLL });
        let Some(mirror) = mirror.upgrade() else { return };
        let version = mirror.data_version();
        if version != seen {
            (seen, changed_at) = (version, Instant::now());
            mirror.announce();
        }
    }
}

impl Db<'_> {
    fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        let changed = self.connection.prepare_cached(sql).and_then(|mut it| it.execute(values));
        changed.map_err(|error| explain(error, self.damage_marker))
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let statement = self.connection.prepare_cached(sql);
        let rows = statement.and_then(|mut statement| statement.query_map(values, read)?.collect());
        rows.map_err(|error| explain(error, self.damage_marker))
    }

    /// For a query whose one column is JSON.
    fn all<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.rows(sql, values, |row| from_json(row, 0))
    }

    fn one<T: DeserializeOwned>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        Ok(self.all(sql, values)?.pop())
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data encodes")
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null")).map_err(
        |error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()),
    )
}

fn explain(error: rusqlite::Error, damage_marker: &PathBuf) -> Problem {
    let is_unreadable = matches!(error, rusqlite::Error::FromSqlConversionFailure(..));
    let code = error.sqlite_error_code();
    if is_unreadable || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
        let _ = std::fs::write(damage_marker, error.to_string());
        let hint = "Start Shiponce again. It will set the damaged file aside and make a new one";
        return Problem::new(Code::Io, "The workspace's records are damaged", hint);
    }
    if code == Some(ErrorCode::DiskFull) {
        return Problem::disk_full("save the workspace's records");
    }
    Problem::new(
        Code::Io,
        format!("Can't use the workspace's records: {error}"),
        "Check that the data folder can be written to and that its disk has room, then try again",
    )
}
