//! Each project's hash cache. It names only content that the project's server has held.

use rusqlite::params;
use shiponce_content::{CacheUpdate, HashCache};
use shiponce_protocol::{ProjectId, Result};

use super::Db;

impl Db<'_> {
    pub fn hash_cache(&self, project: ProjectId) -> Result<HashCache> {
        let sql = "SELECT key, row FROM hashes WHERE project = ?1";
        let rows = self.rows(sql, [project.to_string()], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(HashCache { rows: rows.into_iter().collect() })
    }

    pub fn update_hash_cache(&self, project: ProjectId, update: &CacheUpdate) -> Result<()> {
        let project = project.to_string();
        for key in &update.remove {
            self.execute(
                "DELETE FROM hashes WHERE project = ?1 AND key = ?2",
                params![project, key],
            )?;
        }
        for (key, row) in &update.put {
            self.execute("REPLACE INTO hashes VALUES (?1, ?2, ?3)", params![project, key, row])?;
        }
        Ok(())
    }

    pub fn clear_hash_cache(&self, project: ProjectId) -> Result<()> {
        self.execute("DELETE FROM hashes WHERE project = ?1", [project.to_string()]).map(drop)
    }
}
