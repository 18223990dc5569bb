//! Opening the mirror: migrating it, refusing a newer one, and setting a damaged one aside.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Once,
    time::Duration,
};

use parking_lot::Mutex;
use rusqlite::{Connection, config::DbConfig};
use rusqlite_migration::{M, Migrations};
use shiponce_protocol::{Problem, Result, WorkspaceId};

use super::{Mirror, explain};
use crate::{
    home::{FileLock, Home, cannot},
    now,
};

/// The format's version is the length of this list. A released step never changes.
const MIGRATIONS: &[M] = &[M::up(include_str!("schema_1.sql"))];
const FILE: &str = "mirror.sqlite";

impl Mirror {
    pub fn open(home: &Home) -> Result<Self> {
        // SQLite does not wait for its lock when it changes the journal mode, so processes take turns.
        let _turn = FileLock::wait_for(&home.join("mirror/open.lock"))?;
        let (file, marker) = (home.join("mirror").join(FILE), home.join("mirror/damaged"));
        if !marker.exists() {
            let opened = Self::connect(&file, &marker);
            if !marker.exists() {
                return opened;
            }
        }
        let aside = set_aside(home, &marker)?;
        let mirror = Self::connect(&file, &marker)?;
        let notice = format!(
            "The workspace's records were damaged, and have been set aside in {}. What is live has \
             not changed. Add each project again, link it to its app, and publish what was queued.",
            aside.display()
        );
        mirror.write_durably(|db| db.add_notice(&notice))?;
        Ok(mirror)
    }

    fn connect(file: &Path, marker: &PathBuf) -> Result<Self> {
        let explain = |error| explain(error, marker);
        let mut writer = connection(file).map_err(explain)?;
        let version = writer.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
        let version = version.map_err(explain)? as usize;
        if version > MIGRATIONS.len() {
            return Err(Problem::newer_data(file.display()));
        }
        if version < MIGRATIONS.len() {
            writer.pragma_update(None, "journal_mode", "WAL").map_err(explain)?;
            Migrations::from_slice(MIGRATIONS).to_latest(&mut writer).map_err(
                |error| match error {
                    rusqlite_migration::Error::RusqliteError { err, .. } => explain(err),
                    other => Problem::internal(other),
                },
            )?;
        }
        // A command reads the whole write-ahead log as it starts, so the log is kept short. Without
        // `fullfsync`, macOS leaves a synced commit in the drive's cache.
        for (name, value) in
            [("wal_autocheckpoint", 256), ("journal_size_limit", 4 << 20), ("fullfsync", 1)]
        {
            writer.pragma_update(None, name, value).map_err(explain)?;
        }
        let mut mirror = Self {
            id: WorkspaceId::random(),
            reader: Mutex::new(connection(file).map_err(explain)?),
            writer: Mutex::new(writer),
            damage_marker: marker.clone(),
            commits: Default::default(),
            polling: Once::new(),
        };
        // Reading what matters most finds damage now, at a cost that does not grow with the logs.
        let known = mirror.read(|db| {
            db.projects()?;
            db.open_presses()?;
            db.one("SELECT json_quote(id) FROM workspace", [])
        })?;
        match known {
            Some(id) => mirror.id = id,
            None => {
                let (sql, id) = ("INSERT INTO workspace VALUES (?1, 0)", mirror.id.to_string());
                mirror.write_durably(|db| db.execute(sql, [id]))?;
            }
        }
        Ok(mirror)
    }
}

fn connection(file: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(file)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_prepared_statement_cache_capacity(64);
    // Or each short command would pay for a checkpoint as it ends.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

fn set_aside(home: &Home, marker: &Path) -> Result<PathBuf> {
    let aside = home.join(format!("mirror/damaged-{}", now()));
    let set_aside = || {
        fs::create_dir(&aside)?;
        for name in ["-wal", "-shm", ""].map(|ending| format!("{FILE}{ending}")) {
            let file = home.join("mirror").join(&name);
            if file.exists() {
                fs::rename(file, aside.join(name))?;
            }
        }
        for entry in fs::read_dir(home.join("outbox"))? {
            let entry = entry?;
            fs::rename(entry.path(), aside.join(entry.file_name()))?;
        }
        fs::rename(marker, aside.join("cause.txt"))
    };
    set_aside().map_err(|error| cannot("move the damaged records to", &aside, &error))?;
    Ok(aside)
}
