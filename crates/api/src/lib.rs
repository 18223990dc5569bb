//! Routes and tokens. This crate puts the server together.

mod auth;
mod config;
mod listener;
mod reply;
mod routes;
mod sites;
mod stream;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use shiponce_orchestrator::Orchestrator;
pub use shiponce_orchestrator::{Builder, Builds, run_watchdog};
use shiponce_protocol::{Problem, Result};
use shiponce_store::{Links, Store};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use crate::config::Config;
use crate::{auth::Tokens, sites::Sites};

/// What every route can reach.
#[derive(Clone)]
struct Context {
    store: Store,
    orchestrator: Orchestrator,
    tokens: Arc<Tokens>,
    local: bool,
    /// Cancelled when the server is asked to stop. It takes no claim from then on.
    stopping: CancellationToken,
    /// Cancelled when its builds have ended too. Streams end then.
    stopped: CancellationToken,
}

pub struct Server {
    listener: TcpListener,
    context: Context,
    sites: Sites,
    sweep_every: Duration,
    grace: Duration,
}

impl Server {
    pub async fn open(config: Config, listener: TcpListener) -> Result<Self> {
        let address = listener.local_addr().map_err(Problem::internal)?;
        let store = Store::open(shiponce_store::Config {
            dead_after: config.dead_after,
            links: links(&config.domain, address),
            ..shiponce_store::Config::new(&config.data)
        })
        .await?;
        let building = config.building();
        let orchestrator = match config.builder {
            Some(builder) => Orchestrator::with_builder(store.clone(), building, builder).await?,
            None => Orchestrator::new(store.clone(), building).await?,
        };
        let context = Context {
            store,
            orchestrator,
            tokens: Arc::new(Tokens::new(&config.admin_token)),
            local: config.local,
            stopping: CancellationToken::new(),
            stopped: CancellationToken::new(),
        };
        let sites = Sites::new(&config.domain, &context);
        Ok(Self { listener, context, sites, sweep_every: config.heartbeat, grace: config.grace })
    }

    /// Serves until `stop` resolves, then lets builds finish for the grace period.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { listener, context, sites, sweep_every, grace } = self;
        let wind_down = async {
            context.stopping.run_until_cancelled(stop).await;
            context.stopping.cancel();
            tracing::info!("stopping");
            context.orchestrator.shutdown(grace).await;
            context.stopped.cancel();
        };
        let sweep = context.stopped.run_until_cancelled(sweep(&context.store, sweep_every));
        let api = routes::router(context.clone());
        tokio::join!(listener::serve(listener, sites, api, &context.stopped), wind_down, sweep);
    }
}

async fn sweep(store: &Store, every: Duration) {
    loop {
        tokio::time::sleep(every).await;
        if let Err(error) = store.sweep().await {
            tracing::warn!(%error, "can't look for silent claims");
        }
    }
}

fn links(domain: &str, address: SocketAddr) -> Links {
    let port = if address.port() == 80 { String::new() } else { format!(":{}", address.port()) };
    Links { before: "http://".into(), after: format!(".{domain}{port}/") }
}
