//! The thin layer between the statements and a database.
//!
//! Statements are written once, in the SQL that SQLite and PostgreSQL share, with `?1` for
//! parameters and `now_ms()` for the database's clock.

mod sqlite;
mod value;

use shiponce_protocol::Result;

pub(crate) use self::{
    sqlite::Sqlite,
    value::{Json, Row, ToValue, Value, values},
};
use crate::{Change, Inner, Store, routes::Swap};

/// Each entry takes the schema one version further. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema_1.sql")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    /// On disk before it returns.
    Write,
    /// On disk no later than the next [`Mode::Write`]. For what nobody is promised by itself.
    WriteLazily,
}

pub(crate) trait Driver: Send + Sync {
    fn begin(&self, mode: Mode) -> Result<Box<dyn Session + '_>>;

    /// Whether this process is sure to be the only one that uses the database.
    fn has_one_server(&self) -> bool;
}

/// An open transaction. Dropping it rolls it back.
pub(crate) trait Session {
    /// Returns how many rows were changed.
    fn execute(&mut self, sql: &'static str, parameters: &[Value]) -> Result<u64>;

    fn query(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Vec<Row>>;

    /// Runs one statement for each set of parameters, and returns the first row of each.
    fn query_each(&mut self, sql: &'static str, sets: &[Vec<Value>]) -> Result<Vec<Option<Row>>>;

    fn commit(self: Box<Self>) -> Result<()>;
}

pub(crate) struct Transaction<'a> {
    pub store: &'a Inner,
    session: Box<dyn Session + 'a>,
    changes: Vec<Change>,
    swap: Option<Swap<'a>>,
}

impl<'a> Transaction<'a> {
    pub fn begin(store: &'a Store, mode: Mode) -> Result<Self> {
        let session = store.0.driver.begin(mode)?;
        Ok(Self { store: &store.0, session, changes: Vec::new(), swap: None })
    }

    pub fn execute(&mut self, sql: &'static str, parameters: &[Value]) -> Result<u64> {
        self.session.execute(sql, parameters)
    }

    pub fn query(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.session.query(sql, parameters)
    }

    pub fn first(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }

    pub fn query_each(
        &mut self,
        sql: &'static str,
        sets: &[Vec<Value>],
    ) -> Result<Vec<Option<Row>>> {
        self.session.query_each(sql, sets)
    }

    /// Tells listeners, after the commit.
    pub fn announce(&mut self, change: Change) {
        if !self.changes.contains(&change) {
            self.changes.push(change);
        }
    }

    /// Says that this transaction changes what some link leads to.
    pub fn changes_routes(&mut self) {
        self.swap.get_or_insert_with(|| self.store.routes_epoch.swap());
    }

    pub fn commit(self) -> Result<Vec<Change>> {
        self.session.commit().map(|()| self.changes)
    }
}
