//! What a press would send, and what a deployment changed. Nothing here is written down.

use std::{collections::HashMap, io, path::Path};

use async_trait::async_trait;
use bytes::Bytes;
use serde::Serialize;
use shiponce_content::{
    Capture, Change, ChangeKind, LeftOut, Plan, Source, capture, diff, looks_private, plan,
};
use shiponce_protocol::{
    App, AppId, Code, DeploymentId, Hash, ProjectId, Result, SnapshotId, Target,
};

use crate::{
    Destination, Workspace, identity::Fingerprint, mirror::Project, projects::canonical,
    server::Server,
};

#[derive(Clone, Debug, Serialize)]
pub struct Inspection {
    pub plan: Plan,
    pub snapshot: SnapshotId,
    pub files: u64,
    pub bytes: u64,
    /// Against what is live. `None` means that the server can't be asked.
    pub changes: Option<Vec<Change>>,
    /// At most this much is sent.
    pub upload_bytes: u64,
    pub left_out: Vec<LeftOut>,
    /// New files that are seldom meant to be public.
    pub private: Vec<String>,
}

/// Trees from the folder where it has them, and otherwise from the server.
struct Outlines<'a> {
    workspace: &'a Workspace,
    server: &'a Server,
    app: AppId,
    own: HashMap<Hash, Bytes>,
}

#[async_trait]
impl Source for Outlines<'_> {
    async fn read(&self, hashes: &[Hash]) -> Result<Vec<Bytes>> {
        let own = |hash: &Hash| Some((*hash, self.own.get(hash)?.clone()));
        let mut found: HashMap<Hash, Bytes> = hashes.iter().filter_map(own).collect();
        let others: Vec<Hash> =
            hashes.iter().copied().filter(|hash| !found.contains_key(hash)).collect();
        if !others.is_empty() {
            let objects =
                self.workspace.reach(self.server).await?.outlines(self.app, others).await?;
            found.extend(objects.into_iter().map(|object| (object.hash, object.bytes)));
        }
        found.read(hashes).await
    }
}

impl Outlines<'_> {
    async fn changes(&self, before: Option<SnapshotId>, after: SnapshotId) -> Result<Vec<Change>> {
        let before = match before {
            Some(before) => Some(self.snapshot(before).await?.root),
            None => None,
        };
        diff(self, before, self.snapshot(after).await?.root).await
    }
}

impl Workspace {
    pub async fn inspect(&self, id: ProjectId) -> Result<Inspection> {
        let (project, server) = self.placed(id)?;
        let app = self.mirror.read(|db| db.app(&server, project.app))?;
        self.compare(project, server, app).await
    }

    /// For a dry run: the folder does not become a project, and no project changes its app.
    pub async fn inspect_folder(&self, folder: &Path, to: &Destination) -> Result<Inspection> {
        let folder = canonical(folder)?;
        let known = self.mirror.read(|db| db.project_at(&folder))?;
        let mut project = known.unwrap_or_else(|| Project::new(folder));
        let server = match &to.server {
            Some(url) => url.parse()?,
            None => self.mirror.read(|db| self.server_of(db, &project))?,
        };
        self.choose_server(&server)?;
        let app = match &to.app {
            Some(slug) => Some(self.app_named(&server, slug).await?),
            None => {
                if project.server.is_some() && !project.removed {
                    self.refresh_if_reachable(project.id).await?;
                }
                self.mirror.read(|db| db.app(&server, project.app))?
            }
        };
        project.app = app.as_ref().map_or(project.app, |app| app.id);
        self.compare(project, server, app).await
    }

    async fn compare(
        &self,
        project: Project,
        server: Server,
        app: Option<App>,
    ) -> Result<Inspection> {
        let (plan, capture) = self.look_at(project.clone()).await?;
        let live = app.and_then(|app| app.live?.snapshot);
        let outlines =
            Outlines { workspace: self, server: &server, app: project.app, own: capture.trees };
        let changes = match outlines.changes(live, capture.id).await {
            Err(problem) if matches!(problem.code, Code::Unreachable | Code::Unauthorized) => None,
            Err(problem) if problem.code == Code::MissingContent => {
                Some(outlines.changes(None, capture.id).await?)
            }
            changes => Some(changes?),
        };
        let totals = capture.snapshot.root.totals;
        let sent = || changes.iter().flatten().filter(|change| change.kind != ChangeKind::Removed);
        let is_private =
            |change: &&Change| change.kind == ChangeKind::Added && looks_private(&change.path);
        Ok(Inspection {
            plan,
            snapshot: capture.id,
            files: totals.files,
            bytes: totals.bytes,
            upload_bytes: if changes.is_some() {
                sent().map(|change| change.size).sum()
            } else {
                totals.bytes
            },
            private: sent().filter(is_private).map(|change| change.path.clone()).collect(),
            changes,
            left_out: capture.left_out,
        })
    }

    /// Against what was live before it.
    pub async fn deployment_changes(
        &self,
        id: ProjectId,
        deployment: DeploymentId,
    ) -> Result<Vec<Change>> {
        let (project, server) = self.placed(id)?;
        let mut since = self.history(id)?.into_iter().skip_while(|it| it.id != deployment);
        let Some(after) = since.next().and_then(|it| it.snapshot) else { return Ok(Vec::new()) };
        let before = since
            .find(|it| it.target == Target::Live && it.error.is_none() && it.ended_at.is_some());
        let outlines =
            Outlines { workspace: self, server: &server, app: project.app, own: HashMap::new() };
        outlines.changes(before.and_then(|it| it.snapshot), after).await
    }

    pub(crate) async fn is_replaced(&self, id: ProjectId) -> Result<bool> {
        let (project, _) = self.placed(id)?;
        let new = Fingerprint::of(&project.folder, &self.look_at(project.clone()).await?.1);
        Ok(project.fingerprint.is_some_and(|old| old.is_replaced_by(&new)))
    }

    async fn look_at(&self, project: Project) -> Result<(Plan, Capture)> {
        self.blocking(move |workspace| {
            let kept = workspace.inspected.lock().remove(&project.id);
            let was_kept = kept.is_some();
            let mut cache =
                kept.map_or_else(|| workspace.mirror.read(|db| db.hash_cache(project.id)), Ok)?;
            let plan = plan(&project.folder, &project.settings.overrides())?;
            let mut capture = capture(&project.folder, &plan.recipe, &cache, &mut io::sink())?;
            let update = std::mem::take(&mut capture.cache_update);
            // A folder that the mirror's cache describes needs no copy of it in memory.
            if was_kept || update != Default::default() {
                cache.apply(update);
                workspace.inspected.lock().insert(project.id, cache);
            }
            Ok((plan, capture))
        })
        .await
    }
}
