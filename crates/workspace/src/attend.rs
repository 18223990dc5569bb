//! What a process that stays open does by itself: it sends what is queued, takes over what was
//! left, and keeps the mirror in step with each server.

use std::{
    collections::{HashMap, HashSet},
    sync::atomic::Ordering,
    time::Duration,
};

use futures_util::{FutureExt, StreamExt};
use shiponce_protocol::{App, Code, Millis, PressId, Result};
use tokio::time::{interval, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Workspace,
    logins::logged_in_at,
    now,
    press::{Hold, Stage},
    remote::{Answer, Failure, is_due, next_try},
    server::Server,
};

/// Timers stand still while a laptop sleeps, so a queue is looked at this often.
const QUEUE_TICK: Duration = Duration::from_millis(250);
const REST: Duration = Duration::from_millis(50);
const CONFIRM_EVERY: Duration = Duration::from_secs(60);

/// A stream starts anew when the login or the set of apps changes.
type Watched = (Server, Option<Millis>, Vec<shiponce_protocol::AppId>);

impl Workspace {
    /// Goes on in the background until [`Self::leave`].
    pub fn attend(&self) {
        self.is_attending.store(true, Ordering::Relaxed);
        let workspace = self.clone();
        self.spawn(async move {
            let (mut changes, mut streams) = (workspace.changes(), HashMap::new());
            let _ = workspace.sweep_outbox();
            let _ = workspace.resume(|press| press.state.stage.retry_at().is_some());
            loop {
                changes.mark_unchanged();
                let is_waiting = workspace.attend_once(&mut streams).unwrap_or_else(|problem| {
                    tracing::warn!(%problem, "the outbox can't be read");
                    true
                });
                sleep(REST).await;
                tokio::select! {
                    _ = changes.changed() => {}
                    () = sleep(QUEUE_TICK), if is_waiting => {}
                }
            }
        });
    }

    /// Says whether any press waits for a time.
    fn attend_once(&self, streams: &mut HashMap<Watched, AbortOnDropHandle<()>>) -> Result<bool> {
        let (presses, watched) = self.mirror.read(|db| {
            let mut apps = HashMap::<Server, Vec<_>>::new();
            for project in db.projects()? {
                if project.server.is_some() || !db.open_presses_of(project.id)?.is_empty() {
                    apps.entry(self.server_of(db, &project)?).or_default().push(project.app);
                }
            }
            let watched = apps.into_iter().map(|(server, mut apps)| {
                apps.sort_unstable();
                logged_in_at(db, &server).map(|login| (server, login, apps))
            });
            Ok((db.open_presses()?, watched.collect::<Result<HashSet<Watched>>>()?))
        })?;
        streams.retain(|key, _| watched.contains(key));
        for key in watched {
            streams.entry(key).or_insert_with_key(|(server, ..)| {
                let listening = self.clone().listen(server.clone());
                let listening = self.leaving.clone().run_until_cancelled_owned(listening).map(drop);
                AbortOnDropHandle::new(self.runtime.spawn(listening))
            });
        }
        presses
            .iter()
            .filter(|press| press.needs_carrying())
            .for_each(|press| self.carry(press.id));
        let is_waiting = presses.iter().any(|press| press.state.stage.retry_at().is_some());
        if is_waiting {
            self.resume(|press| {
                matches!(press.state.stage, Stage::Queued { retry_at, .. } if is_due(retry_at, press.moved_at))
            })?;
        }
        Ok(is_waiting)
    }

    async fn listen(self, server: Server) {
        // Opening the workspace brings local links back.
        let (mut is_first, mut tries) = (true, 0);
        loop {
            let heard = self.hear_events(&server, std::mem::take(&mut is_first)).await;
            tries = if heard.is_ok() { 0 } else { tries + 1 };
            let asked = match heard {
                Err(Failure::Offline { retry_after, .. }) => retry_after,
                Err(_) => Some(CONFIRM_EVERY),
                Ok(()) => None,
            };
            sleep(Duration::from_millis((next_try(tries.min(3), asked) - now()).max(0) as u64))
                .await;
        }
    }

    async fn hear_events(&self, server: &Server, is_first: bool) -> Answer<()> {
        if !is_first && server.url().is_none() && self.stays_stopped()? {
            return Ok(());
        }
        let was_away = self.mirror.read(|db| db.trouble(server))?.is_some();
        let (remote, asked_at) = (self.reach(server).await?, now());
        let mut batches = remote.events(remote.get("events")).await?;
        if was_away {
            self.resume(|press| {
                press.server == *server
                    && matches!(&press.state.stage, Stage::Queued { reason, .. } if reason.code == Code::Unreachable)
            })?;
        }
        let mut confirming = interval(CONFIRM_EVERY);
        confirming.reset();
        loop {
            let batch = tokio::select! {
                batch = batches.next() => batch,
                _ = confirming.tick() => {
                    self.mirror.write(|db| db.confirm_apps(server))?;
                    continue;
                }
            };
            let Some(batch) = batch else { return Ok(()) };
            let reports =
                batch.iter().filter_map(|event| serde_json::from_str(event.data.as_ref()?).ok());
            let mut apps: Vec<App> = reports.collect();
            self.mirror.write(|db| {
                apps.retain(|app| {
                    db.projects_of(app.id).is_ok_and(|projects| !projects.is_empty())
                });
                apps.iter().try_for_each(|app| db.save_app(server, app, asked_at).map(drop))
            })?;
            for app in apps {
                if let Some(running) = &app.running {
                    self.spawn(self.follow(server, running.id).map(drop));
                }
                if self.mirror.read(|db| db.lacks_history(server, app.id))? {
                    self.fetch_history(&remote, app.id).await?;
                }
            }
        }
    }

    /// Sends every press that can go without the person's choice. Returns all that have not ended.
    pub fn send_queued(&self) -> Result<Vec<PressId>> {
        let open = self.mirror.read(|db| db.open_presses())?;
        self.resume(|press| {
            !matches!(press.state.stage, Stage::Held { hold: Hold::LiveChanged { .. } })
        })?;
        Ok(open.iter().filter(|press| press.state.is_wanted()).map(|press| press.id).collect())
    }
}
