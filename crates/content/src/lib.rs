//! Folder to snapshot and back: what is left out, hash trees and packs.

mod object;
pub mod pack;
mod source;
mod tree;

pub use object::*;
pub use source::*;
pub use tree::*;
