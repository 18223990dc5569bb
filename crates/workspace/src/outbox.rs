//! The bytes of each press, in the data folder's `outbox`.
//!
//! `PRESS.pack` holds what the server is thought to lack. A press that has to wait
//! also gets `PRESS.rest`, the whole folder, since the server may lose the rest in the meantime.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{BufWriter, Write},
    path::PathBuf,
    time::Duration,
};

use shiponce_content::{Capture, HashCache, capture, plan};
use shiponce_protocol::{PressId, Recipe, Result};

use crate::{
    Workspace,
    home::cannot,
    mirror::{Press, Project},
    platform,
};

/// A file with no press is left alone for this long: its snapshot may still be being taken.
const ORPHAN_AGE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub enum Part {
    Pack,
    Rest,
    /// Held by the process that carries the press.
    Lock,
}

impl Workspace {
    pub(crate) fn outbox_file(&self, press: PressId, part: Part) -> PathBuf {
        let ending = match part {
            Part::Pack => "pack",
            Part::Rest => "rest",
            Part::Lock => "lock",
        };
        self.home.join(format!("outbox/{press}.{ending}"))
    }

    /// Takes a snapshot into one part. It is not yet safe from a power cut.
    pub(crate) fn spool(
        &self,
        (press, part): (PressId, Part),
        project: &Project,
        recipe: &Recipe,
        cache: &HashCache,
    ) -> Result<Capture> {
        let path = self.outbox_file(press, part);
        let failed = |error| cannot("save the press in", &path, &error);
        let mut spool = BufWriter::with_capacity(256 << 10, File::create(&path).map_err(failed)?);
        let taken = capture(&project.folder, recipe, cache, &mut spool)
            .and_then(|capture| spool.flush().map(|()| capture).map_err(failed));
        if taken.is_err() {
            let _ = fs::remove_file(&path);
        }
        taken
    }

    /// Adds the whole folder, as it is now, to a press's bytes.
    pub(crate) fn spool_rest(&self, press: &Press) -> Result<()> {
        let project = self.mirror.read(|db| db.project(press.project))?;
        let recipe = plan(&project.folder, &project.settings.overrides())?.recipe;
        self.spool((press.id, Part::Rest), &project, &recipe, &HashCache::default()).map(drop)
    }

    /// Makes a press's bytes safe from a power cut.
    pub(crate) fn secure(&self, press: PressId) -> Result<()> {
        for path in [Part::Pack, Part::Rest].map(|part| self.outbox_file(press, part)) {
            if let Ok(file) = File::options().append(true).open(&path) {
                file.sync_all().map_err(|error| cannot("save the press in", &path, &error))?;
            }
        }
        let folder = self.home.join("outbox");
        platform::sync_folder(&folder).map_err(|error| cannot("save the press in", &folder, &error))
    }

    /// Makes a press independent of the folder and of what the server keeps, as far as it can.
    pub(crate) fn secure_whole(&self, press: &Press) -> Result<()> {
        if !press.is_whole && press.intent.snapshot().is_some() {
            if let Err(problem) = self.spool_rest(press) {
                tracing::warn!(%problem, "only the changed files are kept");
            }
            self.secure(press.id)?;
            return self
                .mirror
                .write(|db| db.change_press(press.id, |press| press.is_whole = true));
        }
        self.secure(press.id)
    }

    pub(crate) fn clear_outbox(&self, press: PressId) {
        self.cache_updates.lock().remove(&press);
        for part in [Part::Pack, Part::Rest, Part::Lock] {
            let _ = fs::remove_file(self.outbox_file(press, part));
        }
    }

    /// Removes the files of presses that have ended, and those that a crash left with no press.
    pub(crate) fn sweep_outbox(&self) -> Result<()> {
        let entries: Vec<_> =
            fs::read_dir(self.home.join("outbox")).into_iter().flatten().flatten().collect();
        let open = self.mirror.read(|db| db.open_presses())?;
        let open: HashSet<PressId> = open.iter().map(|press| press.id).collect();
        for entry in entries {
            let id = entry.path().file_stem().and_then(|stem| stem.to_str()?.parse().ok());
            let Some(id) = id.filter(|id| !open.contains(id)) else { continue };
            let age =
                entry.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
            let is_over = match self.mirror.read(|db| db.press(id)) {
                Ok(press) => press.ended_at().is_some(),
                Err(_) => age.is_some_and(|age| age > ORPHAN_AGE),
            };
            if is_over {
                self.clear_outbox(id);
            }
        }
        Ok(())
    }
}
