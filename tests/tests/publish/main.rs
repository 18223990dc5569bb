//! What a press does, from real terminals against a real server.

mod identity;
mod local;
mod order;
mod presses;
