//! The life of a container. Each call is safe to repeat, and to race with another replica's.

use std::{collections::HashMap, io, net::SocketAddr, time::Duration};

use bollard::{
    errors::Error,
    models::{ContainerCreateBody, ContainerSummary},
    query_parameters::{
        AttachContainerOptions, CreateContainerOptions, ListContainersOptions,
        RemoveContainerOptions, StopContainerOptions,
    },
};
use futures_util::{StreamExt, TryStreamExt};
use shiponce_protocol::{AppId, DeploymentId, Result};
use tokio::{
    io::AsyncRead,
    time::{Instant, sleep},
};
use tokio_util::io::StreamReader;

use super::{
    Engine, again, failed, found,
    names::{self, Owner},
};

const PORT_PATIENCE: Duration = Duration::from_secs(10);

/// A container with our mark.
pub struct Owned {
    pub id: String,
    pub app: AppId,
    pub deployment: DeploymentId,
    pub has_volumes: bool,
}

/// The default is a container that does not exist.
#[derive(Default)]
pub struct State {
    pub exists: bool,
    pub running: bool,
    pub paused: bool,
    pub status: i32,
    pub out_of_memory: bool,
    /// Differs for each run of the container.
    pub started_at: String,
    ports: HashMap<String, u16>,
    /// What it was given of the app's variables.
    pub variables: HashMap<String, String>,
}

impl Engine {
    pub async fn create(&self, name: &str, body: ContainerCreateBody) -> Result<()> {
        let options = CreateContainerOptions { name: Some(name.into()), ..Default::default() };
        let Err(error) = self.api.create_container(Some(options), body).await else {
            return Ok(());
        };
        // Docker takes a name some time before it shows the container that has it.
        let is_taken = matches!(error, Error::DockerResponseServerError { status_code: 409, .. });
        let exists =
            || async { self.state(name).await.ok().filter(|state| state.exists).ok_or(()) };
        let found = if is_taken { again(exists).await } else { exists().await };
        found.map(drop).map_err(|()| failed("create a container")(error))
    }

    pub async fn start(&self, name: &str) -> Result<(), Error> {
        match self.api.start_container(name, None).await {
            Err(error) if !self.state(name).await.is_ok_and(|state| state.running) => Err(error),
            _ => Ok(()),
        }
    }

    /// All that it prints from now on. Ask before it starts, to miss nothing.
    pub async fn output(&self, name: &str) -> Result<impl AsyncRead + Unpin + use<>> {
        let options = AttachContainerOptions {
            stream: true,
            stdout: true,
            stderr: true,
            ..Default::default()
        };
        let attached = self.api.attach_container(name, Some(options)).await;
        let frames = attached.map_err(failed("show a container's output"))?.output;
        Ok(StreamReader::new(frames.map_ok(|frame| frame.into_bytes()).map_err(io::Error::other)))
    }

    pub async fn state(&self, name: &str) -> Result<State> {
        let answer = again(async || found(self.api.inspect_container(name, None).await)).await;
        let Some(container) = answer.map_err(failed("describe a container"))? else {
            return Ok(State::default());
        };
        let (state, config) =
            (container.state.unwrap_or_default(), container.config.unwrap_or_default());
        let ports =
            container.network_settings.and_then(|network| network.ports).unwrap_or_default();
        let ports = ports.into_iter().filter_map(|(inner, outer)| {
            Some((inner, outer?.first()?.host_port.as_ref()?.parse().ok()?))
        });
        let names = config.labels.unwrap_or_default().remove(names::VARIABLES).unwrap_or_default();
        let variables = config.env.iter().flatten().filter_map(|pair| pair.split_once('='));
        let variables = variables.filter(|(name, _)| names.split(',').any(|given| given == *name));
        Ok(State {
            exists: true,
            // Podman, unlike Docker, does not call a paused container running.
            running: state.running == Some(true) || state.paused == Some(true),
            paused: state.paused == Some(true),
            status: state.exit_code.unwrap_or_default() as i32,
            out_of_memory: state.oom_killed == Some(true),
            started_at: state.started_at.unwrap_or_default(),
            ports: ports.collect(),
            variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
        })
    }

    /// Where a port is published, if the container runs. Docker Desktop tells a moment after the start.
    pub async fn listening(&self, name: &str, port: u16) -> Result<(Option<SocketAddr>, State)> {
        let give_up_at = Instant::now() + PORT_PATIENCE;
        loop {
            let state = self.state(name).await?;
            let outer = state.ports.get(&format!("{port}/tcp")).filter(|_| state.running);
            if outer.is_some() || !state.running || Instant::now() >= give_up_at {
                return Ok((outer.map(|&outer| SocketAddr::new(self.address, outer)), state));
            }
            sleep(Duration::from_millis(50)).await;
        }
    }

    /// Resolves once the run that was `seen` is over, even if the next has begun: Docker publishes
    /// each run on another port. An engine that restarts is waited for.
    pub async fn ended(&self, name: &str, seen: &State) -> State {
        let is_over = |state: &State| !state.running || state.started_at != seen.started_at;
        let mut pause = Duration::ZERO;
        loop {
            if let Some(state) = self.state(name).await.ok().filter(is_over) {
                return state;
            }
            sleep(pause).await;
            self.api.wait_container(name, None).next().await;
            pause = Duration::from_secs(1);
        }
    }

    /// Asks it to end, and after `grace` kills it.
    pub async fn stop(&self, name: &str, grace: Duration) -> Result<()> {
        let options = StopContainerOptions { t: Some(grace.as_secs() as i32), signal: None };
        let stop = async || match self.api.stop_container(name, Some(options.clone())).await {
            Err(error) if !self.state(name).await.is_ok_and(|state| !state.running) => Err(error),
            _ => Ok(()),
        };
        again(stop).await.map_err(failed("stop a container"))
    }

    /// Kills it if it runs. Its unnamed volumes go with it.
    pub async fn remove(&self, name: &str) -> Result<()> {
        // Podman's forced removal would first wait ten seconds for the container to end by itself.
        let _ = self.api.kill_container(name, None).await;
        let options = RemoveContainerOptions { v: true, force: true, link: false };
        let remove = async || found(self.api.remove_container(name, Some(options.clone())).await);
        again(remove).await.map(drop).map_err(failed("remove a container"))
    }

    pub async fn owned(&self, owner: &Owner, app: Option<AppId>) -> Result<Vec<Owned>> {
        let options =
            ListContainersOptions { all: true, filters: owner.filter(app), ..Default::default() };
        let listed = again(async || self.api.list_containers(Some(options.clone())).await).await;
        let read = |container: ContainerSummary| {
            let labels =
                container.labels.filter(|labels| labels.get(names::OWNER) == Some(&owner.0))?;
            Some(Owned {
                id: container.id?,
                app: labels.get(names::APP)?.parse().ok()?,
                deployment: labels.get(names::DEPLOYMENT)?.parse().ok()?,
                has_volumes: labels.get(names::HAS_VOLUMES).is_some_and(|value| value == "true"),
            })
        };
        Ok(listed.map_err(failed("list containers"))?.into_iter().filter_map(read).collect())
    }
}
