//! Removing the containers, networks and images that nothing needs. Volumes are never removed.

use std::{collections::HashSet, sync::Arc, time::Duration};

use bollard::query_parameters::{ListImagesOptions, RemoveImageOptions};
use shiponce_protocol::{AppId, DeploymentId, Result};
use shiponce_store::{AppContainers, Served};
use tokio::time::{sleep, timeout};

use super::{Runtime, STOP_GRACE, changed};
use crate::engine::{Owned, failed};

/// How long a replaced version may go on answering the requests that it has.
const DRAIN: Duration = Duration::from_secs(300);
/// The same, when new requests are waiting for it to end.
pub const HELD_DRAIN: Duration = Duration::from_secs(15);

impl Runtime {
    /// Brings the app's containers in line with the database, in the background.
    pub fn settle_soon(self: &Arc<Self>, app: AppId) {
        let runtime = self.clone();
        self.spawn(async move { runtime.settle(app).await });
    }

    async fn settle(self: &Arc<Self>, app: AppId) -> Result<()> {
        self.adopt(app).await?;
        for container in self.unneeded(app).await? {
            if self.retiring.lock().insert(container.id.clone()) {
                let runtime = self.clone();
                self.spawn(async move {
                    let retired = runtime.retire(&container, DRAIN).await;
                    runtime.retiring.lock().remove(&container.id);
                    retired.and(runtime.remove_unneeded_networks(Some(app)).await)
                });
            }
        }
        self.remove_unneeded_networks(Some(app)).await
    }

    /// As with containers, the engine is asked first. It refuses while a container is attached.
    async fn remove_unneeded_networks(&self, app: Option<AppId>) -> Result<()> {
        let (engine, owner) = self.engine().await?;
        for (name, app, deployment) in engine.networks_of_deployments(owner, app).await? {
            if !is_needed(&self.store.containers(app).await?, deployment)
                && let Err(error) = engine.api.remove_network(&name).await
            {
                tracing::debug!(name, %error, "can't remove a network yet");
            }
        }
        Ok(())
    }

    pub(super) async fn settle_all(self: Arc<Self>) -> Result<()> {
        let kept = self.store.kept_images().await?;
        let apps: HashSet<AppId> =
            kept.into_iter().filter_map(|(app, _, served)| served.and(Some(app))).collect();
        for app in apps {
            self.adopt(app).await?;
        }
        let (engine, owner) = self.engine().await?;
        for app in
            HashSet::<AppId>::from_iter(engine.owned(owner, None).await?.iter().map(|it| it.app))
        {
            self.settle(app).await?;
        }
        Ok(())
    }

    /// The engine is asked first. A container that it lists was made under a claim which the
    /// database already had, so if that is neither running nor served, it never will be.
    async fn unneeded(&self, app: AppId) -> Result<Vec<Owned>> {
        let (engine, owner) = self.engine().await?;
        let mut containers = engine.owned(owner, Some(app)).await?;
        let needed = self.store.containers(app).await?;
        containers.retain(|container| !is_needed(&needed, container.deployment));
        Ok(containers)
    }

    /// Removes earlier versions and failed ones that may still have the app's volumes open.
    pub(super) async fn free_volumes(&self, app: AppId) -> Result<()> {
        for container in self.unneeded(app).await?.iter().filter(|container| container.has_volumes)
        {
            self.retire(container, HELD_DRAIN).await?;
        }
        Ok(())
    }

    async fn retire(&self, container: &Owned, patience: Duration) -> Result<()> {
        let (engine, _) = self.engine().await?;
        self.drain(container.app, container.deployment, patience).await;
        engine.stop(&container.id, STOP_GRACE).await?;
        engine.remove(&container.id).await?;
        self.store.leave_container(container.app, container.deployment, None).await
    }

    /// Waits until no replica has a request under way to the deployment.
    pub(super) async fn drain(&self, app: AppId, deployment: DeploymentId, patience: Duration) {
        let mut changes = self.store.changes();
        let draining = async {
            loop {
                match self.store.container_is_used(deployment).await {
                    Ok(false) => return,
                    Ok(true) => changed(&mut changes, app).await,
                    Err(_) => sleep(Duration::from_secs(1)).await,
                }
            }
        };
        let _ = timeout(patience, draining).await;
    }

    pub async fn collect(self: &Arc<Self>) -> Result<()> {
        if self.store.engine_owner().await?.is_none() {
            return Ok(());
        }
        self.clone().settle_all().await?;
        self.remove_unneeded_networks(None).await?;
        let (engine, owner) = self.engine().await?;
        // As with containers, the engine is asked first.
        let images = engine
            .api
            .list_images(None::<ListImagesOptions>)
            .await
            .map_err(failed("list images"))?;
        let kept = self.store.kept_images().await?;
        // A build may be using an earlier one's stage, which no container holds on to.
        let building = kept.iter().filter(|(.., served)| served.is_none());
        let building = Vec::from_iter(building.map(|(app, ..)| app.to_string()));
        // A rollback has the image of the deployment that it brought back.
        let makers = kept.into_iter().filter_map(|(_, id, served)| match served {
            Some(Served::Container { image, .. }) => owner.maker_of(&image),
            _ => Some(id),
        });
        let needed: HashSet<DeploymentId> = makers.collect();
        for name in images.iter().flat_map(|image| &image.repo_tags) {
            // The engine refuses while a container still has the image, and the next round tries again.
            if owner.maker_of(name).is_some_and(|maker| !needed.contains(&maker))
                && !building.iter().any(|app| name.contains(app))
                && let Err(error) =
                    engine.api.remove_image(name, None::<RemoveImageOptions>, None).await
            {
                tracing::debug!(name, %error, "can't remove an image yet");
            }
        }
        Ok(())
    }
}

fn is_needed(app: &AppContainers, deployment: DeploymentId) -> bool {
    app.claim == Some(deployment) || app.served.iter().any(|it| it.deployment == deployment)
}
