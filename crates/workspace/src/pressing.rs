//! Making presses: each is written to the mirror, or joins the one that is there, before any request.

use shiponce_content::{Capture, plan};
use shiponce_protocol::{
    Base, Code, Intent, Millis, PressId, Problem, ProjectId, Result, Target, Via,
};

use crate::{
    Workspace,
    home::FileLock,
    identity::Fingerprint,
    mirror::{Db, Press, Project},
    now,
    outbox::Part,
    press::{Outcome, PressState},
    view::remarks,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct PressOptions {
    pub target: Target,
    /// Build even if this content is live.
    pub rebuild: bool,
    /// Replace what is live, whoever changed it last.
    pub force: bool,
    /// The person says that a replaced folder is still this project.
    pub confirm_replaced: bool,
}

#[derive(Clone, Debug)]
pub struct Pressed {
    pub id: PressId,
    /// Whether the workspace had this press already, so that nothing new is sent.
    pub joined: bool,
    /// What the person should know about the snapshot, a sentence each.
    pub remarks: Vec<String>,
}

/// Shows a project as being sent while its snapshot is taken.
struct Capturing(Workspace, ProjectId);

impl Drop for Capturing {
    fn drop(&mut self) {
        let mut capturing = self.0.capturing.lock();
        if let Some(place) = capturing.iter().position(|project| *project == self.1) {
            capturing.swap_remove(place);
        }
        self.0.mirror.announce();
    }
}

impl Workspace {
    /// Returns once the press is on disk. It is then carried in the background.
    pub async fn press(&self, project: ProjectId, options: PressOptions) -> Result<Pressed> {
        self.check_agent(project, options.target)?;
        let made_at = now();
        self.capturing.lock().push(project);
        let capturing = Capturing(self.clone(), project);
        self.mirror.announce();
        let is_confirmed = self.confirm_running(project).await?;
        self.blocking(move |workspace| {
            let _capturing = capturing;
            // Presses take turns, so that the order of their snapshots is the order of their numbers.
            let _turn = FileLock::wait_for(&workspace.home.join(format!("mirror/{project}.lock")))?;
            let id = PressId::random();
            let pressed = workspace.take_press(id, project, options, made_at, is_confirmed);
            if !pressed.as_ref().is_ok_and(|pressed| pressed.id == id) {
                workspace.clear_outbox(id);
            }
            match &pressed {
                Ok(_) => workspace.carry_all_of(project)?,
                Err(problem) => workspace.show_refusal(project, problem),
            }
            pressed
        })
        .await
    }

    #[tracing::instrument(skip_all, fields(press = %id))]
    fn take_press(
        &self,
        id: PressId,
        project: ProjectId,
        options: PressOptions,
        made_at: Millis,
        is_confirmed: bool,
    ) -> Result<Pressed> {
        let (project, cache) =
            self.mirror.read(|db| Ok((db.project(project)?, db.hash_cache(project)?)))?;
        let plan = plan(&project.folder, &project.settings.overrides())?;
        let capture = self.spool((id, Part::Pack), &project, &plan.recipe, &cache)?;
        let fingerprint = Fingerprint::of(&project.folder, &capture);
        let Capture { id: snapshot, cache_update, left_out, .. } = capture;
        self.cache_updates.lock().insert(id, cache_update);

        let intent = Intent::Publish { snapshot, target: options.target, rebuild: options.rebuild };
        let pressed = self.mirror.write_durably(|db| {
            let mut project = db.project(project.id)?;
            let app = db.app(&self.server_of(db, &project)?, project.app)?;
            let (has_app, remarks) = (app.is_some(), remarks(&plan, &left_out, app.as_ref()));
            let is_replaced =
                project.fingerprint.as_ref().is_some_and(|old| old.is_replaced_by(&fingerprint));
            if is_replaced && has_app && !options.confirm_replaced {
                return Err(replaced(&project));
            }
            project.slug = project.wished_slug(plan.slug.clone());
            project.fingerprint = Some(fingerprint);
            let mut press = self.new_press(db, id, &project, intent)?;
            (press.made_at, press.is_whole) = (made_at, cache.rows.is_empty());
            press.state.base.take_if(|_| options.force);
            if let Some(id) = self.press_to_join(db, &press, is_confirmed)? {
                return Ok(Pressed { id, joined: true, remarks });
            }
            db.save_project(&project)?;
            db.add_press(press)?;
            Ok(Pressed { id, joined: false, remarks })
        })?;
        self.sweep_outbox()?;
        Ok(pressed)
    }

    fn show_refusal(&self, project: ProjectId, problem: &Problem) {
        let _ = self.mirror.write(|db| {
            let project = db.project(project)?;
            let server = self.server_of(db, &project)?;
            db.remark(project, &server, Outcome::Refused { problem: problem.clone() })
        });
    }

    pub(crate) fn new_press(
        &self,
        db: &Db,
        id: PressId,
        project: &Project,
        intent: Intent,
    ) -> Result<Press> {
        let server = self.server_of(db, project)?;
        let app = db.app(&server, project.app)?;
        Ok(Press {
            id,
            project: project.id,
            server,
            app: project.app,
            slug: project.slug.clone(),
            intent,
            actor: self.actor.clone(),
            token_mark: self.logins.token_mark(),
            sequence: 0,
            made_at: now(),
            saved_at: now(),
            moved_at: now(),
            state: PressState::new(Base {
                last_change: app.as_ref().and_then(|app| app.last_change),
            }),
            variables: app.map(|app| app.variables).unwrap_or_default(),
            is_whole: true,
            upload: None,
        })
    }

    pub(crate) fn check_agent(&self, project: ProjectId, target: Target) -> Result<()> {
        // A folder inside a limited project is limited too, though it is a project of its own.
        let is_limited = |db: &Db| {
            let folder = db.project(project)?.folder;
            let limits =
                |it: &Project| it.settings.agents_preview_only && folder.starts_with(&it.folder);
            Ok(db.projects()?.iter().any(limits))
        };
        if self.actor.via == Via::Agent && target == Target::Live && self.mirror.read(is_limited)? {
            let message = "This project's settings limit agents to previews";
            let hint = "Publish a preview, and ask the person to promote it";
            return Err(Problem::new(Code::Forbidden, message, hint));
        }
        Ok(())
    }
}

fn replaced(project: &Project) -> Problem {
    Problem::new(
        Code::FolderReplaced,
        format!(
            "{} looks like another project than the one that was published as \"{}\"",
            project.folder.display(),
            project.slug
        ),
        "Choose whether it replaces that app, or becomes a new one",
    )
}
