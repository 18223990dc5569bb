//! Running a step in a container, which sees the scratch copy, the app's cache and nothing else.

use std::{collections::BTreeMap, fs, path::Path};

use bollard::models::{ContainerCreateBody, HostConfig, HostConfigLogConfig};
use shiponce_protocol::{Code, DeploymentId, Problem, Recipe, Result};

use super::{bench::Bench, environment::DOWNLOAD_CACHES};
use crate::{
    Work,
    engine::{Engine, archive, names},
    platform,
    runtime::Temporary,
    step::{self, Exit},
    watchdog::{EngineTask, Task},
};

/// For a recipe that names none. It also has git, make, a C compiler and Python.
const DEFAULT_IMAGE: &str = "docker.io/library/node:22";

/// Runs `$0` with one output, to keep its order. The outer shell stays, to collect orphans.
const SHELL: &str = r#"exec 2>&1; export PATH="/work/node_modules/.bin:/work/.venv/bin:$PATH"; /bin/sh -c "$0"; exit $?"#;

pub struct Isolation {
    pub image: String,
    pub image_id: String,
    user: String,
}

impl Isolation {
    pub async fn prepare(work: &Work, recipe: &Recipe) -> Result<Self> {
        let (engine, _) = work.shared.runtime.engine().await?;
        let named = recipe.build.as_ref().and_then(|build| build.image.as_deref());
        let image = named.unwrap_or(DEFAULT_IMAGE).to_owned();
        let mut found = engine.image(&image).await?;
        if found.is_none() {
            work.step("Fetch image");
            work.note(format!("Fetching {image}. Later builds will have it"));
            engine.pull(&image).await?;
            found = engine.image(&image).await?;
        }
        let found = found.unwrap_or_default();
        let is_an_app = found.repo_tags.iter().flatten().any(|tag| tag.starts_with(names::IMAGES));
        let image_id = found.id.filter(|_| !is_an_app).ok_or_else(|| {
            Problem::new(
                Code::InvalidRecipe,
                format!("\"{image}\" is not an image that builds may use"),
                "Set `image` under [build] in shiponce.toml to one from a registry, such as \"node:22\"",
            )
        })?;
        // What a step writes must belong to the server, which reads and removes it.
        let root_is_us = !engine.shares_our_files() || engine.is_rootless().await?;
        let user = if root_is_us { "0:0".into() } else { platform::user_and_group() };
        work.note(format!("Building in {image}"));
        Ok(Self { image, image_id, user })
    }

    pub async fn run(&self, bench: &Bench<'_>, command: &str) -> Result<Exit> {
        let work = bench.work;
        let (engine, owner) = work.shared.runtime.engine().await?;
        let mut body = self.describe(bench, command, engine);
        let deployment = (names::DEPLOYMENT, work.job().deployment.to_string());
        body.labels = Some(owner.labels(work.job().app, deployment));
        let container = Temporary::new(work, engine, owner.container(DeploymentId::random()));
        engine.create(&container.name, body).await?;
        if !engine.shares_our_files() {
            send(bench, engine, &container.name).await?;
        }
        let task = EngineTask::Run { container: container.name.clone() };
        let exit = step::run(work, Task::Engine { host: engine.host.clone(), task }).await?;
        if !engine.shares_our_files() && exit.status == 0 {
            fetch(bench, engine, &container.name).await?;
        }
        Ok(exit)
    }

    fn describe(&self, bench: &Bench<'_>, command: &str, engine: &Engine) -> ContainerCreateBody {
        let config = &bench.work.shared.config;
        let caches = DOWNLOAD_CACHES
            .iter()
            .map(|(name, folder)| (name.to_string(), format!("/cache/{folder}")));
        let mut environment: BTreeMap<String, String> = caches.collect();
        environment.extend(
            [("HOME", "/tmp"), ("PYTHONUNBUFFERED", "1")].map(|(a, b)| (a.into(), b.into())),
        );
        environment.extend(bench.variables());
        // `Z` lets the container in where SELinux is on.
        let binds = [(&bench.folder, "/work"), (&bench.cache.join("downloads"), "/cache")]
            .map(|(outer, inner)| format!("{}:{inner}:Z", outer.display()));
        ContainerCreateBody {
            image: Some(self.image_id.clone()),
            entrypoint: Some(["/bin/sh", "-c", SHELL].map(String::from).into()),
            cmd: Some(vec![command.into()]),
            working_dir: Some("/work".into()),
            user: Some(self.user.clone()),
            env: Some(environment.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            host_config: Some(HostConfig {
                binds: engine.shares_our_files().then(|| binds.into()),
                memory: Some(config.build_memory as i64),
                memory_swap: Some(config.build_memory as i64),
                nano_cpus: Some((config.build_cpus * 1e9) as i64),
                pids_limit: Some(config.build_processes.into()),
                // Root keeps only what `tar` and package managers expect of it.
                cap_drop: Some(vec!["ALL".into()]),
                cap_add: Some(
                    ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"]
                        .map(String::from)
                        .into(),
                ),
                security_opt: Some(vec!["no-new-privileges".into()]),
                // The engine's own log would hold the output before it is masked.
                log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}

/// An engine on another machine can't mount the scratch copy, so it travels there and back.
async fn send(bench: &Bench<'_>, engine: &Engine, container: &str) -> Result<()> {
    let (folder, file) = (bench.folder.clone(), bench.work.shared.scratch.loose());
    let packing = move || archive::pack(&folder, Path::new("work"), &file.0).map(|()| file);
    engine.upload(container, "/", &bench.work.blocking(packing).await?.0).await
}

async fn fetch(bench: &Bench<'_>, engine: &Engine, container: &str) -> Result<()> {
    let (scratch, folder) = (bench.work.shared.scratch.clone(), bench.folder.clone());
    let (file, copy) = (scratch.loose(), scratch.loose());
    engine.download(container, "/work", &file.0).await?;
    let replacing = move || {
        archive::unpack(&file.0, &copy.0)?;
        let fetched = copy.0.join("work");
        if !crate::scratch::is_folder(&fetched) {
            return Err(super::output::empty(""));
        }
        scratch.discard(&folder);
        fs::rename(fetched, &folder).map_err(|error| Problem::io("update the scratch copy", &error))
    };
    bench.work.blocking(replacing).await
}
