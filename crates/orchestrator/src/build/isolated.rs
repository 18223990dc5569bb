//! Running a step in a container, which sees the scratch copy, the app's cache and nothing else.

use std::{collections::BTreeMap, fs, path::Path};

use bollard::models::{ContainerCreateBody, HostConfig, HostConfigLogConfig};
use shiponce_protocol::{Code, DeploymentId, Problem, Recipe, Result};

use super::{bench::Bench, environment::DOWNLOAD_CACHES};
use crate::{
    Work,
    engine::{self, Engine, Sharing, archive, names},
    platform,
    runtime::Temporary,
    step::{self, Exit},
    watchdog::{EngineTask, Task},
};

/// For a recipe that names none. It also has git, make, a C compiler and Python.
const DEFAULT_IMAGE: &str = "docker.io/library/node:22";

const ROOT: &str = "0:0";

/// Runs `$0` with one output, to keep its order. The outer shell stays, to collect orphans.
const SHELL: &str = r#"exec 2>&1; export PATH="/work/node_modules/.bin:/work/.venv/bin:/tmp/bin:$PATH"; /bin/sh -c "$0"; exit $?"#;

pub struct Isolation {
    pub image: String,
    pub image_id: String,
    sharing: Sharing,
    network: Option<String>,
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
        // An app that adds nothing to its base has the same image, under both names.
        let is_an_app = (found.repo_tags.iter().chain(&found.repo_digests).flatten())
            .all(|name| name.starts_with(names::IMAGES));
        let image_id = found.id.filter(|_| !is_an_app).ok_or_else(|| {
            Problem::new(
                Code::InvalidRecipe,
                format!("\"{image}\" is not an image that builds may use"),
                "Set `image` under [build] in shiponce.toml to one from a registry, such as \"node:22\"",
            )
        })?;
        work.note(format!("Building in {image}"));
        Ok(Self {
            image,
            image_id,
            sharing: engine.sharing().await?,
            network: work.network().await?,
        })
    }

    pub async fn run(&self, bench: &Bench<'_>, command: &str) -> Result<Exit> {
        let work = bench.work;
        let (engine, owner) = work.shared.runtime.engine().await?;
        let mut body = self.describe(bench, command, engine)?;
        let deployment = (names::DEPLOYMENT, work.job().deployment.to_string());
        body.labels = Some(owner.labels(work.job().app, deployment));
        let container = Temporary::new(work, engine, owner.container(DeploymentId::random()));
        engine.create(&container.name, body).await?;
        if self.sharing == Sharing::Copied {
            send(bench, engine, &container.name).await?;
        }
        let task = EngineTask::Run { container: container.name.clone() };
        let exit = step::run(work, Task::Engine { host: engine.host.clone(), task }).await?;
        if self.sharing == Sharing::Copied && exit.status == 0 {
            fetch(bench, engine, &container.name).await?;
        }
        Ok(exit)
    }

    fn describe(
        &self,
        bench: &Bench<'_>,
        command: &str,
        engine: &Engine,
    ) -> Result<ContainerCreateBody> {
        let config = &bench.work.shared.config;
        let caches = DOWNLOAD_CACHES
            .iter()
            .map(|(name, folder)| (name.to_string(), format!("/cache/{folder}")));
        let mut environment: BTreeMap<String, String> = caches.collect();
        environment.extend(
            [("HOME", "/tmp"), ("PYTHONUNBUFFERED", "1"), ("COREPACK_ENABLE_AUTO_PIN", "0")]
                .map(|(a, b)| (a.into(), b.into())),
        );
        environment.extend(bench.variables());
        let mut mounts =
            vec![(bench.folder.clone(), "/work"), (bench.cache.join("downloads"), "/cache")];
        let user =
            if self.sharing == Sharing::AsUs { platform::user_and_group() } else { ROOT.into() };
        // `ssh` and Node fail for a user with no name. Podman gives it one, and Docker does not.
        if user != ROOT && !engine.is_podman {
            let file = bench.cache.join("passwd");
            fs::write(
                &file,
                format!("root:x:0:0::/root:/bin/sh\nbuilder:x:{user}::/tmp:/bin/sh\n"),
            )
            .map_err(|error| Problem::io("write to the app's cache", &error))?;
            mounts.push((file, "/etc/passwd"));
        }
        // `Z` lets the container in where SELinux is on.
        let binds = mounts
            .iter()
            .map(|(outer, inner)| format!("{}:{inner}:Z", dunce::simplified(outer).display()));
        let (cpu_period, cpu_quota) = engine::cpu_limit(config.build_cpus);
        Ok(ContainerCreateBody {
            image: Some(self.image_id.clone()),
            entrypoint: Some(["/bin/sh", "-c", SHELL].map(String::from).into()),
            cmd: Some(vec![enable_manager(bench) + command]),
            working_dir: Some("/work".into()),
            user: Some(user),
            env: Some(environment.iter().map(|(name, value)| format!("{name}={value}")).collect()),
            host_config: Some(HostConfig {
                binds: (self.sharing != Sharing::Copied).then(|| binds.collect()),
                network_mode: self.network.clone(),
                memory: Some(config.build_memory as i64),
                memory_swap: Some(config.build_memory as i64),
                cpu_period: Some(cpu_period),
                cpu_quota: Some(cpu_quota),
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
        })
    }
}

/// Node's images have neither pnpm nor a recent Yarn, but a Corepack that fetches them.
fn enable_manager(bench: &Bench<'_>) -> String {
    let managers = bench.tools().iter().filter(|tool| matches!(&*tool.program, "pnpm" | "yarn"));
    let enable = "mkdir -p /tmp/bin; corepack enable --install-directory /tmp/bin";
    managers.map(|tool| format!("{enable} {} 2>/dev/null\n", tool.program)).collect()
}

/// A scratch copy that can't be mounted travels there and back.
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
