//! A scratch copy of a snapshot, and the commands that run in it.

use std::{collections::BTreeMap, env, ffi::OsString, fs, path::PathBuf};

use shiponce_content::{Folder, Snapshot};
use shiponce_protocol::{Code, Problem, Recipe, Result, Target, Tool};
use tokio::sync::SemaphorePermit;

use super::{
    dependencies::Dependencies,
    environment::{DOWNLOAD_CACHES, Trust},
    failure::{self, Stage},
    isolated::Isolation,
};
use crate::{Builds, Work, platform, scratch, step, watchdog::Task};

pub struct Bench<'a> {
    pub work: &'a Work,
    pub recipe: &'a Recipe,
    /// The scratch copy.
    pub folder: PathBuf,
    /// What is kept between builds of this app and target.
    pub cache: PathBuf,
    /// The installed dependencies, while they can be trusted for another build.
    dependencies: Option<Dependencies>,
    /// `None` where commands run on the host.
    isolation: Option<Isolation>,
    lock: Option<fs::File>,
    _slot: SemaphorePermit<'a>,
}

impl<'a> Bench<'a> {
    pub async fn prepare(work: &'a Work, snapshot: &'a Snapshot) -> Result<Self> {
        let isolation = match work.shared.config.builds {
            Builds::Container => Some(Isolation::prepare(work, &snapshot.recipe).await?),
            Builds::Host => None,
        };
        let mut bench = Self::copy(work, snapshot).await?;
        bench.isolation = isolation;
        Ok(bench)
    }

    /// The scratch copy alone, for a build that runs no command of ours.
    pub(super) async fn copy(work: &'a Work, snapshot: &'a Snapshot) -> Result<Self> {
        let scratch = &work.shared.scratch;
        let home = scratch.app(work.job().app);
        let cache = home.join(if work.target() == Target::Live { "live" } else { "preview" });
        let bench = Self {
            work,
            recipe: &snapshot.recipe,
            folder: home.join("work"),
            cache,
            dependencies: None,
            isolation: None,
            _slot: wait_for_slot(work).await?,
            lock: Some(scratch.lock(work).await?),
        };
        fs::create_dir_all(bench.cache.join("downloads"))
            .map_err(|error| Problem::io("create the app's cache", &error))?;
        bench.place(snapshot.root, bench.folder.clone()).await?;
        Ok(bench)
    }

    /// Puts a stored folder at `path`, in place of what is there.
    pub async fn place(&self, stored: Folder, path: PathBuf) -> Result<()> {
        let scratch = &self.work.shared.scratch;
        // Made elsewhere, so that a canceled restore can't write into the next build's copy.
        let copy = scratch.loose();
        shiponce_content::restore(&self.work.content(), stored, &copy.0).await?;
        scratch.discard(&path);
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::rename(&copy.0, &path))
            .map_err(|error| Problem::io("make the scratch copy", &error))
    }

    /// Runs the install step, unless its result is kept from an earlier build.
    pub async fn install(&mut self) -> Result<()> {
        let Some(install) = self.recipe.build.as_ref().and_then(|build| build.install.as_ref())
        else {
            return Ok(());
        };
        // A tool that the install step brings is found by nobody yet, and changes with its inputs.
        let versions: Vec<_> = match &self.isolation {
            Some(isolation) => vec![Some(isolation.image_id.clone())],
            None => self.tools().iter().map(|tool| self.version_of(tool)).collect(),
        };
        let context = serde_json::json!([versions, self.variables()]).to_string();
        let (folder, cache, owned) = (self.folder.clone(), self.cache.clone(), install.clone());
        let scratch = self.work.shared.scratch.clone();
        let mut dependencies = (self.work)
            .blocking(move || Dependencies::take_out(scratch, folder, cache, &owned, &context))
            .await?;
        if dependencies.reused {
            self.work.step(Stage::Install.name());
            self.work.note(format!(
                "Nothing to install: {} is kept from an earlier build",
                install.folder
            ));
        } else {
            self.run(Stage::Install, &install.command).await?;
            dependencies = self.work.blocking(move || Ok(dependencies.installed())).await?;
        }
        self.dependencies = Some(dependencies);
        Ok(())
    }

    /// Moves the installed dependencies out of the scratch copy, if they lie in `folder`.
    pub fn clear_dependencies_from(&mut self, folder: &std::path::Path) {
        if let Some(dependencies) =
            self.dependencies.take_if(|kept| kept.folder.starts_with(folder))
        {
            dependencies.put_back();
        }
    }

    pub async fn run(&mut self, stage: Stage, command: &str) -> Result<()> {
        self.work.step(stage.name());
        self.work.note(format!("$ {command}"));
        // A command that is stopped half way may leave the dependencies in any state.
        let dependencies = self.dependencies.take();
        let exit = match &self.isolation {
            Some(isolation) => isolation.run(self, command).await?,
            None => {
                let environment = self.host_environment(stage)?.into_iter().collect();
                let task = Task::Shell {
                    command: command.into(),
                    folder: self.folder.clone(),
                    environment,
                };
                step::run(self.work, task).await?
            }
        };
        // If kept dependencies are why a build fails, the next one must not fail too.
        let suspect =
            |kept: &Dependencies| exit.status != 0 && stage == Stage::Build && kept.reused;
        self.dependencies = dependencies.filter(|kept| !suspect(kept));
        if exit.status == 0 {
            return Ok(());
        }
        let image = self.isolation.as_ref().map(|isolation| &*isolation.image);
        let missing = if image.is_none() { self.missing_tool(stage, &exit) } else { None };
        Err(missing.unwrap_or_else(|| failure::explain(stage, &exit, self.tools(), image)))
    }

    pub fn tools(&self) -> &[Tool] {
        self.recipe.build.as_ref().map_or(&[], |build| &build.tools)
    }

    fn find(&self, tool: &Tool) -> Option<PathBuf> {
        let path = self.host_environment(Stage::Build).ok()?.remove(std::ffi::OsStr::new("PATH"));
        which::which_in(&tool.program, path, &self.folder).ok()
    }

    /// Something that changes when the tool is upgraded, since native modules then need a rebuild.
    fn version_of(&self, tool: &Tool) -> Option<String> {
        let program = self.find(tool)?.canonicalize().ok()?;
        Some(format!("{program:?} {:?}", program.metadata().ok()?.modified().ok()?))
    }

    /// A tool that is absent is the cause only if the output names it: an install step that fails
    /// for its own reasons leaves the tools that it would have brought absent too.
    fn missing_tool(&self, stage: Stage, exit: &step::Exit) -> Option<Problem> {
        let is_named =
            |tool: &&Tool| exit.last_lines.iter().any(|line| line.contains(&tool.program));
        let mut suspects = self.tools().iter().filter(is_named);
        let tool = suspects.find(|tool| stage != Stage::Release && self.find(tool).is_none())?;
        let message =
            format!("The build needs `{}`, which is not on the server's PATH", tool.program);
        Some(Problem::new(Code::MissingTool, message, &tool.remedy))
    }

    /// What the project asks for. It has the last word on every name.
    pub fn variables(&self) -> BTreeMap<String, String> {
        let mut variables = self.recipe.public_variables.clone();
        variables.extend(self.work.job().variables.clone());
        variables
    }

    fn host_environment(&self, stage: Stage) -> Result<BTreeMap<OsString, OsString>> {
        let trust = match (self.work.shared.config.local, stage) {
            (true, Stage::Release) => Trust::Logins,
            (true, _) => Trust::OwnSettings,
            (false, _) => Trust::Settings,
        };
        let mut environment = trust.inherit();
        let downloads = self.cache.join("downloads");
        // The user's own download caches are warm already, and let a first build run offline.
        if trust == Trust::Settings {
            for (name, folder) in DOWNLOAD_CACHES {
                environment.retain(|other, _| !other.eq_ignore_ascii_case(name));
                environment.insert(name.into(), downloads.join(folder).into());
            }
        }
        environment.insert("PYTHONUNBUFFERED".into(), "1".into());
        environment
            .extend(self.variables().into_iter().map(|(name, value)| (name.into(), value.into())));
        let (name, mark) = self.work.shared.scratch.mark(self.work.job().app);
        environment.insert(name.into(), mark.into());
        let inherited =
            environment.extract_if(.., |name, _| name.eq_ignore_ascii_case("PATH")).last();
        let inherited = inherited.map_or("/usr/local/bin:/usr/bin:/bin".into(), |(_, path)| path);
        let own = platform::PROJECT_PROGRAMS
            .map(|programs| dunce::simplified(&self.folder).join(programs));
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited)));
        environment.insert("PATH".into(), path.map_err(Problem::internal)?);
        Ok(environment)
    }

    pub fn inside(&self, relative: &str) -> Result<PathBuf> {
        scratch::inside(&self.folder, relative)
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        if let Some(dependencies) = self.dependencies.take() {
            dependencies.put_back();
        }
        let (scratch, tasks) = (self.work.shared.scratch.clone(), self.work.tasks.clone());
        let (folder, lock) = (self.folder.clone(), self.lock.take());
        // A step that is being ended still writes there.
        tokio::spawn(async move {
            tasks.wait().await;
            scratch.discard(&folder);
            drop(lock);
        });
    }
}

async fn wait_for_slot(work: &Work) -> Result<SemaphorePermit<'_>> {
    let slots = &work.shared.build_slots;
    if let Ok(slot) = slots.try_acquire() {
        return Ok(slot);
    }
    work.step("Wait");
    let limit = work.shared.config.max_builds;
    work.note(format!("Waiting for another build to end: this server runs {limit} at a time"));
    slots.acquire().await.map_err(Problem::internal)
}
