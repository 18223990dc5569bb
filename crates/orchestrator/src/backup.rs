//! What a backup needs from the engine: every volume, and the images that are served.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use bollard::{
    models::{ContainerCreateBody, HostConfig, VolumeCreateRequest},
    query_parameters::{
        CreateImageOptions, ExportImageOptions, ImportImageOptions, ListVolumesOptions,
        RemoveImageOptions, RemoveVolumeOptions,
    },
};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result};
use shiponce_store::{Served, Store};

use crate::{
    engine::{
        Engine, archive, failed, found,
        names::{self, Owner},
    },
    step::Pause,
};

const MANIFEST: &str = "containers.json";

/// Each volume is in the file `NAME.tar`, and each image in `image-NUMBER.tar`.
#[derive(Serialize, Deserialize)]
struct Manifest {
    owner: Owner,
    /// With their labels.
    volumes: BTreeMap<String, HashMap<String, String>>,
    images: Vec<String>,
}

/// An app is paused while its volumes are read, so they are as a power cut would leave them.
pub async fn export_containers(
    store: &Store,
    watchdog: &(PathBuf, Vec<OsString>),
    folder: &Path,
) -> Result<()> {
    let Some(owner) = store.engine_owner().await?.map(Owner) else { return Ok(()) };
    let engine = Engine::find().await?;
    let unwritten = |error| Problem::io(format_args!("write to {}", folder.display()), &error);
    crate::platform::create_private_folder(folder).map_err(unwritten)?;

    let listed =
        engine.api.list_volumes(Some(ListVolumesOptions { filters: owner.filter(None) })).await;
    let volumes = listed.map_err(failed("list volumes"))?.volumes.into_iter().flatten();
    let mut manifest = Manifest {
        owner,
        volumes: volumes.map(|it| (it.name, it.labels)).collect(),
        images: Vec::new(),
    };
    let mut by_app = BTreeMap::<AppId, Vec<&String>>::new();
    for (name, labels) in &manifest.volumes {
        if let Some(app) = labels.get(names::APP).and_then(|app| app.parse().ok()) {
            by_app.entry(app).or_default().push(name);
        }
    }
    for (app, volumes) in by_app {
        let read = async |carrier: &str| {
            let mut pauses = Vec::new();
            for container in engine.owned(&manifest.owner, Some(app)).await? {
                if container.has_volumes && engine.state(&container.id).await?.running {
                    pauses.push(Pause::begin(watchdog, &engine, container.id).await?);
                }
            }
            let mut files = Vec::new();
            for name in &volumes {
                files.push(
                    engine
                        .download(carrier, &format!("/{name}"), &folder.join(format!("{name}.tar")))
                        .await?,
                );
            }
            for pause in pauses {
                pause.end().await?;
            }
            for file in files {
                file.sync_all().await.map_err(unwritten)?;
            }
            Ok(())
        };
        let carrier = Carrier::create(&engine, &manifest.owner, &volumes).await?;
        let outcome: Result<()> = read(&carrier.name).await;
        outcome.and(carrier.remove(&engine).await)?;
    }

    for app in BTreeSet::from_iter(store.kept_images().await?.into_iter().map(|(app, ..)| app)) {
        for container in store.containers(app).await?.served {
            if let Served::Container { image, .. } = container.served
                && engine.image(&image).await?.is_some()
            {
                let file = folder.join(format!("image-{}.tar", manifest.images.len()));
                archive::save(engine.api.export_image(&image, None::<ExportImageOptions>), &file)
                    .await?
                    .sync_all()
                    .await
                    .map_err(unwritten)?;
                manifest.images.push(image);
            }
        }
    }
    let file = fs::File::create(folder.join(MANIFEST)).map_err(unwritten)?;
    serde_json::to_writer_pretty(&file, &manifest).map_err(|error| unwritten(error.into()))?;
    file.sync_all().map_err(unwritten)
}

/// A volume that the engine still has may be newer than the backup, and is left as it is.
/// Returns the names of those.
pub async fn import_containers(folder: &Path) -> Result<Vec<String>> {
    let path = folder.join(MANIFEST);
    if !path.exists() {
        return Ok(Vec::new());
    }
    let bytes = fs::read(&path)
        .map_err(|error| Problem::io(format_args!("read {}", path.display()), &error))?;
    let manifest: Manifest = serde_json::from_slice(&bytes).map_err(|error| {
        Problem::new(
            Code::InvalidContent,
            format!("{} is damaged: {error}", path.display()),
            "Restore another backup",
        )
    })?;
    let engine = Engine::find().await?;
    for number in 0..manifest.images.len() {
        let file = archive::read(&folder.join(format!("image-{number}.tar"))).await?;
        let options = ImportImageOptions { quiet: true, platform: None };
        let progress = engine.api.import_image(options, bollard::body_try_stream(file), None);
        progress.try_for_each(async |_| Ok(())).await.map_err(failed("load an image"))?;
    }
    let mut left = Vec::new();
    for (name, labels) in manifest.volumes {
        if found(engine.api.inspect_volume(&name).await)
            .map_err(failed("look up a volume"))?
            .is_some()
        {
            left.push(name);
            continue;
        }
        let volume = VolumeCreateRequest {
            name: Some(name.clone()),
            labels: Some(labels),
            ..Default::default()
        };
        engine.api.create_volume(volume).await.map_err(failed("create a volume"))?;
        let filling = async {
            let carrier = Carrier::create(&engine, &manifest.owner, &[&name]).await?;
            let filled =
                engine.upload(&carrier.name, "/", &folder.join(format!("{name}.tar"))).await;
            filled.and(carrier.remove(&engine).await)
        };
        if let Err(problem) = filling.await {
            // The next try would take half a volume for a newer one.
            let _ = engine.api.remove_volume(&name, None::<RemoveVolumeOptions>).await;
            return Err(problem);
        }
    }
    Ok(left)
}

/// An engine gives access to a volume only through a container. This one is empty, and never runs.
struct Carrier {
    name: String,
    image: String,
}

impl Carrier {
    async fn create(engine: &Engine, owner: &Owner, volumes: &[&String]) -> Result<Self> {
        let id = DeploymentId::random();
        let carrier = Self {
            name: owner.container(id),
            image: format!("{}{}/empty:{id}.0", names::IMAGES, owner.0),
        };
        let options = CreateImageOptions {
            from_src: Some("-".into()),
            repo: Some(carrier.image.clone()),
            ..Default::default()
        };
        let empty_archive = bollard::body_full(vec![0; 1024].into());
        let progress = engine.api.create_image(Some(options), Some(empty_archive), None);
        progress.try_for_each(async |_| Ok(())).await.map_err(failed("make an empty image"))?;
        let binds = volumes.iter().map(|name| format!("{name}:/{name}")).collect();
        let body = ContainerCreateBody {
            image: Some(carrier.image.clone()),
            cmd: Some(vec!["/none".into()]),
            host_config: Some(HostConfig { binds: Some(binds), ..Default::default() }),
            ..Default::default()
        };
        engine.create(&carrier.name, body).await.map(|()| carrier)
    }

    async fn remove(self, engine: &Engine) -> Result<()> {
        engine.remove(&self.name).await?;
        let removed = engine.api.remove_image(&self.image, None::<RemoveImageOptions>, None).await;
        removed.map(drop).map_err(failed("remove an image"))
    }
}
