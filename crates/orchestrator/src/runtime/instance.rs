//! One served container, as one replica sees it.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result, Target};
use shiponce_store::{AppContainers, ServedContainer};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use super::{
    Death, Runtime, Upstream, changed,
    health::{self, Expect},
    spec::Spec,
};

/// A request whose route was read just before a switch still finds the old version for this long.
const LINGER: Duration = Duration::from_secs(1);
/// An app that has run for this long is no longer in a loop of crashes.
const STABLE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// What a request meets.
enum Door {
    Waiting,
    Open(SocketAddr),
    Down(Problem),
    Gone,
}

/// What the database says of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Served,
    Held,
    /// For good: a rollback is a new deployment.
    Gone,
}

pub struct Instance {
    spec: Spec,
    door: watch::Sender<Door>,
    leases: TaskTracker,
}

impl Instance {
    pub fn spawn(runtime: &Arc<Runtime>, app: AppId, container: &ServedContainer) -> Arc<Self> {
        let ServedContainer { deployment, target, ref served, .. } = *container;
        let spec = Spec::new(app, deployment, target, served);
        let instance = Arc::new(Self {
            spec,
            door: watch::Sender::new(Door::Waiting),
            leases: TaskTracker::new(),
        });
        instance.leases.close();
        let keeper = Keeper { runtime: runtime.clone(), instance: instance.clone() };
        runtime.spawn(
            keeper.keep().instrument(tracing::info_span!(parent: None, "app", %app, %deployment)),
        );
        instance
    }

    /// `None` once it is no longer served.
    pub async fn lease(&self) -> Result<Option<Upstream>> {
        let mut door = self.door.subscribe();
        let door = door.wait_for(|door| !matches!(door, Door::Waiting)).await;
        // The door can't close while it is borrowed, so whoever closes it then sees every lease.
        match &*door.map_err(Problem::internal)? {
            &Door::Open(address) => Ok(Some(Upstream { address, _lease: self.leases.token() })),
            Door::Down(problem) => Err(problem.clone()),
            Door::Waiting | Door::Gone => Ok(None),
        }
    }
}

#[derive(Clone)]
struct Keeper {
    runtime: Arc<Runtime>,
    instance: Arc<Instance>,
}

impl Keeper {
    async fn keep(self) -> Result<()> {
        let (Runtime { store, replica, .. }, Instance { spec, door, leases }) =
            (&*self.runtime, &*self.instance);
        let leave =
            || persist(|| store.leave_container(spec.app, spec.deployment, Some(replica.clone())));
        let mut standing = Standing::Served;
        while standing != Standing::Gone {
            standing = if standing == Standing::Served {
                persist(|| store.use_container(spec.deployment, replica.clone())).await;
                tokio::select! {
                    next = self.until_not(Standing::Served) => next,
                    never = self.supervise() => match never {},
                }
            } else {
                door.send_replace(Door::Waiting);
                tokio::select! {
                    next = self.until_not(Standing::Held) => next,
                    () = leases.wait() => {
                        leave().await;
                        self.until_not(Standing::Held).await
                    }
                }
            };
        }
        if matches!(*door.borrow(), Door::Open(_)) {
            sleep(LINGER).await;
        }
        door.send_replace(Door::Gone);
        self.runtime.instances.lock().remove(&spec.deployment);
        self.runtime.settle_soon(spec.app);
        leases.wait().await;
        leave().await;
        Ok(())
    }

    async fn read(&self) -> (Standing, Option<DeploymentId>) {
        let Spec { app, deployment, .. } = self.instance.spec;
        let AppContainers { served, claim } = persist(|| self.runtime.store.containers(app)).await;
        let standing = match served.iter().find(|container| container.deployment == deployment) {
            Some(container) if container.held => Standing::Held,
            Some(_) => Standing::Served,
            None => Standing::Gone,
        };
        (standing, claim)
    }

    async fn until_not(&self, present: Standing) -> Standing {
        let (app, mut changes) = (self.instance.spec.app, self.runtime.store.changes());
        let mut last_claim = None;
        loop {
            let (standing, claim) = self.read().await;
            // A holder that died has left its container behind.
            if std::mem::replace(&mut last_claim, claim).is_some_and(|last| Some(last) != claim) {
                self.runtime.settle_soon(app);
            }
            if standing != present {
                return standing;
            }
            changed(&mut changes, app).await;
        }
    }

    /// Keeps the container running, and the door true.
    async fn supervise(&self) -> Infallible {
        let Instance { spec, door, .. } = &*self.instance;
        let mut failures = 0;
        loop {
            let began = Instant::now();
            let (run, problem) = match self.run().await {
                Ok(Some(death)) => death,
                Ok(None) => {
                    sleep(Duration::from_millis(100)).await;
                    continue;
                }
                Err(problem) => (String::new(), problem),
            };
            if !run.is_empty() && began.elapsed() >= STABLE {
                failures = 0;
            }
            tracing::warn!(%problem, failures, "the app is down");
            if failures == 0 && spec.target == Target::Live {
                let (app, deployment) = (spec.app, spec.deployment);
                let key = format!("{deployment} {run}");
                let _ = self.runtime.deaths.send(Death {
                    app,
                    deployment,
                    key,
                    problem: problem.clone(),
                });
            }
            if failures > 0 {
                door.send_replace(Door::Down(problem));
                sleep((Duration::from_millis(250) * (1 << failures.min(8))).min(LONGEST_PAUSE))
                    .await;
                door.send_replace(Door::Waiting);
            }
            failures += 1;
        }
    }

    /// One run of the container: when it began, and how it ended. `None` if we are why it is down.
    async fn run(&self) -> Result<Option<(String, Problem)>> {
        let Instance { spec, door, leases } = &*self.instance;
        let (engine, owner) = self.runtime.engine().await?;
        let name = owner.container(spec.deployment);
        // Whoever wants it stopped waits for our leases, and so for a start that is under way.
        let (keeper, lease) = (self.clone(), leases.token());
        let starting = tokio::spawn(async move { (keeper.start().await, lease).0 });
        if !starting.await.map_err(Problem::internal)?? {
            return Ok(None);
        }
        let run = async {
            // It was healthy once. If it now answers with errors, visitors should see its own.
            let (address, running) = health::wait(engine, &name, spec, Expect::Anything).await?;
            door.send_replace(Door::Open(address));
            let ended = engine.ended(&name, &running).await;
            door.send_replace(Door::Waiting);
            let hint =
                "It is started again by itself. `shiponce logs --app-logs` shows what it printed";
            let message = format!("The app {}", health::describe_end(&ended));
            Ok((running.started_at, Problem::new(Code::StartFailed, message, hint)))
        };
        let outcome: Result<_> = run.await;
        if self.read().await.0 == Standing::Served { outcome.map(Some) } else { Ok(None) }
    }

    /// Returns whether it may run.
    async fn start(&self) -> Result<bool> {
        let (runtime, spec) = (&self.runtime, &self.instance.spec);
        let (engine, owner) = runtime.engine().await?;
        let name = owner.container(spec.deployment);
        let state = engine.state(&name).await?;
        if !state.running && spec.has_named_volumes() {
            runtime.free_volumes(spec.app).await?;
        }
        if self.read().await.0 != Standing::Served {
            return Ok(false);
        }
        if !state.exists {
            spec.create(runtime, &runtime.store.variables_for(spec.app, spec.target).await?)
                .await?;
        }
        if !state.running {
            engine.start(&name).await.map_err(health::unstartable)?;
        }
        Ok(true)
    }
}

/// While the database is away, a replica goes on with what it last knew.
async fn persist<T, F: Future<Output = Result<T>>>(ask: impl Fn() -> F) -> T {
    loop {
        match ask().await {
            Ok(answer) => return answer,
            Err(problem) => tracing::warn!(%problem, "can't reach the database; trying again"),
        }
        sleep(Duration::from_secs(1)).await;
    }
}
