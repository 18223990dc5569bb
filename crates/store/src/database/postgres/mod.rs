//! The PostgreSQL driver, for replicas that share one database.

mod connect;
mod listener;
mod session;

use std::{error::Error as _, sync::Arc, time::Duration};

use async_trait::async_trait;
use parking_lot::Mutex;
use shiponce_protocol::{Code, Problem, Result};
use tokio_postgres::{Client, error::SqlState};

use self::{connect::Address, listener::Listener, session::Connection};
use super::{Driver, MIGRATIONS, Mode, Session, never_used};
use crate::changes::Changes;

/// What only this database needs. The lock makes replicas that start together take turns.
const PRELUDE: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT pg_advisory_xact_lock(hashtext('shiponce'));
    CREATE TABLE IF NOT EXISTS shiponce (schema_version BIGINT NOT NULL, routes_epoch BIGINT NOT NULL);
    INSERT INTO shiponce SELECT 0, 0 WHERE NOT EXISTS (SELECT FROM shiponce);
    CREATE OR REPLACE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql
        AS 'SELECT (extract(epoch FROM clock_timestamp()) * 1000)::BIGINT'";

pub(super) struct Postgres {
    address: Address,
    idle: Mutex<Vec<Connection>>,
    listener: Listener,
}

impl Postgres {
    pub async fn open(
        url: &str,
        dead_after: Duration,
        changes: &Arc<Changes>,
        to_serve: bool,
    ) -> Result<Self> {
        let address = Address::parse(url, dead_after)?;
        let (client, _) = address.connect().await?;
        migrate(&client, to_serve).await?;
        let listener = Listener::start(address.clone(), changes.clone()).await?;
        if to_serve {
            listener::require_echo(&client, changes).await?;
        }
        Ok(Self { address, idle: Mutex::default(), listener })
    }
}

async fn migrate(client: &Client, to_serve: bool) -> Result<()> {
    client.batch_execute(PRELUDE).await.map_err(problem)?;
    let row = client.query_one("SELECT schema_version FROM shiponce", &[]).await;
    let done = row.map_err(problem)?.get::<_, i64>(0) as usize;
    if done == 0 && !to_serve {
        return Err(never_used("That database"));
    }
    for sql in MIGRATIONS.get(done..).ok_or_else(|| Problem::newer_data("The database"))? {
        // "C" orders text by its bytes, as SQLite does.
        let sql = sql.replace(" BLOB", " BYTEA").replace(" TEXT", " TEXT COLLATE \"C\"");
        client.batch_execute(&sql.replace(" WITHOUT ROWID", "")).await.map_err(problem)?;
    }
    let end = format!("UPDATE shiponce SET schema_version = {}; COMMIT", MIGRATIONS.len());
    client.batch_execute(&end).await.map_err(problem)
}

#[async_trait]
impl Driver for Postgres {
    fn begin(&self, mode: Mode) -> Result<Box<dyn Session + '_>> {
        // No write is lazy here. A holder outlives a crash of the database, and would go on
        // numbering its lines after some that were lost.
        let begin = match mode {
            Mode::Glance => None,
            Mode::Read => Some("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"),
            Mode::Write | Mode::WriteLazily => Some("BEGIN ISOLATION LEVEL READ COMMITTED"),
        };
        let used = self.idle.lock().pop();
        if let Some(connection) = used {
            match connection.begin(begin, &self.idle) {
                Ok(session) => return Ok(session),
                // The database has restarted, most likely, and the others are broken too.
                Err(_) => self.idle.lock().clear(),
            }
        }
        Connection::open(&self.address)?.begin(begin, &self.idle)
    }

    fn has_one_server(&self) -> bool {
        false
    }

    async fn routes_epoch(&self) -> Result<Option<u64>> {
        self.listener.routes_epoch().await.map(Some)
    }

    fn is_connected(&self) -> bool {
        self.listener.is_connected()
    }
}

fn problem(error: tokio_postgres::Error) -> Problem {
    let Some(said) = error.as_db_error() else {
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        return out_of_reach(format_args!("{error}{cause}"));
    };
    let code = said.code();
    // Connections, clashes between transactions, resources and restarts: all may pass.
    let may_pass = ["08", "25", "40", "53", "57"].contains(&&code.code()[..2]);
    if *code == SqlState::DISK_FULL {
        Problem::disk_full("write to the server's database")
    } else if *code == SqlState::INSUFFICIENT_PRIVILEGE {
        let message = format!("The server may not use its database: {}", said.message());
        Problem::new(Code::Io, message, "Make the user in `--database` the owner of that database")
    } else if may_pass || *code == SqlState::UNIQUE_VIOLATION {
        out_of_reach(said.message())
    } else {
        Problem::internal(format!("the server's database says: {}", said.message()))
    }
}

fn out_of_reach(cause: impl std::fmt::Display) -> Problem {
    let message = format!("The server can't use its database just now: {cause}");
    Problem::new(Code::Unreachable, message, "Try again in a moment")
}
