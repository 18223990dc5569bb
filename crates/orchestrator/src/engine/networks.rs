//! The networks that keep apps, and their builds, from reaching one another.
//!
//! Docker has addresses for about thirty networks, but can part the containers of one, so a server
//! has one there. Podman can part only whole networks, so each deployment has its own.

use std::collections::HashMap;

use bollard::{
    models::{Network, NetworkCreateRequest},
    query_parameters::ListNetworksOptions,
};
use shiponce_protocol::{AppId, DeploymentId, Result};

use super::{
    Engine, again, failed,
    names::{self, Owner},
};

impl Engine {
    /// Makes the deployment's network if there is none. Returns what a container calls it.
    pub async fn network(
        &self,
        owner: &Owner,
        app: AppId,
        deployment: DeploymentId,
    ) -> Result<String> {
        let (name, labels) = if self.is_podman {
            let labels = owner.labels(app, (names::DEPLOYMENT, deployment.to_string()));
            (owner.container(deployment), labels)
        } else {
            (format!("shiponce-{}", owner.0), [(names::OWNER.into(), owner.0.clone())].into())
        };
        if let Some(network) = self.network_named(owner, &name).await? {
            return Ok(network);
        }
        let apart = [("com.docker.network.bridge.enable_icc".into(), "false".into())];
        let request = NetworkCreateRequest {
            name: name.clone(),
            driver: Some("bridge".into()),
            options: (!self.is_podman).then(|| HashMap::from(apart)),
            labels: Some(labels),
            ..Default::default()
        };
        let made = self.api.create_network(request).await.map_err(failed("create a network"));
        self.network_named(owner, &name).await?.map_or_else(|| made.map(|made| made.id), Ok)
    }

    /// Before version 25, Docker lets two callers make two of one name. Both then use the first.
    async fn network_named(&self, owner: &Owner, name: &str) -> Result<Option<String>> {
        let all = self.networks(owner, None).await?.into_iter();
        let named = all.filter(|network| network.name.as_deref() == Some(name));
        let first = named.min_by(|one, other| one.created.cmp(&other.created));
        Ok(first.and_then(|it| if self.is_podman { it.name } else { it.id }))
    }

    /// The names of the networks that belong to one deployment each.
    pub async fn networks_of_deployments(
        &self,
        owner: &Owner,
        app: Option<AppId>,
    ) -> Result<Vec<(String, AppId, DeploymentId)>> {
        let read = |network: Network| {
            let labels = network.labels?;
            let deployment = labels.get(names::DEPLOYMENT)?.parse().ok()?;
            Some((network.name?, labels.get(names::APP)?.parse().ok()?, deployment))
        };
        Ok(self.networks(owner, app).await?.into_iter().filter_map(read).collect())
    }

    async fn networks(&self, owner: &Owner, app: Option<AppId>) -> Result<Vec<Network>> {
        let options = ListNetworksOptions { filters: owner.filter(app) };
        let listed = again(async || self.api.list_networks(Some(options.clone())).await).await;
        let mut networks = listed.map_err(failed("list networks"))?;
        networks
            .retain(|it| it.labels.as_ref().and_then(|it| it.get(names::OWNER)) == Some(&owner.0));
        Ok(networks)
    }
}
