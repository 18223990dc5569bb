//! The work that a server does by itself. Every replica does all of it, and none needs the others.

use std::time::{Duration, Instant};

use shiponce_protocol::Result;

use crate::Context;

/// Old deployments go at least this soon after their place is taken.
const PRUNE_EVERY: Duration = Duration::from_secs(10);

pub async fn run(context: &Context, heartbeat: Duration, collect_every: Duration) {
    let Context { store, orchestrator, .. } = context;
    tokio::join!(
        repeat("look for silent claims", heartbeat, || store.sweep()),
        repeat("remove old deployments", PRUNE_EVERY.min(collect_every), || store
            .prune_deployments()),
        repeat("remove old records", collect_every, || store.prune_records()),
        repeat("collect content", collect_every, || store.collect_content()),
        repeat("collect images and caches", collect_every, || orchestrator.collect()),
    );
}

async fn repeat<T, F: Future<Output = Result<T>>>(
    job: &str,
    every: Duration,
    work: impl Fn() -> F,
) {
    // The first round comes early, or a laptop's server that never runs for long would have none.
    let mut pause = every.min(Duration::from_secs(300));
    loop {
        tokio::time::sleep(pause).await;
        let began = Instant::now();
        match work().await {
            Ok(_) => tracing::debug!(job, ms = began.elapsed().as_secs_f64() * 1e3, "done"),
            Err(problem) => tracing::warn!(%problem, "can't {job}"),
        }
        pause = every;
    }
}
