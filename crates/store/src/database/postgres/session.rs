//! Transactions on one connection.

use std::{
    collections::HashMap,
    error::Error,
    pin::pin,
    time::{Duration, Instant},
};

use bytes::BytesMut;
use futures_util::{
    StreamExt, TryStreamExt,
    future::{join, join_all},
    stream,
};
use parking_lot::Mutex;
use shiponce_protocol::Result;
use tokio::runtime::{self, Runtime};
use tokio_postgres::{
    Client, Statement,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};

use super::{connect::Address, listener::notify, out_of_reach, problem};
use crate::database::{News, Row, Session, Value};

/// After this long without an answer, the connection is given up.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const BEGIN_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that answered this lately is not tried before a transaction is sent on it.
const TRUSTED_FOR: Duration = Duration::from_millis(20);
/// Few enough for `join_all` to poll them all, in order.
const QUEUED_STATEMENTS: usize = 16;
const STATEMENTS_IN_FLIGHT: usize = 256;

pub struct Connection {
    client: Client,
    statements: HashMap<String, Statement>,
    /// The thread that runs a transaction drives its socket too, so no statement changes threads.
    /// `None` once it has broken.
    runtime: Option<Runtime>,
    last_commit: Option<Instant>,
}

impl Connection {
    pub fn open(address: &Address) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(out_of_reach)?;
        let (client, _) = runtime.block_on(address.connect())?;
        Ok(Self { client, statements: HashMap::new(), runtime: Some(runtime), last_commit: None })
    }

    /// With no `begin`, each statement is a transaction. The connection goes back to `idle` unless
    /// one may still be open.
    pub fn begin<'a>(
        mut self,
        begin: Option<&str>,
        idle: &'a Mutex<Vec<Self>>,
    ) -> Result<Box<dyn Session + 'a>> {
        let mut queued = Vec::new();
        if self.last_commit.take().is_none_or(|at| at.elapsed() >= TRUSTED_FOR) {
            let first = begin.unwrap_or_default();
            self.wait_for(BEGIN_TIMEOUT, async |client| client.batch_execute(first).await)?;
        } else if let Some(begin) = begin {
            queued.push((self.prepare(begin)?, Vec::new()));
        }
        Ok(Box::new(Lent { connection: Some(self), idle, queued, is_open: begin.is_some() }))
    }

    fn wait<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        self.wait_for(ANSWER_TIMEOUT, work)
    }

    fn wait_for<T>(
        &mut self,
        patience: Duration,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let timed = async { tokio::time::timeout(patience, work(&self.client)).await };
        match self.runtime.as_ref().map(|runtime| runtime.block_on(timed)) {
            Some(Ok(answer)) => answer.map_err(problem),
            _ => {
                self.runtime = None;
                Err(out_of_reach("it does not answer"))
            }
        }
    }

    fn prepare(&mut self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(async |client| client.prepare(&sql.replace('?', "$")).await)?;
        self.statements.insert(sql.into(), statement.clone());
        Ok(statement)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A plain drop panics when a task is the last owner of the store.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

struct Lent<'a> {
    connection: Option<Connection>,
    idle: &'a Mutex<Vec<Connection>>,
    /// Statements that have no answer worth a round trip of their own.
    queued: Vec<(Statement, Vec<Value>)>,
    is_open: bool,
}

impl Lent<'_> {
    fn connection(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("it is here until the drop")
    }

    /// Sends what is queued and `work` together. Requests go out in the order of their first poll.
    fn wait<T>(
        &mut self,
        work: impl AsyncFnOnce(&Client) -> Result<T, tokio_postgres::Error>,
    ) -> Result<T> {
        let queued = std::mem::take(&mut self.queued);
        self.connection().wait(async |client| {
            let earlier =
                queued.iter().map(|(statement, values)| client.execute_raw(statement, values));
            let (earlier, answer) = join(join_all(earlier), work(client)).await;
            earlier.into_iter().try_for_each(|changed| changed.map(drop)).and(answer)
        })
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let roll_back = async |client: &Client| client.batch_execute("ROLLBACK").await;
        if !self.is_open || self.connection().wait(roll_back).is_ok() {
            self.idle.lock().extend(self.connection.take());
        }
    }
}

impl Session for Lent<'_> {
    fn change(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        let statement = self.connection().prepare(sql)?;
        self.wait(async |client| client.execute_raw(&statement, parameters).await)
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        if self.queued.len() == QUEUED_STATEMENTS {
            return self.change(sql, parameters).map(drop);
        }
        let statement = self.connection().prepare(sql)?;
        self.queued.push((statement, parameters.to_vec()));
        Ok(())
    }

    fn query(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Row>> {
        let statement = self.connection().prepare(sql)?;
        self.wait(async |client| {
            let rows = client.query_raw(&statement, parameters).await?;
            rows.map(|row| read(&row?)).try_collect().await
        })
    }

    fn scan(
        &mut self,
        sql: &str,
        parameters: &[Value],
        each: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let statement = self.connection().prepare(sql)?;
        let rows = self.wait(async |client| client.query_raw(&statement, parameters).await)?;
        let mut rows = pin!(rows);
        while let Some(row) = self.wait(async |_| rows.try_next().await)? {
            each(read(&row).map_err(problem)?)?;
        }
        Ok(())
    }

    fn query_each(&mut self, sql: &str, sets: &[Vec<Value>]) -> Result<Vec<Option<Row>>> {
        let statement = &self.connection().prepare(sql)?;
        self.wait(async |client| {
            let first = async |set| {
                let rows: Vec<_> = client.query_raw(statement, set).await?.try_collect().await?;
                rows.first().map(read).transpose()
            };
            stream::iter(sets).map(first).buffered(STATEMENTS_IN_FLIGHT).try_collect().await
        })
    }

    fn commit(mut self: Box<Self>, news: &News) -> Result<()> {
        let mut sql = String::new();
        if news.routes {
            // Every such transaction takes this lock last, so it can't be part of a deadlock.
            sql += "UPDATE shiponce SET routes_epoch = routes_epoch + 1;";
        }
        sql.extend(news.changes.iter().copied().map(notify));
        if self.is_open {
            sql += "COMMIT";
            self.wait(async |client| client.batch_execute(&sql).await)?;
        }
        self.connection().last_commit = Some(Instant::now());
        self.is_open = false;
        Ok(())
    }
}

fn read(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let values = (0..row.len()).map(|column| row.try_get(column));
    Ok(Row(values.collect::<Result<Vec<_>, _>>()?.into_iter()))
}

type Converted<T> = Result<T, Box<dyn Error + Sync + Send>>;

impl ToSql for Value {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(small) if *wanted == Type::INT4 => {
                i32::try_from(*small)?.to_sql(wanted, out)
            }
            Self::Integer(number) => number.to_sql_checked(wanted, out),
            Self::Text(text) => text.to_sql_checked(wanted, out),
            Self::Blob(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl FromSql<'_> for Value {
    fn from_sql(stored: &Type, raw: &[u8]) -> Converted<Self> {
        Ok(match *stored {
            Type::INT4 => Self::Integer(i32::from_sql(stored, raw)?.into()),
            Type::INT8 => Self::Integer(i64::from_sql(stored, raw)?),
            Type::TEXT => Self::Text(String::from_sql(stored, raw)?),
            _ => Self::Blob(raw.into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(stored: &Type) -> bool {
        [Type::INT4, Type::INT8, Type::TEXT, Type::BYTEA].contains(stored)
    }
}
