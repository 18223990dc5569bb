//! The SQLite driver: one writer, a few readers, and a file lock that keeps other servers out.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    sync::{Condvar, Mutex, PoisonError},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use rusqlite::{
    Connection, ErrorCode, ToSql,
    functions::FunctionFlags,
    params_from_iter,
    types::{ToSqlOutput, ValueRef},
};
use rusqlite_migration::{M, Migrations};
use shiponce_protocol::{Code, Problem, Result};

use super::{Driver, MIGRATIONS, Mode, Row, Session, Value};

const READERS: usize = 4;

pub(crate) struct Sqlite {
    writer: Pool,
    readers: Pool,
    _only_server: File,
}

impl Sqlite {
    pub fn open(data: &Path) -> Result<Self> {
        let lock = lock_out_other_servers(data)?;
        let path = data.join("server.db");
        let mut writer = connect(&path)?;
        migrate(&mut writer, &path)?;
        let readers = (0..READERS).map(|_| connect(&path)).collect::<Result<_>>()?;
        Ok(Self { writer: Pool::of(vec![writer]), readers: Pool::of(readers), _only_server: lock })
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

impl Driver for Sqlite {
    fn begin(&self, mode: Mode) -> Result<Box<dyn Session + '_>> {
        let (pool, begin) = match mode {
            Mode::Read => (&self.readers, "BEGIN"),
            Mode::Write => (&self.writer, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"),
            Mode::WriteLazily => (&self.writer, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"),
        };
        let lent = pool.lend();
        lent.connection().execute_batch(begin).map_err(problem)?;
        Ok(Box::new(lent))
    }

    fn has_one_server(&self) -> bool {
        true
    }
}

struct Pool {
    idle: Mutex<Vec<Connection>>,
    returned: Condvar,
}

impl Pool {
    fn of(connections: Vec<Connection>) -> Self {
        Self { idle: Mutex::new(connections), returned: Condvar::new() }
    }

    fn lend(&self) -> Lent<'_> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = self.returned.wait_while(idle, |idle| idle.is_empty());
        Lent { pool: self, connection: idle.unwrap_or_else(PoisonError::into_inner).pop() }
    }
}

struct Lent<'a> {
    pool: &'a Pool,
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
        let mut idle = self.pool.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.extend(self.connection.take());
        self.pool.returned.notify_one();
    }
}

impl Session for Lent<'_> {
    fn execute(&mut self, sql: &'static str, parameters: &[Value]) -> Result<u64> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        Ok(statement.execute(params_from_iter(parameters)).map_err(problem)? as u64)
    }

    fn query(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Vec<Row>> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        rows(&mut statement, parameters).map_err(problem)
    }

    fn query_each(&mut self, sql: &'static str, sets: &[Vec<Value>]) -> Result<Vec<Option<Row>>> {
        let mut statement = self.connection().prepare_cached(sql).map_err(problem)?;
        let first = |set: &Vec<Value>| Ok(rows(&mut statement, set)?.into_iter().next());
        sets.iter().map(first).collect::<rusqlite::Result<_>>().map_err(problem)
    }

    fn commit(self: Box<Self>) -> Result<()> {
        self.connection().execute_batch("COMMIT").map_err(problem)
    }
}

fn rows(statement: &mut rusqlite::Statement, parameters: &[Value]) -> rusqlite::Result<Vec<Row>> {
    let columns = statement.column_count();
    let read = |row: &rusqlite::Row| {
        let values = (0..columns).map(|column| match row.get_ref_unwrap(column) {
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
            ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
            ValueRef::Null | ValueRef::Real(_) => Value::Null,
        });
        Ok(Row(values.collect::<Vec<_>>().into_iter()))
    };
    statement.query_map(params_from_iter(parameters), read)?.collect()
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
