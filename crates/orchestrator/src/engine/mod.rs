//! Docker or Podman, through the Engine API.

pub mod archive;
mod carrier;
mod containers;
mod images;
pub mod names;

use std::{
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use bollard::{Docker, errors::Error};
use shiponce_protocol::{Code, Problem, Result};

pub use self::{
    carrier::Carrier,
    containers::{Owned, State},
};
use crate::platform;

/// For an engine to begin its answer, which for a large upload is after all of it.
const PATIENCE: Duration = Duration::from_secs(30 * 60);
const FIRST_ANSWER: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Engine {
    pub api: Docker,
    /// In the form of `DOCKER_HOST`.
    pub host: String,
    /// Where containers' ports are published, and reached.
    pub address: IpAddr,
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
            let api = api.negotiate_version().await?.with_timeout(PATIENCE);
            let named = match network_address(&host) {
                Some(address) => tokio::net::lookup_host(address).await?.min().map(|it| it.ip()),
                None => None,
            };
            Ok::<_, Error>((api, named.unwrap_or(Ipv4Addr::LOCALHOST.into())))
        };
        let (api, address) = connecting.await.map_err(|error| absent(&host, error))?;
        Ok(Self { api, host, address })
    }

    /// Whether its containers can mount this machine's folders.
    pub fn shares_our_files(&self) -> bool {
        network_address(&self.host).is_none()
    }

    /// Whether root in a container is an ordinary user outside it.
    pub async fn is_rootless(&self) -> Result<bool> {
        let info = self.api.info().await.map_err(failed("describe itself"))?;
        Ok(info.security_options.iter().flatten().any(|option| option.contains("rootless")))
    }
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
