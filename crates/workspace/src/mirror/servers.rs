//! Which servers the user is logged in to, and which can't be reached. No token is kept here.

use rusqlite::params;
use shiponce_protocol::{Millis, Problem, Result};

use super::{Db, json};
use crate::server::Server;

impl Db<'_> {
    /// With the time of each, the newest first.
    pub fn logins(&self) -> Result<Vec<(Server, Millis)>> {
        self.rows(
            "SELECT server, logged_in_at FROM servers WHERE logged_in_at NOT NULL
             ORDER BY logged_in_at DESC",
            [],
            |row| Ok((Server::from_key(row.get(0)?), row.get(1)?)),
        )
    }

    pub fn set_login(&self, server: &Server, at: Option<Millis>) -> Result<()> {
        let sql =
            "INSERT INTO servers VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET logged_in_at = ?2";
        self.execute(sql, params![server.key(), at]).map(drop)
    }

    pub fn trouble(&self, server: &Server) -> Result<Option<Problem>> {
        Ok(self.one("SELECT trouble FROM servers WHERE server = ?1", [server.key()])?.flatten())
    }

    pub fn set_trouble(&self, server: &Server, trouble: Option<&Problem>) -> Result<()> {
        let sql =
            "INSERT INTO servers VALUES (?1, NULL, ?2) ON CONFLICT DO UPDATE SET trouble = ?2";
        self.execute(sql, params![server.key(), trouble.map(json)]).map(drop)
    }
}
