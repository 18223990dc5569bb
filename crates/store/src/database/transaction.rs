//! A transaction, with all that is to be told once it has committed.

use shiponce_protocol::{Problem, Result};

use super::{Mode, News, Row, Session, Value};
use crate::{Change, Event, Inner, Store};

pub(crate) struct Transaction<'a> {
    pub store: &'a Inner,
    pub session: Box<dyn Session + 'a>,
    news: News,
    events: Vec<Event>,
}

impl Store {
    /// Runs `work` in one transaction, which an error rolls back. Once begun it runs to its end,
    /// announcements included, even if the caller has gone.
    pub(crate) async fn transact<T: Send + 'static, E: From<Problem> + Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&mut Transaction) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let store = self.0.clone();
        let running = self.0.database.run(mode, move |session| {
            let (news, events) = Default::default();
            let mut tx = Transaction { store: &store, session, news, events };
            let value = work(&mut tx)?;
            tx.session.commit(&tx.news)?;
            // A replica that is listening hears of its own commits as of any other's.
            let driver = &store.database.driver;
            if driver.has_one_server() || !driver.is_connected() {
                tx.news.changes.into_iter().for_each(|change| store.changes.announce(change));
            }
            tx.events.into_iter().for_each(&*store.config.on_event);
            Ok(value)
        });
        running.await
    }
}

impl Transaction<'_> {
    pub fn execute(&mut self, sql: &'static str, parameters: &[Value]) -> Result<()> {
        self.session.execute(sql, parameters)
    }

    /// Returns how many rows were changed.
    pub fn change(&mut self, sql: &'static str, parameters: &[Value]) -> Result<u64> {
        self.session.change(sql, parameters)
    }

    pub fn query(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Vec<Row>> {
        self.session.query(sql, parameters)
    }

    pub fn first(&mut self, sql: &'static str, parameters: &[Value]) -> Result<Option<Row>> {
        Ok(self.query(sql, parameters)?.into_iter().next())
    }

    /// The first column of every row.
    pub fn column<T: super::value::FromValue>(
        &mut self,
        sql: &'static str,
        parameters: &[Value],
    ) -> Result<Vec<T>> {
        self.query(sql, parameters)?.into_iter().map(|mut row| row.next()).collect()
    }

    pub fn query_each(
        &mut self,
        sql: &'static str,
        sets: &[Vec<Value>],
    ) -> Result<Vec<Option<Row>>> {
        self.session.query_each(sql, sets)
    }

    /// Tells listeners on every replica, after the commit.
    pub fn announce(&mut self, change: Change) {
        if !self.news.changes.contains(&change) {
            self.news.changes.push(change);
        }
    }

    pub fn count(&mut self, event: Event) {
        self.events.push(event);
    }

    /// Says that this transaction changes what some host name leads to.
    pub fn changes_routes(&mut self) {
        self.news.routes = true;
    }
}
