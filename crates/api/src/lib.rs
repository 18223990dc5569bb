//! Routes and tokens. This crate puts the server together.

mod auth;
mod backup;
mod config;
mod dns;
mod hosts;
mod housekeeping;
mod listener;
mod metrics;
mod notices;
mod reply;
mod routes;
mod sites;
mod stream;
mod tails;

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
pub use shiponce_orchestrator::{Builder, Builds, run_watchdog};
use shiponce_orchestrator::{Death, Orchestrator};
use shiponce_protocol::{Code, Problem, Result};
use shiponce_store::Store;
use tokio::{net::TcpListener, sync::broadcast};
use tokio_util::sync::CancellationToken;

use crate::{auth::Tokens, metrics::Metrics, notices::Channel, sites::Sites, tails::Tails};
pub use crate::{
    backup::{back_up, restore},
    config::{Config, Limits, Mail},
};

/// What every route can reach.
#[derive(Clone)]
struct Context {
    store: Store,
    orchestrator: Orchestrator,
    sites: Arc<Sites>,
    tails: Arc<Tails>,
    tokens: Arc<Tokens>,
    metrics: Arc<Metrics>,
    local: bool,
    /// Cancelled when the server is asked to stop. It takes no claim from then on.
    stopping: CancellationToken,
    /// Cancelled when its builds have ended too. Streams end then.
    stopped: CancellationToken,
}

impl Context {
    fn refuse_if_stopping(&self) -> Result<()> {
        let stopping =
            || Problem::new(Code::Unreachable, "The server is stopping", "Try again in a moment");
        (!self.stopping.is_cancelled()).then_some(()).ok_or_else(stopping)
    }
}

pub struct Server {
    listener: TcpListener,
    context: Context,
    channels: Vec<Channel>,
    deaths: broadcast::Receiver<Death>,
    heartbeat: Duration,
    collect_every: Duration,
    grace: Duration,
}

impl Server {
    pub async fn open(config: Config, listener: TcpListener) -> Result<Self> {
        shiponce_store::install_tls();
        let address = listener.local_addr().map_err(Problem::internal)?;
        let (channels, metrics) = (Channel::all_of(&config)?, Arc::new(Metrics::new()));
        let counter = metrics.clone();
        let store = Store::open(shiponce_store::Config {
            links: config.links(address.port()),
            notice_channels: channels.iter().map(Channel::name).collect(),
            on_event: Arc::new(move |event| counter.count(event)),
            ..config.storing()
        })
        .await?;
        let building = config.building();
        let orchestrator = match config.builder {
            Some(builder) => Orchestrator::with_builder(store.clone(), building, builder).await?,
            None => Orchestrator::new(store.clone(), building).await?,
        };
        let deaths = orchestrator.deaths();
        let context = Context {
            sites: Arc::new(Sites::new(store.clone(), orchestrator.clone())),
            tails: Arc::default(),
            tokens: Arc::new(Tokens::new(&config.admin_token)),
            local: config.local,
            stopping: CancellationToken::new(),
            stopped: CancellationToken::new(),
            store,
            orchestrator,
            metrics,
        };
        let Config { heartbeat, collect_every, grace, .. } = config;
        Ok(Self { listener, context, channels, deaths, heartbeat, collect_every, grace })
    }

    /// Serves until `stop` resolves, then lets builds finish for the grace period.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { listener, context, channels, deaths, heartbeat, collect_every, grace } = self;
        let wind_down = async {
            context.stopping.run_until_cancelled(stop).await;
            context.stopping.cancel();
            tracing::info!("stopping");
            context.orchestrator.shutdown(grace).await;
            context.stopped.cancel();
        };
        let own = context.clone();
        let chores = tokio::spawn(context.stopped.clone().run_until_cancelled_owned(async move {
            tokio::join!(
                housekeeping::run(&own, heartbeat, collect_every),
                own.sites.learn_all(),
                notices::note_deaths(&own.store, deaths),
                join_all(channels.iter().map(|channel| channel.deliver(&own.store))),
            );
        }));
        let api = routes::router(context.clone());
        let serving = listener::serve(listener, context.sites.clone(), api, &context.stopped);
        let _ = tokio::join!(serving, wind_down, chores);
    }
}
