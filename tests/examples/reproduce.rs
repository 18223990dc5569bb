//! Sends three publishes at once, 200 times, with the claim and the old way, and prints the counts.
//!
//! Usage: `cargo run -p shiponce-tests --example reproduce [POSTGRES_URL]`

use std::process::ExitCode;

use shiponce_tests::counting::{Counted, Round, Way};

const ROUNDS: usize = 200;
const PRESSES: usize = 3;

#[tokio::main]
async fn main() -> ExitCode {
    let database = std::env::args().nth(1);
    let (name, replicas) = if database.is_some() { ("PostgreSQL", PRESSES) } else { ("SQLite", 1) };
    let servers = Counted::start(database, replicas).await;
    println!("{ROUNDS} rounds of {PRESSES} simultaneous publishes, on {name}\n");
    println!("{:<26}  deploys  publish_in_progress  rounds with one deploy", "");
    let mut holds = true;
    for (way, label) in [(Way::Claim, "claim"), (Way::Old, "old way")] {
        let mut pairs = Vec::new();
        for _ in 0..ROUNDS {
            pairs.push(servers.rounds(way, PRESSES).await);
        }
        for (index, kind) in ["first publish", "republish"].into_iter().enumerate() {
            let rounds = || pairs.iter().map(|pair| &pair[index]);
            let builds: usize = rounds().map(|round| round.builds).sum();
            let following: usize = rounds().map(|round| round.following).sum();
            let good = rounds().filter(|round| **round == Round::promised(PRESSES)).count();
            println!(
                "{:<26}  {builds:>7}  {following:>19}  {good:>15} of {ROUNDS}",
                format!("{label}, {kind}")
            );
            holds &= way == Way::Old || good == ROUNDS;
        }
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
