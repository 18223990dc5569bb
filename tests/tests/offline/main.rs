//! No press is lost, and none runs twice: offline, on bad links and through crashes.

mod crashes;
mod left_behind;
mod links;
mod mirror;
mod queue;

const PUBLISH: &[&str] = &["publish", "--json"];
const SYNC: &[&str] = &["sync", "--json"];
