//! Real folders, through the crate's public face.
#![cfg(unix)]

mod cache;
mod env;
mod folders;
mod format;
mod left_out;
mod project;
mod recipes;
mod settings;
