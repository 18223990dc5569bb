//! The whole product: real binaries, real windows
