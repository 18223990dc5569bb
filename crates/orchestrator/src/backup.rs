//! What a backup needs from the engine: every volume, and the images that are served.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use bollard::{
    models::VolumeCreateRequest,
    query_parameters::{
        ExportImageOptions, ImportImageOptions, ListVolumesOptions, RemoveVolumeOptions,
    },
};
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{AppId, Code, Problem, Result, Status, Target};
use shiponce_store::{Served, Store};

use crate::{
    engine::{
        Engine, archive, failed, found,
        names::{self, Owner},
    },
    scratch::children,
    step::Pause,
};

const MANIFEST: &str = "containers.json";
const ATTEMPTS: usize = 5;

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
    shiponce_content::create_private_folder(folder).map_err(unwritten)?;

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
        let image = last_image(store, &engine, app).await?;
        let reading = Reading { engine: &engine, owner: &manifest.owner, watchdog, app, image };
        reading.save(&volumes, folder).await?;
    }

    for app in BTreeSet::from_iter(store.kept_images().await?.into_iter().map(|(app, ..)| app)) {
        for container in store.containers(app).await?.served {
            if let Served::Container { image, .. } = container.served
                && engine.image(&image).await?.is_some()
            {
                let file = folder.join(format!("image-{}.tar", manifest.images.len()));
                archive::save(engine.api.export_image(&image, None::<ExportImageOptions>), &file)
                    .await?;
                manifest.images.push(image);
            }
        }
    }
    let text = serde_json::to_vec_pretty(&manifest).map_err(Problem::internal)?;
    fs::write(folder.join(MANIFEST), text).map_err(unwritten)?;
    // Only now, since an app is paused while its volumes are written.
    let sync = |file| fs::File::options().write(true).open(file)?.sync_all();
    children(folder).into_iter().filter(|path| path.is_file()).try_for_each(sync).map_err(unwritten)
}

/// Reads the volumes of one app.
struct Reading<'a> {
    engine: &'a Engine,
    owner: &'a Owner,
    watchdog: &'a (PathBuf, Vec<OsString>),
    app: AppId,
    image: Option<String>,
}

impl Reading<'_> {
    /// A version that starts meanwhile is not paused, so the volumes are then read again.
    async fn save(&self, volumes: &[&String], folder: &Path) -> Result<()> {
        for _ in 0..ATTEMPTS {
            let writers = self.writers().await?;
            let saved = self.save_paused(&writers, volumes, folder).await;
            if writers == self.writers().await? {
                return saved;
            }
        }
        Err(Problem::new(
            Code::Interrupted,
            format!("The app {} kept restarting while its volumes were read", self.app),
            "Mend or unpublish that app, then back up again",
        ))
    }

    /// The containers that have the volumes open, and since when.
    async fn writers(&self) -> Result<BTreeMap<String, String>> {
        let mut writers = BTreeMap::new();
        for container in self.engine.owned(self.owner, Some(self.app)).await? {
            let state = self.engine.state(&container.id).await?;
            if container.has_volumes && state.running {
                writers.insert(container.id, state.started_at);
            }
        }
        Ok(writers)
    }

    async fn save_paused(
        &self,
        writers: &BTreeMap<String, String>,
        volumes: &[&String],
        folder: &Path,
    ) -> Result<()> {
        let mut pauses = Vec::new();
        for container in writers.keys() {
            pauses.push(Pause::begin(self.watchdog, self.engine, container.clone()).await?);
        }
        for name in volumes {
            let file = folder.join(format!("{name}.tar"));
            self.engine.read_volume(self.owner, name, self.image.as_deref(), &file).await?;
        }
        for pause in pauses {
            pause.end().await?;
        }
        Ok(())
    }
}

/// The image that knows best whose the files in the volumes are.
async fn last_image(store: &Store, engine: &Engine, app: AppId) -> Result<Option<String>> {
    let mut deployments = match store.history(app).await {
        // A restored database may be older than the engine's volumes.
        Err(problem) if problem.code == Code::NotFound => return Ok(None),
        history => history?.deployments,
    };
    deployments.sort_by_key(|it| (it.status != Status::Live, it.target != Target::Live));
    for deployment in deployments {
        if let Some(Served::Container { image, .. }) = store.served(deployment.id).await?
            && engine.image(&image).await?.is_some()
        {
            return Ok(Some(image));
        }
    }
    Ok(None)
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
        let file = folder.join(format!("{name}.tar"));
        if let Err(problem) = engine.fill_volume(&manifest.owner, &name, &file).await {
            // The next try would take half a volume for a newer one.
            let _ = engine.api.remove_volume(&name, None::<RemoveVolumeOptions>).await;
            return Err(problem);
        }
    }
    Ok(left)
}
