//! What Prometheus reads. Each replica counts what it did itself.

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};
use shiponce_store::Event;

pub struct Metrics {
    registry: Registry,
    won: Counter,
    joined: Counter,
    taken_over: Counter,
    builds: Family<[(&'static str, String); 1], Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("shiponce");
        let [won, joined, taken_over] = [
            ("claims_won", "Presses that started a deployment"),
            ("claims_joined", "Presses that met a running deployment"),
            ("claims_taken_over", "Claims that were taken from a silent holder"),
        ]
        .map(|(name, help)| {
            let counter = Counter::default();
            registry.register(name, help, counter.clone());
            counter
        });
        let histogram: fn() -> _ = || Histogram::new(exponential_buckets(0.0625, 2.0, 17));
        let builds = Family::new_with_constructor(histogram);
        let help = "Time from the claim to the end of a deployment";
        registry.register_with_unit("build_duration", help, Unit::Seconds, builds.clone());
        Self { registry, won, joined, taken_over, builds }
    }

    pub fn count(&self, event: Event) {
        let counter = match event {
            Event::ClaimWon => &self.won,
            Event::ClaimJoined => &self.joined,
            Event::ClaimTakenOver => &self.taken_over,
            Event::Ended { status, took } => {
                let labels = [("status", format!("{status:?}").to_lowercase())];
                return self.builds.get_or_create(&labels).observe(took.as_secs_f64());
            }
        };
        counter.inc();
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
