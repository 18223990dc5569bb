//! Dockerfile apps and isolated builds, on a real Podman.

mod images;
mod isolation;
mod life;
mod rig;
mod switching;
mod visitors;
mod volumes;
