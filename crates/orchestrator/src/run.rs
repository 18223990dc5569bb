//! The life of a claim: beat, work, and end in exactly one way.
//!
//! The order of the ending is the promise. First the builder stops and its processes are gone,
//! then the log is whole, and only then is the claim freed. Heartbeats go on throughout.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use futures_util::FutureExt;
use shiponce_protocol::{Code, Intent, Problem, Result, Status};
use shiponce_store::{Claim, ClaimError, Served};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{Shared, Work, build, work::refusal};

pub async fn run(shared: Arc<Shared>, claim: Claim) {
    let work = Work::new(shared, claim);
    let lost = CancellationToken::new();
    let beating = async {
        beat_until_lost(&work).await;
        lost.cancel();
        std::future::pending().await
    };
    tokio::select! {
        biased;
        () = carry(&work, &lost) => {}
        () = beating => {}
    }
    if work.made_containers.load(Ordering::Relaxed) {
        work.shared.runtime.settle_soon(work.job().app);
    }
}

async fn beat_until_lost(work: &Work) {
    let interval = work.shared.config.heartbeat;
    let mut pause = interval;
    loop {
        sleep(pause).await;
        // A beat that hangs on a dead connection must leave time for another.
        let patience = work.claim.lease().map_or(Duration::MAX, |lease| lease / 3);
        pause = match timeout(patience, work.beat()).await {
            Ok(Ok(())) => interval,
            Ok(Err(ClaimError::Lost)) => return,
            failure => {
                tracing::warn!(?failure, "a heartbeat failed");
                interval.min(Duration::from_secs(1))
            }
        };
    }
}

async fn carry(work: &Work, lost: &CancellationToken) {
    let log_failed = CancellationToken::new();
    let working = async {
        let outcome = tokio::select! {
            biased;
            () = work.shared.closing.cancelled() => Err(shutting_down()),
            outcome = AssertUnwindSafe(produce(work)).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(Problem::internal("the build panicked")))
            }
            actor = work.claim.canceled() => Err(refusal(ClaimError::Canceled(actor))),
            () = lost.cancelled() => Err(refusal(ClaimError::Lost)),
            () = log_failed.cancelled() => Err(Problem::internal("the log can't be stored")),
        };
        work.tasks.close();
        work.tasks.wait().await;
        work.log.close();
        outcome
    };
    let logging = work.log.store(&work.claim).inspect(|_| log_failed.cancel());
    let ending = match tokio::join!(biased; working, logging) {
        (_, Err(error)) => Err(error),
        (Ok(served), Ok(())) => go_live(work, &served).await,
        (Err(problem), Ok(())) => Err(ClaimError::Store(problem)),
    };
    let ending = match ending {
        Ok(()) => return tracing::info!("succeeded"),
        Err(ClaimError::Lost) => Err(ClaimError::Lost),
        Err(error) => end(work, refusal(error)).await,
    };
    if let Err(error) = ending {
        tracing::warn!(?error, "stopped without recording a result");
    }
}

async fn produce(work: &Work) -> Result<Served> {
    match work.job().intent {
        Intent::Publish { .. } => work.shared.builder.build(work).await,
        Intent::Rollback { .. } | Intent::Promote { .. } => build::bring_back(work).await,
        Intent::Unpublish => {
            work.step("Unpublish");
            if let Some((_, Served::Elsewhere { .. })) = work.job().live {
                work.note(
                    "The other host still has what was released to it, so take it down there too",
                );
            }
            Ok(Served::Nothing)
        }
    }
}

async fn go_live(work: &Work, served: &Served) -> Result<(), ClaimError> {
    retry(work, 10, || work.claim.go_live(served)).await
}

async fn end(work: &Work, problem: Problem) -> Result<(), ClaimError> {
    let (status, code) = match problem.code {
        Code::Canceled => (Status::Canceled, Code::Canceled),
        // A database or storage that went away is no fault of the build, so its press is sent again.
        Code::Interrupted | Code::Unreachable => (Status::Interrupted, Code::Interrupted),
        code => (Status::Failed, code),
    };
    let mask = |text| work.log.secrets.mask(text);
    let problem = Problem::new(code, mask(&problem.message), mask(&problem.hint));
    tracing::info!(?status, %problem, "ended");
    // Giving up would leave the app claimed for as long as this server runs.
    retry(work, u64::MAX, || work.claim.end(status, &problem)).await
}

/// Repeats a write that the database could not take, as when the disk is full.
async fn retry<F>(work: &Work, times: u64, write: impl Fn() -> F) -> Result<(), ClaimError>
where
    F: Future<Output = Result<(), ClaimError>>,
{
    for _ in 0..times {
        match write().await {
            Err(ClaimError::Store(problem)) if !work.shared.closing.is_cancelled() => {
                tracing::warn!(%problem, "can't record the result; trying again");
                sleep(Duration::from_secs(1)).await;
            }
            outcome => return outcome,
        }
    }
    write().await
}

fn shutting_down() -> Problem {
    Problem::new(
        Code::Interrupted,
        "The server shut down during the build",
        "Publish again once it is back",
    )
}
