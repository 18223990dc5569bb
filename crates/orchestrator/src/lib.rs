//! Builds, releases and heartbeats
