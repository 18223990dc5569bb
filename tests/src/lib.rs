//! The whole product: real binaries, real windows
pub mod podman;
