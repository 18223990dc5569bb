//! A volume as a tar file, and back. An engine gives access to one only through a container.

use std::{fs, io, path::Path};

use bollard::{
    models::{ContainerCreateBody, HostConfig, HostConfigLogConfig},
    query_parameters::{CreateImageOptions, RemoveImageOptions},
};
use bytes::Bytes;
use futures_util::TryStreamExt;
use shiponce_protocol::{DeploymentId, Problem, Result};

use super::{
    Engine, PATIENCE, failed,
    names::{self, Owner},
};

const MOUNT: &str = "/shiponce-volume";
const PACKED: &str = "/shiponce-volume.tar";

impl Engine {
    /// `image` is that of the volume's app, if the engine still has one.
    pub async fn read_volume(
        &self,
        owner: &Owner,
        name: &str,
        image: Option<&str>,
        to: &Path,
    ) -> Result<()> {
        if !self.is_podman {
            return self.copy_volume(owner, image, name, ".", to).await;
        }
        // Podman hands out every file as belonging to the container's user. That is right for an
        // image with no tools, whose app can't become another user, and for no other.
        if let Some(image) = image {
            match self.pack_volume(owner, image, name, to).await {
                Err(problem) => tracing::debug!(name, %problem, "the image can't pack its volume"),
                packed => return packed,
            }
        }
        // It also leaves out `dev`, `proc` and `sys` at the top of a mount, so the mount is the
        // folder above the volume's.
        let volume = self.api.inspect_volume(name).await.map_err(failed("look up a volume"))?;
        let (above, folder) = volume.mountpoint.rsplit_once('/').unwrap_or_default();
        self.copy_volume(owner, image, above, &format!("{folder}/."), to).await
    }

    /// With a dot at the end of `inner`, Docker and Podman agree: names start below that folder.
    async fn copy_volume(
        &self,
        owner: &Owner,
        image: Option<&str>,
        source: &str,
        inner: &str,
        to: &Path,
    ) -> Result<()> {
        let carrier = Carrier::create(self, owner, image, format!("{source}:{MOUNT}:ro")).await?;
        let copied = self.download(&carrier.name, &format!("{MOUNT}/{inner}"), to).await;
        copied.and(carrier.remove(self).await)
    }

    /// Runs the image's own `tar`.
    async fn pack_volume(&self, owner: &Owner, image: &str, name: &str, to: &Path) -> Result<()> {
        let tar = ["tar", "-cf", PACKED, "--numeric-owner", "-C", MOUNT, "."];
        let body = ContainerCreateBody {
            image: Some(image.into()),
            user: Some("0:0".into()),
            entrypoint: Some(vec![tar[0].into()]),
            cmd: Some(tar[1..].iter().map(|&word| word.into()).collect()),
            host_config: Some(HostConfig {
                binds: Some(vec![format!("{name}:{MOUNT}:ro")]),
                network_mode: Some("none".into()),
                log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
                ..Default::default()
            }),
            ..Default::default()
        };
        let container = owner.container(DeploymentId::random());
        self.create(&container, body).await?;
        let packing = async {
            self.start(&container).await.map_err(failed("run tar"))?;
            let seen = self.state(&container).await?;
            match tokio::time::timeout(PATIENCE, self.ended(&container, &seen)).await {
                Ok(state) if state.status == 0 => self.download_file(&container, PACKED, to).await,
                _ => Err(Problem::internal("tar failed")),
            }
        };
        packing.await.and(self.remove(&container).await)
    }

    pub async fn fill_volume(&self, owner: &Owner, name: &str, file: &Path) -> Result<()> {
        let top = top_folder(file)
            .map_err(|error| Problem::io(format_args!("read {}", file.display()), &error))?;
        let carrier = Carrier::create(self, owner, None, format!("{name}:{MOUNT}")).await?;
        let filling = async {
            self.upload(&carrier.name, MOUNT, file).await?;
            self.upload_bytes(&carrier.name, "/", top).await
        };
        filling.await.and(carrier.remove(self).await)
    }
}

/// The archive's own folder, under the name of the mount. Docker passes over an entry named `.`, and
/// would leave the volume to root, closed to an app that runs as another user.
pub(super) fn top_folder(file: &Path) -> io::Result<Bytes> {
    let mut top = tar::Builder::new(Vec::new());
    if let Some(first) = tar::Archive::new(fs::File::open(file)?).entries()?.next().transpose()?
        && first.path()? == Path::new(".")
    {
        top.append_data(&mut first.header().clone(), &MOUNT[1..], io::empty())?;
    }
    top.into_inner().map(Bytes::from)
}

/// A container that never runs.
struct Carrier {
    name: String,
    /// The empty image that was made for it, if it was given none.
    made: Option<String>,
}

impl Carrier {
    async fn create(
        engine: &Engine,
        owner: &Owner,
        image: Option<&str>,
        bind: String,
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
        let body = ContainerCreateBody {
            image: image.map(String::from).or(made.clone()),
            cmd: Some(vec!["/none".into()]),
            host_config: Some(HostConfig { binds: Some(vec![bind]), ..Default::default() }),
            ..Default::default()
        };
        let carrier = Self { name: owner.container(id), made };
        engine.create(&carrier.name, body).await.map(|()| carrier)
    }

    async fn remove(self, engine: &Engine) -> Result<()> {
        engine.remove(&self.name).await?;
        let Some(image) = self.made else { return Ok(()) };
        let removed = engine.api.remove_image(&image, None::<RemoveImageOptions>, None).await;
        removed.map(drop).map_err(failed("remove an image"))
    }
}
