//! The words that a workspace and a server share: wire types, error codes, slugs and recipes.
//!
//! Nothing here does I/O. Every time is in milliseconds since the Unix epoch.

mod app;
mod deployment;
mod domain;
mod ids;
pub mod limits;
mod log;
mod press;
mod problem;
mod recipe;
mod slug;
mod token;

pub use app::*;
pub use deployment::*;
pub use domain::*;
pub use ids::*;
pub use log::*;
pub use press::*;
pub use problem::*;
pub use recipe::*;
pub use slug::*;
pub use token::*;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;

/// The release that this code belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
