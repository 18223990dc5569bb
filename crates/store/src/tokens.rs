//! Tokens. Only the hash of a secret is stored.

use shiponce_protocol::{Code, Hash, Problem, Result, Token, TokenRequest};

use crate::{
    Change, Store, apps,
    database::{Json, Mode, Row, values},
};

impl Store {
    pub async fn create_token(&self, request: TokenRequest, hash: Hash) -> Result<Token> {
        self.transact(Mode::Write, move |tx| {
            let TokenRequest { name, scope, apps } = request;
            for app in apps.iter().flatten() {
                apps::report(tx, *app)?;
            }
            let created = tx.first(
                "INSERT INTO tokens (name, hash, scope, apps, created_at)
                 VALUES (?1, ?2, ?3, ?4, now_ms()) ON CONFLICT DO NOTHING
                 RETURNING name, scope, apps, created_at",
                &values![name, hash, scope, apps.map(Json)],
            )?;
            read(created.ok_or_else(|| {
                let message = format!("There is already a token named {name:?}");
                Problem::new(
                    Code::InvalidRequest,
                    message,
                    "Choose another name, or revoke that one",
                )
            })?)
        })
        .await
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.transact(Mode::Read, |tx| {
            let sql = "SELECT name, scope, apps, created_at FROM tokens ORDER BY name";
            tx.query(sql, &[])?.into_iter().map(read).collect()
        })
        .await
    }

    pub async fn find_token(&self, hash: Hash) -> Result<Option<Token>> {
        self.transact(Mode::Glance, move |tx| {
            let sql = "SELECT name, scope, apps, created_at FROM tokens WHERE hash = ?1";
            tx.first(sql, &values![hash])?.map(read).transpose()
        })
        .await
    }

    pub async fn revoke_token(&self, name: String) -> Result<()> {
        self.transact(Mode::Write, move |tx| {
            if tx.change("DELETE FROM tokens WHERE name = ?1", &values![name])? == 0 {
                let message = format!("There is no token named {name:?}");
                return Err(Problem::new(Code::NotFound, message, "Check the list of tokens"));
            }
            tx.announce(Change::Tokens);
            Ok(())
        })
        .await
    }
}

fn read(mut row: Row) -> Result<Token> {
    Ok(Token {
        name: row.next()?,
        scope: row.next()?,
        apps: row.next_json()?,
        created_at: row.next()?,
    })
}
