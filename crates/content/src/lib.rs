//! Folder to snapshot and back: recipes, what is left out, hash trees and packs.
//!
//! [`plan`] says what a folder is, [`capture`] turns it into a snapshot, and [`restore`] turns a
//! snapshot back into a folder. Whatever is not `async` blocks.

mod capture;
mod diff;
mod dockerfile;
mod env;
mod left_out;
mod object;
pub mod pack;
mod plan;
mod platform;
mod restore;
mod rules;
mod secrets;
mod source;
mod text;
mod tree;

pub use capture::{CacheUpdate, Capture, HashCache, capture, capture_output};
pub use diff::*;
pub use dockerfile::{Dockerfile, Reach};
pub use env::parse_env;
pub use left_out::*;
pub use object::*;
pub use plan::{Fixed, Overrides, Plan, is_public_variable, plan};
pub use platform::create_private_folder;
pub use restore::*;
pub use rules::is_unwatched;
pub use secrets::looks_private;
pub use source::*;
pub use tree::*;

/// A folder that holds a file of this name is one of our own data folders, and is never published.
pub const DATA_MARKER: &str = ".shiponce-data";
