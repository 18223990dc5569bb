//! The whole product: real binaries, real windows
pub mod counting;
pub mod podman;
pub mod postgres;
pub mod raw;
pub mod s3;
