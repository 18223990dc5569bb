//! The desktop workspace in real windows. Each `audit` runs axe-core in both themes.

mod agents;
mod habits;
mod history;
mod log;
mod offline;
mod presses;
mod projects;
mod settings;

use shiponce_tests::{get, until};

const FILES: &str = "[aria-label=Files]";
const PROJECTS: &str = "nav [role=listbox]";

async fn serves(link: &str, page: &str) {
    let is_served = async || (get(link).await.bytes == page).then_some(());
    until(&format!("{link} to serve {page:?}"), is_served).await;
}
