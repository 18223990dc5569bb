//! Starting a new version under the claim, up to the point where it can go live.

use std::{sync::atomic::Ordering, time::Duration};

use shiponce_protocol::Result;
use shiponce_store::Served;
use tokio::time::{Instant, sleep};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    STOP_GRACE,
    health::{self, Expect},
    retire::HELD_DRAIN,
    spec::Spec,
};
use crate::{Work, engine::Engine, work::refusal};

/// A container that is gone before the claim is freed, unless it is kept.
pub struct Temporary {
    pub name: String,
    engine: Option<Engine>,
    tasks: TaskTracker,
}

impl Temporary {
    pub fn new(work: &Work, engine: &Engine, name: String) -> Self {
        work.made_containers.store(true, Ordering::Relaxed);
        Self { name, engine: Some(engine.clone()), tasks: work.tasks.clone() }
    }

    fn keep(mut self) {
        self.engine = None;
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let Some(engine) = self.engine.take() else { return };
        let name = std::mem::take(&mut self.name);
        self.tasks.spawn(async move {
            // An engine that hangs must not keep the app claimed. The container is collected later.
            let removed = tokio::time::timeout(Duration::from_secs(60), engine.remove(&name)).await;
            if !matches!(removed, Ok(Ok(()))) {
                tracing::warn!(name, ?removed, "can't remove a container");
            }
        });
    }
}

/// Returns once the new version is healthy. The old one is retired after the switch.
pub async fn launch(work: &Work, served: &Served) -> Result<()> {
    let (runtime, job) = (&work.shared.runtime, work.job());
    let (engine, owner) = runtime.engine().await?;
    let spec = Spec::new(job.app, job.deployment, work.target(), served);
    work.step("Start");
    let container = Temporary::new(work, engine, owner.container(job.deployment));
    spec.create(runtime, &job.variables).await?;
    if spec.has_named_volumes() {
        work.note(format!("Kept between versions: {}", spec.volumes.join(", ")));
        take_volumes(work).await?;
    } else if !spec.volumes.is_empty() {
        work.note(format!("Empty in a preview: {}", spec.volumes.join(", ")));
    }

    let link = runtime.store.app(job.app).await?.url.parse::<hyper::Uri>().unwrap_or_default();
    let host = link.authority().map_or("localhost", |authority| authority.as_str());
    let path = spec.health.as_deref().unwrap_or("/");
    work.note(format!("Waiting for an answer to {path} on port {}", spec.port));
    let output = engine.output(&container.name).await?;
    engine.start(&container.name).await.map_err(health::unstartable)?;
    let decided = CancellationToken::new();
    let checking = async {
        let health = health::wait(engine, &container.name, &spec, Expect::Health { host }).await;
        if health.is_ok() {
            decided.cancel();
        } else {
            // Its last words may still be on their way.
            let decided = decided.clone();
            tokio::spawn(async move {
                sleep(Duration::from_secs(3)).await;
                decided.cancel();
            });
        }
        health
    };
    tokio::join!(checking, work.log.copy(output, decided.cancelled())).0?;
    work.step("Publish");
    container.keep();
    Ok(())
}

/// Stops whatever has the app's volumes open.
///
/// The new container exists before the fenced write here. So if the claim is lost later, whoever
/// brings the old version back finds it and removes it, and a holder that wakes has nothing to start.
async fn take_volumes(work: &Work) -> Result<()> {
    let (runtime, job) = (&work.shared.runtime, work.job());
    let (engine, owner) = runtime.engine().await?;
    let old = job.live.as_ref().and_then(|(deployment, served)| match served {
        Served::Container { volumes, .. } if !volumes.is_empty() => Some(*deployment),
        _ => None,
    });
    runtime.free_volumes(job.app).await?;
    let Some(old) = old else { return work.beat().await.map_err(refusal) };
    work.note(
        "Two versions never share a volume, so the old one stops first. Requests wait meanwhile",
    );
    work.claim.hold_requests().await.map_err(refusal)?;
    runtime.drain(job.app, old, HELD_DRAIN).await;
    let name = owner.container(old);
    if engine.state(&name).await?.paused {
        work.note("Waiting for the old version, which is paused while a backup reads its volumes");
        while engine.state(&name).await?.paused {
            sleep(Duration::from_millis(250)).await;
        }
    }
    work.beat().await.map_err(refusal)?;
    let (engine, asked_at) = (engine.clone(), Instant::now());
    // A cancel waits for this, or the stop could hit the old version after it is brought back.
    let stopping = work.tasks.spawn(async move { engine.stop(&name, STOP_GRACE).await });
    stopping.await.map_err(shiponce_protocol::Problem::internal)??;
    if asked_at.elapsed() >= STOP_GRACE {
        work.note("The old version ignored SIGTERM, and was killed. An app that ends on it keeps requests waiting less");
    }
    Ok(())
}
