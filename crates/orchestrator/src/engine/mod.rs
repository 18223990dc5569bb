//! Docker or Podman, through the Engine API.

pub mod archive;
mod containers;
#[cfg(test)]
mod docker_tests;
mod images;
pub mod names;
mod networks;
mod volumes;

use std::{
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use bollard::{Docker, errors::Error, models::SystemInfo};
use shiponce_protocol::{Code, Problem, Result};

pub use self::containers::{Owned, State};
use crate::platform;

/// For an engine to begin its answer, which for a large upload is after all of it.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
const FIRST_ANSWER: Duration = Duration::from_secs(20);
/// The span of time, in microseconds, of which a CPU quota is a share.
const CPU_PERIOD: i64 = 100_000;

#[derive(Clone)]
pub struct Engine {
    pub api: Docker,
    /// In the form of `DOCKER_HOST`.
    pub host: String,
    /// Where containers' ports are published, and reached.
    pub address: IpAddr,
    pub is_podman: bool,
}

/// How a build's container gets the scratch copy, so that what it writes belongs to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Mounted, and the build runs as the server's user.
    AsUs,
    /// Mounted, and root in the container is the server's user outside it.
    AsRoot,
    /// The engine is on another machine, or none of its containers' users is ours.
    Copied,
}

impl Engine {
    /// The engine that `DOCKER_HOST` or Docker's context names, or else one in a usual place.
    pub async fn find() -> Result<Self> {
        let host = bollard::context::resolve_host(&platform::usual_engine());
        Self::connect(host.map_err(|error| absent("Docker's current context", error))?).await
    }

    pub async fn connect(host: String) -> Result<Self> {
        let connecting = async {
            let api = Docker::connect_with_host(&host)?.with_timeout(FIRST_ANSWER);
            let api = api.negotiate_version().await?;
            let parts = api.version().await?.components.unwrap_or_default();
            let is_podman = parts.iter().any(|part| part.name.starts_with("Podman"));
            let named = match network_address(&host) {
                Some(address) => tokio::net::lookup_host(address).await?.min().map(|it| it.ip()),
                None => None,
            };
            let address = named.unwrap_or(Ipv4Addr::LOCALHOST.into());
            Ok(Self { api: api.with_timeout(PATIENCE), host: host.clone(), address, is_podman })
        };
        connecting.await.map_err(|error| absent(&host, error))
    }

    pub async fn sharing(&self) -> Result<Sharing> {
        if network_address(&self.host).is_some() {
            return Ok(Sharing::Copied);
        }
        let info = self.api.info().await.map_err(failed("describe itself"))?;
        Ok(sharing_of(&info))
    }
}

fn sharing_of(info: &SystemInfo) -> Sharing {
    let has = |name| info.security_options.iter().flatten().any(|option| option.contains(name));
    if has("name=userns") {
        Sharing::Copied
    } else if has("name=rootless") || info.operating_system.as_deref() == Some("Docker Desktop") {
        Sharing::AsRoot
    } else {
        Sharing::AsUs
    }
}

/// A period and a quota. Docker refuses `NanoCpus` above its cores, and wherever it can't enforce it.
pub fn cpu_limit(cores: f64) -> (i64, i64) {
    (CPU_PERIOD, (cores * CPU_PERIOD as f64) as i64)
}

fn network_address(host: &str) -> Option<&str> {
    Some(host.strip_prefix("tcp://").or(host.strip_prefix("http://"))?.trim_end_matches('/'))
}

fn absent(place: &str, error: Error) -> Problem {
    Problem::new(
        Code::MissingTool,
        format!("This needs Docker or Podman, and no engine answers at {place}: {}", cause(&error)),
        "Install Docker (https://docs.docker.com/get-docker/) or Podman (https://podman.io, then \
         `systemctl --user enable --now podman.socket`) and start it, or set DOCKER_HOST for the \
         server. A server that you trust can build sites without one, with `--builds host`",
    )
}

/// What the engine itself said, or what lies at the bottom of a broken connection.
pub fn cause(error: &Error) -> String {
    match error {
        Error::DockerResponseServerError { message, .. } => message.trim().to_owned(),
        Error::DockerStreamError { error } => error.trim().to_owned(),
        _ => {
            let chain =
                std::iter::successors(Some(error as &dyn std::error::Error), |it| it.source());
            chain.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}

/// `action` completes "The container engine can't …".
pub fn failed(action: impl std::fmt::Display) -> impl FnOnce(Error) -> Problem {
    move |error| match cause(&error) {
        cause if cause.to_lowercase().contains("no space left on device") => {
            Problem::disk_full(action)
        }
        cause => Problem::new(
            Code::Io,
            format!("The container engine can't {action}: {cause}"),
            "Check that Docker or Podman is running and well, then try again",
        ),
    }
}

/// Turns "no such thing" into `None`.
pub fn found<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(Error::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        answer => answer.map(Some),
    }
}

/// An engine fails a call that meets a container half way between two states.
async fn again<T, E, F: Future<Output = Result<T, E>>>(call: impl Fn() -> F) -> Result<T, E> {
    for pause in [50, 200, 500, 1500] {
        if let Ok(answer) = call().await {
            return Ok(answer);
        }
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }
    call().await
}
