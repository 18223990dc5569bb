//! Container apps: starting them, leading requests to them, and keeping them running.
//!
//! The database says which containers should run, and the engine which do. No replica is in charge.
//! Each one that serves a container has an [`Instance`] for it, which follows both, and whatever it
//! does to the engine is safe for another replica to do at the same time.

mod health;
mod instance;
mod launch;
mod output;
mod retire;
mod spec;

use std::{
    collections::{HashMap, HashSet},
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result, Target};
use shiponce_store::{Change, ServedContainer, Store};
use tokio::sync::{OnceCell, broadcast};
use tokio_util::{
    sync::CancellationToken,
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};

use self::instance::Instance;
pub use self::launch::{Temporary, launch};
use crate::{
    Builds, Config,
    engine::{Engine, names::Owner},
};

/// How long a container has to end after SIGTERM.
const STOP_GRACE: Duration = Duration::from_secs(10);
/// The longest that a request waits for its app to be up.
const LONGEST_HOLD: Duration = Duration::from_secs(180);

/// Where a container app listens. It is not stopped while this is held, up to a limit of time.
pub struct Upstream {
    pub address: SocketAddr,
    _lease: TaskTrackerToken,
}

/// A live app has ended by itself, or can't be started again.
#[derive(Clone, Debug)]
pub struct Death {
    pub app: AppId,
    pub deployment: DeploymentId,
    /// The same on every replica that hears of this death.
    pub key: String,
    pub problem: Problem,
}

pub struct Runtime {
    store: Store,
    replica: String,
    /// Processes and threads for each app, on a server that isolates its users.
    processes: Option<u32>,
    engine: OnceCell<(Engine, Owner)>,
    instances: Mutex<HashMap<DeploymentId, Arc<Instance>>>,
    /// The containers that this replica is draining.
    retiring: Mutex<HashSet<String>>,
    pub deaths: broadcast::Sender<Death>,
    closed: CancellationToken,
    tasks: TaskTracker,
}

impl Runtime {
    /// Brings back, in the background, the apps that should be running.
    pub async fn open(store: Store, config: &Config, replica: String) -> Result<Arc<Self>> {
        let runtime = Arc::new(Self {
            store,
            replica,
            processes: (config.builds == Builds::Container).then_some(config.build_processes),
            engine: OnceCell::new(),
            instances: Mutex::default(),
            retiring: Mutex::default(),
            deaths: broadcast::channel(256).0,
            closed: CancellationToken::new(),
            tasks: TaskTracker::new(),
        });
        if runtime.store.engine_owner().await?.is_some() {
            runtime.store.leave_all_containers(runtime.replica.clone()).await?;
            runtime.spawn(runtime.clone().settle_all());
        }
        Ok(runtime)
    }

    /// Connects at first need: a server that never runs a container never looks for an engine.
    pub async fn engine(&self) -> Result<(&Engine, &Owner)> {
        let connect = async || {
            Ok::<_, Problem>((
                Engine::find().await?,
                Owner(self.store.become_engine_owner().await?),
            ))
        };
        self.engine.get_or_try_init(connect).await.map(|(engine, owner)| (engine, owner))
    }

    /// `None` on a server that does not isolate its users.
    pub async fn network(&self, app: AppId, deployment: DeploymentId) -> Result<Option<String>> {
        if self.processes.is_none() {
            return Ok(None);
        }
        let (engine, owner) = self.engine().await?;
        engine.network(owner, app, deployment).await.map(Some)
    }

    fn spawn(&self, task: impl Future<Output = Result<()>> + Send + 'static) {
        let task = self.closed.clone().run_until_cancelled_owned(task);
        self.tasks.spawn(async {
            if let Some(Err(problem)) = task.await {
                tracing::warn!(%problem, "can't look after the containers");
            }
        });
    }

    /// Waits while the app starts or is being replaced. A request that set out for the live
    /// deployment goes to the one that is live by then.
    pub async fn upstream(
        self: &Arc<Self>,
        app: AppId,
        mut deployment: DeploymentId,
    ) -> Result<Upstream> {
        let finding = async {
            loop {
                let known = self.instances.lock().get(&deployment).cloned();
                if let Some(instance) = known
                    && let Some(upstream) = instance.lease().await?
                {
                    return Ok(upstream);
                }
                let served = self.adopt(app).await?;
                if !served.iter().any(|container| container.deployment == deployment) {
                    let was_live = self.store.deployment(deployment).await?.target == Target::Live;
                    let next = served.iter().find(|next| was_live && next.target == Target::Live);
                    deployment = next.ok_or_else(not_running)?.deployment;
                }
            }
        };
        tokio::select! {
            biased;
            found = finding => found,
            () = self.closed.cancelled() => Err(not_running()),
            () = tokio::time::sleep(LONGEST_HOLD) => Err(not_running()),
        }
    }

    /// Sees to it that each container which the app serves has an instance here.
    async fn adopt(self: &Arc<Self>, app: AppId) -> Result<Vec<ServedContainer>> {
        let served = self.store.containers(app).await?.served;
        for container in &served {
            self.instances
                .lock()
                .entry(container.deployment)
                .or_insert_with(|| Instance::spawn(self, app, container));
        }
        Ok(served)
    }

    /// Apps keep running for the other replicas and for the next start, unless `stop_apps`.
    pub async fn close(&self, stop_apps: bool) -> Result<()> {
        self.closed.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        let Some((engine, owner)) = self.engine.get() else { return Ok(()) };
        self.store.leave_all_containers(self.replica.clone()).await?;
        if stop_apps {
            let containers = engine.owned(owner, None).await?;
            let stops = containers.iter().map(|container| engine.stop(&container.id, STOP_GRACE));
            futures_util::future::try_join_all(stops).await?;
        }
        Ok(())
    }
}

fn not_running() -> Problem {
    Problem::new(Code::Unreachable, "The app is not running", "Try again shortly")
}

/// Resolves when the app may have changed.
async fn changed(changes: &mut broadcast::Receiver<Change>, app: AppId) {
    while changes.recv().await.is_ok_and(|change| change != Change::App(app)) {}
}
