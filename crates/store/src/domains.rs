//! Custom domains. Each belongs to one app.

use shiponce_protocol::{AppId, Code, DomainName, Problem, Result, limits};

use crate::{
    Store, apps,
    database::{Mode, Transaction, values},
};

impl Store {
    pub async fn domains(&self, app: AppId) -> Result<Vec<DomainName>> {
        self.transact(Mode::Read, move |tx| apps::report(tx, app).and_then(|_| list(tx, app))).await
    }

    /// Adding one that the app has already does no harm.
    pub async fn add_domain(&self, app: AppId, name: DomainName) -> Result<()> {
        self.transact(Mode::Write, move |tx| {
            apps::lock(tx, app)?;
            let sql = "INSERT INTO domains (name, app_id) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
            tx.execute(sql, &values![name, app])?;
            let held = list(tx, app)?;
            if !held.contains(&name) {
                let message = format!("{name} belongs to another app");
                return Err(Problem::new(Code::InvalidRequest, message, "Remove it there first"));
            }
            if held.len() > limits::DOMAINS {
                let message = format!("An app can have at most {} domains", limits::DOMAINS);
                return Err(Problem::new(Code::TooLarge, message, "Remove those it does not use"));
            }
            tx.changes_routes();
            apps::revise(tx, app)
        })
        .await
    }

    pub async fn remove_domain(&self, app: AppId, name: DomainName) -> Result<()> {
        self.transact(Mode::Write, move |tx| {
            apps::lock(tx, app)?;
            let sql = "DELETE FROM domains WHERE name = ?1 AND app_id = ?2";
            if tx.change(sql, &values![name, app])? == 0 {
                let message = format!("This app has no domain {name}");
                return Err(Problem::new(Code::NotFound, message, "Check the list of its domains"));
            }
            tx.changes_routes();
            apps::revise(tx, app)
        })
        .await
    }
}

fn list(tx: &mut Transaction, app: AppId) -> Result<Vec<DomainName>> {
    tx.column("SELECT name FROM domains WHERE app_id = ?1 ORDER BY name", &values![app])
}
