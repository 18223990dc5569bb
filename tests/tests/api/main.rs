//! One server, through its HTTP API.

mod access;
mod followers;
mod fuzz;
mod reproduction;
mod serving;
