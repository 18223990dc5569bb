//! The folders that builds use.
//!
//! ```text
//! replica            this server's name among the replicas
//! locks/APP.build    held by the server for a whole build
//! locks/APP.step     held by the watchdog of the running step
//! apps/APP/work      the scratch copy; always this path, since a virtual environment can't move
//! apps/APP/live      the caches of live builds
//! apps/APP/preview   the caches of previews, which have other secrets
//! loose/             whatever is half made or being removed
//! ```

use std::{
    fs::{self, TryLockError},
    io,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use shiponce_protocol::{AppId, Code, DeploymentId, Problem, Result};

use crate::{Work, platform};

/// An app that has not been built for this long starts again with empty caches.
const CACHE_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Also removes, in the background, what an earlier server left.
    pub fn open(root: &Path) -> Result<Self> {
        let failed = |error| Problem::io(format_args!("create {}", root.display()), &error);
        for part in ["locks", "apps", "loose"] {
            shiponce_content::create_private_folder(&root.join(part)).map_err(failed)?;
        }
        let scratch = Self(root.canonicalize().map_err(failed)?);
        let loose = children(&scratch.0.join("loose"));
        let apps = scratch.apps();
        let sweeper = scratch.clone();
        std::thread::spawn(move || {
            loose.iter().for_each(|path| remove(path));
            apps.into_iter().for_each(|app| sweeper.sweep(app));
        });
        Ok(scratch)
    }

    fn apps(&self) -> Vec<AppId> {
        let folders = children(&self.0.join("apps"));
        folders.iter().filter_map(|path| path.file_name()?.to_str()?.parse().ok()).collect()
    }

    /// It outlasts a restart, so that a server can withdraw what its earlier life left behind.
    pub fn replica(&self) -> Result<String> {
        let path = self.0.join("replica");
        if let Some(name) = fs::read_to_string(&path).ok().filter(|name| !name.is_empty()) {
            return Ok(name);
        }
        let name = DeploymentId::random().to_string();
        fs::write(&path, &name)
            .map_err(|error| Problem::io(format_args!("write {}", path.display()), &error))?;
        Ok(name)
    }

    pub fn remove_unused_caches(&self) {
        for app in self.apps() {
            // Each build changes the folder's time, as it adds and removes its scratch copy.
            let age = || self.app(app).metadata().ok()?.modified().ok()?.elapsed().ok();
            if age().is_some_and(|age| age > CACHE_LIFE)
                && let Ok(Some(_build)) = try_lock(&self.build_lock(app))
            {
                self.discard(&self.app(app));
            }
        }
    }

    fn sweep(&self, app: AppId) {
        let work = self.app(app).join("work");
        // A dead server's step may still be ending.
        if work.exists()
            && fs::File::create(self.step_lock(app)).and_then(|step| step.lock()).is_ok()
            && let Ok(Some(_build)) = try_lock(&self.build_lock(app))
        {
            self.kill_strays(app);
            self.discard(&work);
        }
    }

    /// A name and value for the environment of the app's steps, and of no other process.
    pub fn mark(&self, app: AppId) -> (&'static str, PathBuf) {
        ("SHIPONCE_SCRATCH", self.app(app))
    }

    /// Finds by their mark the processes that left a step's group, and lost their watchdog too.
    pub fn kill_strays(&self, app: AppId) {
        let (name, value) = self.mark(app);
        platform::kill_marked(&format!("{name}={}", value.display()));
    }

    pub fn app(&self, app: AppId) -> PathBuf {
        self.0.join("apps").join(app.to_string())
    }

    pub fn step_lock(&self, app: AppId) -> PathBuf {
        self.0.join("locks").join(format!("{app}.step"))
    }

    fn build_lock(&self, app: AppId) -> PathBuf {
        self.0.join("locks").join(format!("{app}.build"))
    }

    /// A path that nothing else uses.
    pub fn loose(&self) -> Loose {
        Loose(self.0.join("loose").join(DeploymentId::random().to_string()))
    }

    /// Frees `path` at once, however much it holds.
    pub fn discard(&self, path: &Path) {
        let loose = self.loose();
        if fs::rename(path, &loose.0).is_err() {
            remove(path);
        }
    }

    /// Waits until no earlier build of the app is left on this machine, and keeps later ones out.
    pub async fn lock(&self, work: &Work) -> Result<fs::File> {
        let app = work.job().app;
        let failed = |error| Problem::io("lock the app's scratch folder", &error);
        let mut tries = 0;
        loop {
            if let Some(build) = try_lock(&self.build_lock(app)).map_err(failed)?
                && try_lock(&self.step_lock(app)).map_err(failed)?.is_some()
            {
                if self.app(app).join("work").exists() {
                    self.kill_strays(app);
                }
                return Ok(build);
            }
            tries += 1;
            if tries == 10 {
                work.note("Waiting for the processes of an earlier build to end");
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }
}

/// A file or folder that is removed in the background once this is dropped.
pub struct Loose(pub PathBuf);

impl Drop for Loose {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.0);
        if path.symlink_metadata().is_ok() {
            std::thread::spawn(move || remove(&path));
        }
    }
}

fn try_lock(path: &Path) -> io::Result<Option<fs::File>> {
    let file = fs::File::create(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Whether it is a folder itself, and not a link to one.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

/// Removes as much as it can, and follows no link.
pub fn remove(path: &Path) {
    if !is_folder(path) {
        let _ = fs::remove_file(path);
    } else if fs::remove_dir_all(path).is_err() {
        let mut folders = vec![path.to_owned()];
        while let Some(folder) = folders.pop() {
            platform::allow_removal(&folder);
            folders.extend(children(&folder).into_iter().filter(|child| is_folder(child)));
        }
        if let Err(error) = fs::remove_dir_all(path) {
            tracing::warn!(path = %path.display(), %error, "can't remove a scratch folder");
        }
    }
}

/// The real path of something that a recipe names. Neither `..` nor a link leads out of `root`.
pub fn inside(root: &Path, relative: &str) -> Result<PathBuf> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let path = root.join(relative);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    let real = existing.and_then(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(
            existing
                .canonicalize()
                .ok()?
                .components()
                .chain(rest.components())
                .collect::<PathBuf>(),
        )
    });
    real.filter(|real| real.starts_with(root) && Path::new(relative).components().all(is_plain))
        .ok_or_else(|| {
            Problem::new(
                Code::InvalidRecipe,
                format!("\"{relative}\" does not lead to a place inside the project"),
                "Name a path in the project's folder that is not a link to somewhere else",
            )
        })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_caches_that_were_long_unused_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let scratch = Scratch::open(folder.path()).unwrap();
        let [fresh, old, building] = [(); 3].map(|()| AppId::random());
        for (app, age) in
            [(fresh, CACHE_LIFE / 2), (old, CACHE_LIFE * 2), (building, CACHE_LIFE * 2)]
        {
            fs::create_dir_all(scratch.app(app).join("live")).unwrap();
            fs::File::open(scratch.app(app))
                .unwrap()
                .set_modified(std::time::SystemTime::now() - age)
                .unwrap();
        }
        let _lock = try_lock(&scratch.build_lock(building)).unwrap();
        scratch.remove_unused_caches();
        assert_eq!(
            [fresh, old, building].map(|app| scratch.app(app).exists()),
            [true, false, true]
        );
    }

    #[test]
    fn named_path_stays_inside_the_scratch_copy() {
        let folder = tempfile::tempdir().unwrap();
        let outer = folder.path().canonicalize().unwrap();
        let root = outer.join("work");
        fs::create_dir_all(root.join("dist")).unwrap();
        std::os::unix::fs::symlink("dist", root.join("near")).unwrap();
        std::os::unix::fs::symlink(&outer, root.join("far")).unwrap();
        std::os::unix::fs::symlink(outer.join("absent"), root.join("dangling")).unwrap();

        assert_eq!(inside(&root, "").unwrap(), root);
        assert_eq!(inside(&root, "near").unwrap(), root.join("dist"));
        assert_eq!(inside(&root, "./not/yet").unwrap(), root.join("not/yet"));
        for path in ["..", "absent/../..", "far", "far/new", "dangling", outer.to_str().unwrap()] {
            assert_eq!(inside(&root, path).unwrap_err().code, Code::InvalidRecipe, "{path}");
        }
    }
}
