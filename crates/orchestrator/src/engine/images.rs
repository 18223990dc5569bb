//! Finding and fetching images.

use bollard::{
    models::ImageInspect,
    query_parameters::{CreateImageOptions, InspectImageOptions},
};
use futures_util::TryStreamExt;
use shiponce_protocol::{Code, Problem, Result};

use super::{Engine, cause, failed, found};

impl Engine {
    pub async fn image(&self, name: &str) -> Result<Option<ImageInspect>> {
        found(self.api.inspect_image(name, None::<InspectImageOptions>).await)
            .map_err(failed(format!("look up the image {name}")))
    }

    pub async fn pull(&self, name: &str) -> Result<()> {
        // With no tag, Docker would fetch every one.
        let has_tag = name.rsplit('/').next().is_some_and(|last| last.contains([':', '@']));
        let from_image = Some(if has_tag { name.into() } else { format!("{name}:latest") });
        let options = CreateImageOptions { from_image, ..Default::default() };
        let progress = self.api.create_image(Some(options), None, None);
        progress.try_for_each(async |_| Ok(())).await.map_err(|error| {
            Problem::new(
                Code::MissingTool,
                format!("Can't fetch the image {name}: {}", cause(&error)),
                "Check `image` under [build] in shiponce.toml. If the image is private, or the server \
                 is offline, pull it on the server first",
            )
        })
    }
}
