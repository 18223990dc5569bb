//! One server, through its HTTP API.

mod reproduction;
