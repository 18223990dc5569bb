//! Benchmarks. Each runs the release build and its peers in turn, and prints medians and ratios.
//!
//! The arguments name the sections to run. With none, all run.

mod builds;
mod claims;
mod clean_up;
mod followers;
mod footprint;
mod measure;
mod publishing;
mod serving;
mod sites;
mod wide;
mod window_costs;
mod window_delays;

use futures_util::{FutureExt, future::LocalBoxFuture};

type Section = (&'static str, fn() -> LocalBoxFuture<'static, ()>);

const SECTIONS: &[Section] = &[
    ("publish", || publishing::of_size(10_000).boxed_local()),
    ("publish-large", || publishing::of_size(100_000).boxed_local()),
    ("serve", || serving::run().boxed_local()),
    ("logs", || followers::long_log().boxed_local()),
    ("followers", || followers::many().boxed_local()),
    ("claims", || claims::run().boxed_local()),
    ("clean-up", || clean_up::run().boxed_local()),
    ("footprint", || footprint::run().boxed_local()),
    ("shapes", || publishing::shapes().boxed_local()),
    ("builds", || builds::cached_rebuild().boxed_local()),
    ("proxy", || serving::proxy().boxed_local()),
    ("wide", || wide::run().boxed_local()),
    ("window", || window_costs::run().boxed_local()),
    ("window-delays", || window_delays::five_windows().boxed_local()),
    ("window-log", || window_delays::long_log().boxed_local()),
];

#[tokio::main]
async fn main() {
    let asked: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = asked.iter().find(|name| SECTIONS.iter().all(|(known, _)| known != name))
    {
        let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
        eprintln!("error: There is no section {unknown:?}\nhint: Choose from {}", names.join(", "));
        std::process::exit(2);
    }
    for (name, run) in
        SECTIONS.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
    {
        println!("\n== {name}");
        run().await;
    }
}
