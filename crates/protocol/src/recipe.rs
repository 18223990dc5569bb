//! How a snapshot becomes something that can be served. It is part of the snapshot.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What was detected, with `shiponce.toml` and the project's settings laid over it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Recipe {
    /// What the project is, for people: "Vite", "Plain HTML".
    pub name: String,
    pub build: Option<Build>,
    /// The folder to serve, with `/` between its parts; empty for the root.
    ///
    /// `None` with a build means the first of [`USUAL_OUTPUTS`] that the build wrote to.
    pub output: Option<String>,
    /// Whether a page that does not exist is answered with `index.html`.
    pub spa: bool,
    pub container: Option<Container>,
    pub release: Option<Release>,
    /// Values from production `.env` files that the framework makes public by design.
    pub public_variables: BTreeMap<String, String>,
}

/// Where build tools leave their output, most likely first.
pub const USUAL_OUTPUTS: &[&str] = &["dist", "build", "out", "_site", "site", "public"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Build {
    pub install: Option<Install>,
    /// A shell command.
    pub command: String,
    /// Programs that must be on the `PATH`.
    pub tools: Vec<Tool>,
    /// The image to build in, where builds run in containers.
    pub image: Option<String>,
}

/// A step that fetches dependencies, and is skipped while its inputs stay the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Install {
    /// A shell command.
    pub command: String,
    /// The files whose content decides what is installed.
    pub inputs: Vec<String>,
    /// The folder that the command fills, which is kept between builds.
    pub folder: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Tool {
    pub program: String,
    /// How to get it.
    pub remedy: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Container {
    pub dockerfile: String,
    /// `None` means the port that the image exposes, or else 8080.
    pub port: Option<u16>,
    /// A path that must answer with success. With `None`, any answer below 500 on `/` will do.
    pub health: Option<String>,
    pub volumes: Vec<String>,
}

/// Publishing to another host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Release {
    /// A shell command.
    pub command: String,
    pub url: Option<String>,
}
