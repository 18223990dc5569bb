//! The claim mirror, the outbox and following.

pub mod press;
pub mod view;
