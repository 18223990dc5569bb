//! The container that runs a deployment.

use std::collections::BTreeMap;

use bollard::models::{
    ContainerCreateBody, HostConfig, HostConfigLogConfig, PortBinding, VolumeCreateRequest,
};
use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result, Target};
use shiponce_store::Served;

use super::Runtime;
use crate::engine::{failed, names};

pub struct Spec {
    pub app: AppId,
    pub deployment: DeploymentId,
    pub target: Target,
    pub image: String,
    pub port: u16,
    pub health: Option<String>,
    pub volumes: Vec<String>,
}

impl Spec {
    pub fn new(app: AppId, deployment: DeploymentId, target: Target, served: &Served) -> Self {
        let Served::Container { image, port, health, volumes } = served.clone() else {
            unreachable!("only a container has a spec")
        };
        Self { app, deployment, target, image, port, health, volumes }
    }

    /// A preview's volumes are empty, and its own.
    pub fn has_named_volumes(&self) -> bool {
        self.target == Target::Live && !self.volumes.is_empty()
    }

    pub async fn create(
        &self,
        runtime: &Runtime,
        variables: &BTreeMap<String, String>,
    ) -> Result<()> {
        let (engine, owner) = runtime.engine().await?;
        if engine.image(&self.image).await?.is_none() {
            return Err(Problem::new(
                Code::StartFailed,
                "The app's image is no longer on the container engine",
                "Build it again with `shiponce publish --force`",
            ));
        }
        let mut binds = Vec::new();
        for path in self.volumes.iter().filter(|_| self.has_named_volumes()) {
            let volume = VolumeCreateRequest {
                name: Some(owner.volume(self.app, path)),
                labels: Some(owner.labels(self.app, (names::PATH, path.clone()))),
                ..Default::default()
            };
            let volume =
                engine.api.create_volume(volume).await.map_err(failed("create a volume"))?;
            binds.push(format!("{}:{path}", volume.name));
        }
        let mut variables = variables.clone();
        variables.remove("PORT");
        let mut labels = owner.labels(self.app, (names::DEPLOYMENT, self.deployment.to_string()));
        labels.insert(names::HAS_VOLUMES.into(), self.has_named_volumes().to_string());
        labels.insert(names::VARIABLES.into(), Vec::from_iter(variables.keys().cloned()).join(","));
        variables.insert("PORT".into(), self.port.to_string());

        let port = format!("{}/tcp", self.port);
        let any_port = PortBinding {
            host_ip: Some(engine.address.to_string()),
            host_port: Some(String::new()),
        };
        let log_limits =
            [("max-size", "10m"), ("max-file", "2")].map(|(a, b)| (a.into(), b.into()));
        let body = ContainerCreateBody {
            image: Some(self.image.clone()),
            env: Some(variables.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            labels: Some(labels),
            exposed_ports: Some(vec![port.clone()]),
            volumes: (!self.has_named_volumes()).then(|| self.volumes.clone()),
            host_config: Some(HostConfig {
                binds: Some(binds),
                port_bindings: Some([(port, Some(vec![any_port]))].into()),
                network_mode: runtime.network(self.app, self.deployment).await?,
                pids_limit: runtime.processes.map(i64::from),
                log_config: Some(HostConfigLogConfig {
                    typ: Some("json-file".into()),
                    config: Some(log_limits.into()),
                }),
                ..Default::default()
            }),
            ..Default::default()
        };
        engine.create(&owner.container(self.deployment), body).await
    }
}
