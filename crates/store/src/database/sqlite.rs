//! The SQLite driver: one writer, a few readers, and a file lock that keeps other servers out.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use async_trait::async_trait;
use parking_lot::Mutex;
use rusqlite::{
    Connection, ErrorCode, ToSql,
    functions::FunctionFlags,
    params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use rusqlite_migration::{M, Migrations};
use shiponce_protocol::{Code, Problem, Result};

use super::{Driver, MIGRATIONS, Mode, News, Row, Session, Value, never_used};

/// The write-ahead log shrinks back to this after a large write, or a long read such as a backup.
const KEPT_LOG_BYTES: i64 = 64 << 20;

pub(super) struct Sqlite {
    path: PathBuf,
    writer: Mutex<Vec<Connection>>,
    readers: Mutex<Vec<Connection>>,
    /// Count the commits that change routes, as they begin and as they end.
    swaps_begun: AtomicU64,
    swaps_ended: AtomicU64,
    _only_server: Option<File>,
}

impl Sqlite {
    pub fn open(data: &Path, to_serve: bool) -> Result<Self> {
        let path = data.join("server.db");
        if !to_serve && !path.exists() {
            return Err(never_used(data.display()));
        }
        let lock = to_serve.then(|| lock_out_other_servers(data)).transpose()?;
        let mut writer = connect(&path)?;
        migrate(&mut writer, &path)?;
        let (readers, swaps_begun, swaps_ended) = Default::default();
        let writer = Mutex::new(vec![writer]);
        Ok(Self { path, writer, readers, swaps_begun, swaps_ended, _only_server: lock })
    }
}

fn lock_out_other_servers(data: &Path) -> Result<File> {
    let path: PathBuf = data.join("server.lock");
    let failed = |error| Problem::io(format!("lock {}", path.display()), &error);
    let file = File::create(&path).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(failed(error)),
        Err(TryLockError::WouldBlock) => Err(Problem::new(
            Code::Io,
            format!("Another server is using {}", data.display()),
            "Stop that server, or give this one another `--data` folder",
        )),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path).map_err(problem)?;
    connection.busy_timeout(Duration::from_secs(10)).map_err(problem)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.pragma_update(None, "foreign_keys", true).map_err(problem)?;
    connection.pragma_update(None, "journal_size_limit", KEPT_LOG_BYTES).map_err(problem)?;
    // On macOS a plain sync stops at the drive's cache.
    connection.pragma_update(None, "fullfsync", true).map_err(problem)?;
    connection
        .create_scalar_function("now_ms", 0, FunctionFlags::SQLITE_UTF8, |_| {
            Ok(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
        })
        .map_err(problem)?;
    Ok(connection)
}

fn migrate(connection: &mut Connection, path: &Path) -> Result<()> {
    let migrations = Migrations::from_iter(MIGRATIONS.iter().map(|sql| M::up(sql)));
    if migrations.pending_migrations(connection).map_err(Problem::internal)? < 0 {
        return Err(Problem::newer_data(path.display()));
    }
    connection.pragma_update(None, "journal_mode", "WAL").map_err(problem)?;
    migrations.to_latest(connection).map_err(Problem::internal)
}

fn problem(error: rusqlite::Error) -> Problem {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => Problem::disk_full("write to the server's database"),
        _ => Problem::internal(format!("the server's database says: {error}")),
    }
}

#[async_trait]
impl Driver for Sqlite {
    fn begin(&self, mode: Mode) -> Result<Box<dyn Session + '_>> {
        let (pool, begin) = match mode {
            Mode::Read | Mode::Glance => (&self.readers, "BEGIN"),
            Mode::Write => (&self.writer, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"),
            Mode::WriteLazily => (&self.writer, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"),
        };
        let used = pool.lock().pop();
        let connection = Some(used.map_or_else(|| connect(&self.path), Ok)?);
        let lent = Lent { sqlite: self, pool, connection };
        lent.connection().execute_batch(begin).map_err(problem)?;
        Ok(Box::new(lent))
    }

    fn has_one_server(&self) -> bool {
        true
    }

    async fn routes_epoch(&self) -> Result<Option<u64>> {
        let ended = self.swaps_ended.load(SeqCst);
        Ok((self.swaps_begun.load(SeqCst) == ended).then_some(ended))
    }

    fn is_connected(&self) -> bool {
        true
    }
}

struct Lent<'a> {
    sqlite: &'a Sqlite,
    pool: &'a Mutex<Vec<Connection>>,
    connection: Option<Connection>,
}

impl Lent<'_> {
    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("it is here until the drop")
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        if !self.connection().is_autocommit()
            && let Err(error) = self.connection().execute_batch("ROLLBACK")
        {
            tracing::error!(%error, "can't roll back");
        }
        self.pool.lock().extend(self.connection.take());
    }
}

impl Session for Lent<'_> {
    fn change(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        Ok(statement.execute(params_from_iter(parameters)).map_err(problem)? as u64)
    }

    fn scan(
        &mut self,
        sql: &str,
        parameters: &[Value],
        each: &mut dyn FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        let mut rows = statement.query_map(params_from_iter(parameters), read).map_err(problem)?;
        rows.try_for_each(|row| each(row.map_err(problem)?))
    }

    fn query_each(&mut self, sql: &str, sets: &[Vec<Value>]) -> Result<Vec<Option<Row>>> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        let first = |set| statement.query_map(params_from_iter(set), read)?.next().transpose();
        sets.iter().map(first).collect::<rusqlite::Result<_>>().map_err(problem)
    }

    fn commit(self: Box<Self>, news: &News) -> Result<()> {
        self.sqlite.swaps_begun.fetch_add(news.routes.into(), SeqCst);
        let committed = self.connection().execute_batch("COMMIT");
        self.sqlite.swaps_ended.fetch_add(news.routes.into(), SeqCst);
        committed.map_err(problem)
    }
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<Row> {
    let values = (0..row.as_ref().column_count()).map(|column| match row.get_ref_unwrap(column) {
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
        ValueRef::Null | ValueRef::Real(_) => Value::Null,
    });
    Ok(Row(values.collect::<Vec<_>>().into_iter()))
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }))
    }
}
