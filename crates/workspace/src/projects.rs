//! Which folders are projects, and which server and app each belongs to.

use std::path::{Path, PathBuf};

use shiponce_protocol::{App, AppId, Code, Problem, ProjectId, Result, Slug, Via};

use crate::{
    Workspace,
    mirror::{Db, Project},
    now,
    press::{Event, Stage},
    server::Server,
    view::{Notice, Settings},
};

/// What a command says about where to publish.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    pub server: Option<String>,
    /// The name of a new app.
    pub slug: Option<Slug>,
    /// An app that exists.
    pub app: Option<Slug>,
}

impl Project {
    pub(crate) fn new(folder: PathBuf) -> Self {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Self {
            id: ProjectId::random(),
            app: AppId::random(),
            slug: Slug::from_name(&name),
            folder,
            slug_is_chosen: false,
            server: None,
            settings: Settings::default(),
            fingerprint: None,
            remark: None,
            removed: false,
            is_tentative: false,
        }
    }

    /// The person's choice comes before `shiponce.toml`, and that before the folder's name.
    pub(crate) fn wished_slug(&self, configured: Option<Slug>) -> Slug {
        configured.filter(|_| !self.slug_is_chosen).unwrap_or_else(|| self.slug.clone())
    }
}

impl Workspace {
    /// Gives the folder's project, which is made if it is new.
    pub fn add_project(&self, folder: &Path) -> Result<ProjectId> {
        let folder = canonical(folder)?;
        let is_tentative = self.actor.via != Via::Window;
        let is_there = |known: &Project| !known.removed && (is_tentative || !known.is_tentative);
        if let Some(known) = self.mirror.read(|db| db.project_at(&folder))?.filter(is_there) {
            return Ok(known.id);
        }
        let mut new = Project { is_tentative, ..Project::new(folder) };
        let configured = shiponce_content::plan(&new.folder, &Default::default()).ok();
        new.slug = new.wished_slug(configured.and_then(|plan| plan.slug));
        self.mirror.write_durably(|db| {
            let mut project = db.project_at(&new.folder)?.unwrap_or(new);
            project.removed = false;
            project.is_tentative &= is_tentative;
            db.save_project(&project).map(|()| project.id)
        })
    }

    /// The project whose folder is this one, or the nearest above it.
    pub fn project_holding(&self, path: &Path) -> Result<Option<ProjectId>> {
        let folder = canonical(path)?;
        self.mirror.read(|db| {
            let mut found =
                folder.ancestors().filter_map(|folder| db.project_at(folder).transpose());
            Ok(found
                .find(|it| !it.as_ref().is_ok_and(|it| it.removed || it.is_tentative))
                .transpose()?
                .map(|it| it.id))
        })
    }

    /// What is live stays live. Adding the folder again brings the project back.
    pub fn remove_project(&self, id: ProjectId) -> Result<()> {
        self.inspected.lock().remove(&id);
        self.change_home(id, |project| project.removed = true)
    }

    pub fn locate(&self, id: ProjectId, folder: &Path) -> Result<()> {
        let folder = canonical(folder)?;
        self.mirror.write_durably(|db| {
            if let Some(other) = db.project_at(&folder)?.filter(|it| it.id != id && !it.removed)
                && (other.server.is_some() || !db.open_presses_of(other.id)?.is_empty())
            {
                let message = format!("That folder is the project \"{}\"", other.name());
                let hint = "Choose another folder, or remove that project first";
                return Err(Problem::new(Code::InvalidRequest, message, hint));
            }
            db.change_project(id, |it| {
                (it.folder, it.fingerprint, it.remark) = (folder, None, None)
            })
        })
    }

    pub fn set_settings(&self, id: ProjectId, settings: Settings) -> Result<()> {
        self.mirror.write_durably(|db| db.change_project(id, |project| project.settings = settings))
    }

    /// Makes the folder a new project, with no app. The old app stays live.
    pub fn start_over(&self, id: ProjectId) -> Result<ProjectId> {
        self.change_home(id, |project| {
            *project = Project { id, ..Project::new(project.folder.clone()) }
        })?;
        Ok(id)
    }

    /// With no address, it moves to the local server. What is live on the old server stays live.
    pub async fn move_project(&self, id: ProjectId, url: Option<&str>) -> Result<()> {
        let server = url.map_or(Ok(Server::local()), str::parse)?;
        let (project, old) = self.placed(id)?;
        if old != server {
            let known = self.mirror.read(|db| db.app(&old, project.app))?;
            self.change_home(id, |project| {
                project.slug = known.map_or(project.slug.clone(), |app| app.slug);
                project.server = Some(server);
            })?;
        } else if project.server.is_none() {
            self.mirror.write_durably(|db| db.change_project(id, |it| it.server = Some(server)))?;
        }
        Ok(())
    }

    /// Joins the app of this name, on the project's server.
    pub async fn link(&self, id: ProjectId, slug: &Slug) -> Result<()> {
        let ((project, server), asked_at) = (self.placed(id)?, now());
        let app = self.app_named(&server, slug).await?;
        if app.id != project.app {
            self.change_home(id, |it| {
                (it.app, it.slug, it.fingerprint) = (app.id, app.slug.clone(), None)
            })?;
        }
        self.mirror.write_durably(|db| db.save_app(&server, &app, asked_at).map(drop))
    }

    pub(crate) async fn app_named(&self, server: &Server, slug: &Slug) -> Result<App> {
        let remote = self.reach(server).await?;
        let apps: Vec<App> = remote.json(remote.get("apps").query(&[("slug", slug)])).await?;
        apps.into_iter().next().ok_or_else(|| {
            let message = format!("There is no app named \"{slug}\" on {server}");
            Problem::new(
                Code::NotFound,
                message,
                "Check the name and the server, or publish a new app",
            )
        })
    }

    /// Applies a command's choices. Says whether they settle which app a replaced folder is.
    pub async fn direct(&self, id: ProjectId, destination: &Destination) -> Result<bool> {
        if let Some(url) = &destination.server {
            let server: Server = url.parse()?;
            self.choose_server(&server)?;
            // A name that is wrong must be found out before anything is moved or discarded.
            if let Some(slug) =
                destination.app.as_ref().filter(|_| self.placed(id).is_ok_and(|it| it.1 != server))
            {
                self.app_named(&server, slug).await?;
            }
            self.move_project(id, Some(url)).await?;
        }
        self.act_on(id)?;
        let view = self.project(id)?;
        let is_current = |slug: &Slug| view.has_app && view.slug == *slug;
        match (&destination.app, &destination.slug) {
            (Some(slug), _) => match self.link(id, slug).await {
                // Offline, the name is taken to mean the app that it meant last time.
                Err(problem) if problem.code == Code::Unreachable && is_current(slug) => {}
                linked => linked?,
            },
            (None, Some(slug)) if !is_current(slug) => {
                if view.has_app {
                    if !self.is_replaced(id).await? {
                        return Err(Problem::new(
                            Code::InvalidRequest,
                            format!("This project is already published as \"{}\"", view.slug),
                            format!("Publish without a name, or first rename it to \"{slug}\""),
                        ));
                    }
                    self.start_over(id)?;
                }
                let choose = |it: &mut Project| (it.slug, it.slug_is_chosen) = (slug.clone(), true);
                self.mirror.write_durably(|db| db.change_project(id, choose))?;
            }
            _ => {}
        }
        Ok(destination.app.is_some())
    }

    /// Changes which app a project is. What was waiting for the old one is discarded, and told of.
    fn change_home(&self, id: ProjectId, change: impl FnOnce(&mut Project)) -> Result<()> {
        let discarded = self.mirror.write_durably(|db| {
            let mut waiting = db.open_presses_of(id)?;
            waiting.retain(|press| press.state.stage.is_waiting());
            for press in &waiting {
                db.apply(press.id, Event::Discarded)?;
                if !matches!(press.state.stage, Stage::Held { .. }) {
                    let (slug, server) = (&press.slug, &press.server);
                    db.add_notice(&format!(
                        "The press of {slug} that was waiting for {server} was discarded."
                    ))?;
                }
            }
            db.clear_hash_cache(id)?;
            db.change_project(id, |project| {
                project.remark = None;
                change(project);
            })?;
            Ok(waiting)
        })?;
        discarded.iter().for_each(|press| self.carry(press.id));
        Ok(())
    }

    pub(crate) fn placed(&self, id: ProjectId) -> Result<(Project, Server)> {
        self.mirror.read(|db| {
            let project = db.project(id)?;
            self.server_of(db, &project).map(|server| (project, server))
        })
    }

    /// A first press that is still queued keeps its server, unless the environment names another.
    pub(crate) fn server_of(&self, db: &Db, project: &Project) -> Result<Server> {
        if let Some(server) = project.server.as_ref().or(self.logins.server.as_ref()) {
            return Ok(server.clone());
        }
        let waiting = db.open_presses_of(project.id)?.into_iter().rfind(|it| it.state.is_wanted());
        waiting.map_or_else(|| self.default_server(db), |press| Ok(press.server))
    }

    /// The server that the environment names, if the project stays with another.
    pub fn passed_over_server(&self, id: ProjectId) -> Result<Option<String>> {
        let (_, server) = self.placed(id)?;
        Ok(self.logins.server.as_ref().filter(|named| **named != server).map(Server::to_string))
    }

    pub fn notices(&self) -> Result<Vec<Notice>> {
        self.mirror.read(|db| db.notices())
    }

    pub fn dismiss(&self, notice: i64) -> Result<()> {
        self.mirror.write(|db| db.remove_notice(notice))
    }
}

pub fn canonical(folder: &Path) -> Result<PathBuf> {
    let found =
        dunce::canonicalize(folder).ok().filter(|found| found.is_dir()).ok_or_else(|| {
            let message = match folder.is_file() {
                true => {
                    format!("{} is a file, and only a folder can be published", folder.display())
                }
                false => format!("There is no folder at {}", folder.display()),
            };
            Problem::new(Code::FolderMissing, message, "Choose the folder that holds your site")
        })?;
    if found.to_str().is_none() {
        let message = format!("The path {} is not valid Unicode", found.display());
        return Err(Problem::new(
            Code::InvalidRequest,
            message,
            "Rename the folder, or move the project",
        ));
    }
    Ok(found)
}
