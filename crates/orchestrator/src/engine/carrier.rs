//! An engine gives access to a volume only through a container. This one never runs.

use bollard::{
    models::{ContainerCreateBody, HostConfig},
    query_parameters::{CreateImageOptions, RemoveImageOptions},
};
use futures_util::TryStreamExt;
use shiponce_protocol::{DeploymentId, Result};

use super::{
    Engine, failed,
    names::{self, Owner},
};

pub struct Carrier {
    pub name: String,
    /// The empty image that was made for it, if it was given none.
    made: Option<String>,
}

impl Carrier {
    /// Each volume is at `/NAME`.
    pub async fn create(
        engine: &Engine,
        owner: &Owner,
        image: Option<String>,
        volumes: &[&String],
    ) -> Result<Self> {
        let id = DeploymentId::random();
        let made = image.is_none().then(|| format!("{}{}/empty:{id}.0", names::IMAGES, owner.0));
        if made.is_some() {
            let (from_src, repo) = (Some("-".into()), made.clone());
            let options = CreateImageOptions { from_src, repo, ..Default::default() };
            let empty_archive = bollard::body_full(vec![0; 1024].into());
            let progress = engine.api.create_image(Some(options), Some(empty_archive), None);
            progress.try_for_each(async |_| Ok(())).await.map_err(failed("make an empty image"))?;
        }
        let binds = volumes.iter().map(|name| format!("{name}:/{name}")).collect();
        let body = ContainerCreateBody {
            image: image.or(made.clone()),
            cmd: Some(vec!["/none".into()]),
            host_config: Some(HostConfig { binds: Some(binds), ..Default::default() }),
            ..Default::default()
        };
        let carrier = Self { name: owner.container(id), made };
        engine.create(&carrier.name, body).await.map(|()| carrier)
    }

    pub async fn remove(self, engine: &Engine) -> Result<()> {
        engine.remove(&self.name).await?;
        let Some(image) = self.made else { return Ok(()) };
        let removed = engine.api.remove_image(&image, None::<RemoveImageOptions>, None).await;
        removed.map(drop).map_err(failed("remove an image"))
    }
}
