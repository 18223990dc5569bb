//! Several workspaces press at random while links break and processes die, all on loopback.
//!
//! `SHIPONCE_SEED` repeats a run's choices, though not its timing. `SHIPONCE_FAULTS` sets its length.

mod checks;
mod storm;

use shiponce_tests::{Server, postgres::Postgres, s3::S3};

use crate::storm::Storm;

const TIMES: [&str; 6] = ["--heartbeat", "250ms", "--dead-after", "2s", "--keep", "100000"];

async fn weather(servers: Vec<Server>) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (seed, faults) = (setting("SHIPONCE_SEED", 1), setting("SHIPONCE_FAULTS", 60));
    println!("SHIPONCE_SEED={seed} SHIPONCE_FAULTS={faults}");
    let mut storm = Storm::new(seed, servers).await;
    while storm.faults() < faults {
        storm.step().await;
    }
    storm.calm().await;
    checks::check(&storm).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn promises_hold_on_one_sqlite_server() {
    weather(vec![Server::started(&TIMES).await]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn promises_hold_on_replicas_over_postgres_and_s3() {
    let (database, s3) = (Postgres::shared().new_database(), S3::start());
    let mut replicas = Vec::new();
    for _ in 0..2 {
        let mut replica = Server::stopped(
            &[&TIMES[..], &["--database", &database, "--storage", S3::STORAGE]].concat(),
        );
        replica.environment.extend(s3.variables().map(|(name, value)| (name.into(), value.into())));
        replica.start().await;
        replicas.push(replica);
    }
    weather(replicas).await;
}
