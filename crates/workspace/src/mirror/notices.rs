//! What the person must be told once.

use shiponce_protocol::Result;

use super::Db;
use crate::view::Notice;

impl Db<'_> {
    pub fn notices(&self) -> Result<Vec<Notice>> {
        let sql = "SELECT id, text FROM notices ORDER BY id";
        self.rows(sql, [], |row| Ok(Notice { id: row.get(0)?, text: row.get(1)? }))
    }

    pub fn add_notice(&self, text: &str) -> Result<()> {
        self.execute("INSERT INTO notices (text) VALUES (?1)", [text]).map(drop)
    }

    pub fn remove_notice(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM notices WHERE id = ?1", [id]).map(drop)
    }
}
