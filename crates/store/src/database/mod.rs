//! The thin layer between the statements and a database.
//!
//! Statements are written once, in the SQL that SQLite and PostgreSQL share, with `?1` for
//! parameters and `now_ms()` for the database's clock.

mod postgres;
mod sqlite;
mod transaction;
mod value;

use std::sync::Arc;

use async_trait::async_trait;
use shiponce_protocol::{Code, Problem, Result};
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use self::{postgres::Postgres, sqlite::Sqlite};
pub(crate) use self::{
    transaction::Transaction,
    value::{Json, Row, ToValue, Value, values},
};
use crate::{Change, Config, blocking, changes::Changes};

/// Each entry takes the schema one version further. A released one never changes.
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("schema_1.sql")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Sees the database as it was at one moment.
    Read,
    /// Each statement may see a later moment than the one before. It saves the `BEGIN` and `COMMIT`.
    Glance,
    /// On disk before it returns.
    Write,
    /// On disk no later than the next [`Mode::Write`]. For what nobody is promised by itself.
    WriteLazily,
}

/// What others must learn of a commit.
#[derive(Default)]
pub(crate) struct News {
    pub changes: Vec<Change>,
    /// Whether some host name now leads elsewhere.
    pub routes: bool,
}

#[async_trait]
pub(crate) trait Driver: Send + Sync {
    /// Blocking.
    fn begin(&self, mode: Mode) -> Result<Box<dyn Session + '_>>;

    /// Whether this process is sure to be the only one that uses the database.
    fn has_one_server(&self) -> bool;

    /// See [`crate::Store::routes_epoch`].
    async fn routes_epoch(&self) -> Result<Option<u64>>;

    /// `false` while the database is known to be out of reach.
    fn is_connected(&self) -> bool;
}

/// An open transaction. Dropping it rolls it back.
pub(crate) trait Session {
    /// Returns how many rows were changed.
    fn change(&mut self, sql: &str, parameters: &[Value]) -> Result<u64>;

    /// May travel with the next statement or the commit, which then reports its error.
    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.change(sql, parameters).map(drop)
    }

    /// Hands over one row at a time.
    fn scan(
        &mut self,
        sql: &str,
        parameters: &[Value],
        each: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()>;

    /// Runs one statement for each set of parameters, and returns the first row of each.
    fn query_each(&mut self, sql: &str, sets: &[Vec<Value>]) -> Result<Vec<Option<Row>>>;

    fn commit(self: Box<Self>, news: &News) -> Result<()>;

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.scan(sql, parameters, &mut |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }
}

#[derive(Clone)]
pub(crate) struct Database {
    pub driver: Arc<dyn Driver>,
    // Turns are waited for here, where waiting takes no thread. They also bound the connections.
    readers: Arc<Semaphore>,
    writers: Arc<Semaphore>,
}

impl Database {
    /// One that is opened `to_serve` is made if it is new, and keeps other servers out of SQLite.
    pub async fn open(config: &Config, changes: &Arc<Changes>, to_serve: bool) -> Result<Self> {
        let data = config.data.clone();
        let (driver, readers, writers): (Arc<dyn Driver>, _, _) = match &config.database {
            Some(url) => {
                let postgres = Postgres::open(url, config.dead_after, changes, to_serve).await?;
                (Arc::new(postgres), 6, 12)
            }
            None => (Arc::new(blocking(move || Sqlite::open(&data, to_serve)).await?), 4, 1),
        };
        let turns = |count| Arc::new(Semaphore::new(count));
        Ok(Self { driver, readers: turns(readers), writers: turns(writers) })
    }

    /// Once begun, `work` runs to its end even if the caller has gone.
    pub async fn run<T: Send + 'static, E: From<Problem> + Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(Box<dyn Session + '_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let turns = match mode {
            Mode::Read | Mode::Glance => self.readers.clone(),
            Mode::Write | Mode::WriteLazily => self.writers.clone(),
        };
        let driver = self.driver.clone();
        let run = move |turn| {
            blocking(move || {
                let _turn = turn;
                work(driver.begin(mode)?)
            })
        };
        if let Ok(turn) = turns.clone().try_acquire_owned() {
            return run(turn).await;
        }
        // A task does the waiting. The caller may not be polled again, as with the stream of a
        // follower that has stopped reading, and the turn that it was handed would be lost.
        let waiting = async move { run(turns.acquire_owned().await.expect("never closed")).await };
        let waiting = AbortOnDropHandle::new(tokio::spawn(waiting.in_current_span()));
        waiting.await.map_err(Problem::internal)?
    }
}

fn never_used(place: impl std::fmt::Display) -> Problem {
    let hint = "Name the server's own `--data`, or its `--database` and `--storage`";
    Problem::new(Code::NotFound, format!("{place} holds no server's data"), hint)
}
