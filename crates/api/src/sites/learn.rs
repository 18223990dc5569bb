//! What a replica learns ahead of any visit, to serve with should its database be lost.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use shiponce_protocol::{AppId, Result};
use shiponce_store::{Change, Host, Route};
use tokio::sync::broadcast::error::TryRecvError;

use super::{Known, Sites};

/// A replica gathers changes for this long before it learns their routes.
const GATHER: Duration = Duration::from_millis(100);

impl Sites {
    /// Keeps up with every site, for ever.
    pub async fn learn_all(&self) {
        if self.store.has_one_server() {
            return;
        }
        let (mut changes, mut learned) = (self.store.changes(), HashMap::new());
        let (mut stale, mut all_are_stale) = (HashSet::new(), true);
        loop {
            if all_are_stale && let Ok(apps) = self.store.apps(None).await {
                stale.extend(apps.iter().map(|app| app.id));
                all_are_stale = false;
            }
            for app in std::mem::take(&mut stale) {
                if !self.store.is_connected()
                    || self.learn(app, learned.entry(app).or_default()).await.is_err()
                {
                    stale.insert(app);
                }
            }
            let mut next = if stale.is_empty() && !all_are_stale {
                changes.recv().await.map_err(|_| TryRecvError::Lagged(1))
            } else {
                changes.try_recv()
            };
            tokio::time::sleep(GATHER).await;
            while next != Err(TryRecvError::Empty) {
                match next {
                    Ok(Change::App(app)) => drop(stale.insert(app)),
                    _ => all_are_stale = true,
                }
                next = changes.try_recv();
            }
        }
    }

    async fn learn(&self, app: AppId, learned: &mut Vec<(Host, Route)>) -> Result<()> {
        let routes = self.store.routes(app).await?;
        self.store.content(app).keep_spare_index().await?;
        if routes != *learned {
            let mut known = self.known.write();
            known.retain(|_, known| known.app != app);
            for (host, route) in routes.iter().cloned() {
                known.insert(host, Known { app, site: Arc::new(self.site_of(route)), epoch: None });
            }
            *learned = routes;
        }
        tracing::debug!(%app, "learned its routes");
        Ok(())
    }
}
