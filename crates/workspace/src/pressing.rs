//! Making presses: each is written to the mirror, or joins the one that is there, before any request.

use shiponce_content::{Capture, plan};
use shiponce_protocol::{
    Base, Code, Intent, Millis, PressId, Problem, ProjectId, Result, Target, Via,
};

use crate::{
    Workspace,
    home::FileLock,
    identity::Fingerprint,
    lock,
    mirror::{Db, Press, Project},
    now,
    outbox::Part,
    press::{Outcome, PressState, Stage},
    view::remarks,
};

const DOUBLE_CLICK_MS: Millis = 750;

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
        let mut capturing = lock(&self.0.capturing);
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
        lock(&self.capturing).push(project);
        let capturing = Capturing(self.clone(), project);
        self.mirror.announce();
        self.blocking(move |workspace| {
            let _capturing = capturing;
            // Presses take turns, so that the order of their snapshots is the order of their numbers.
            let _turn = FileLock::wait_for(&workspace.home.join(format!("mirror/{project}.lock")))?;
            let id = PressId::random();
            let pressed = workspace.take_press(id, project, options, made_at);
            if !pressed.as_ref().is_ok_and(|pressed| pressed.id == id) {
                workspace.clear_outbox(id);
            }
            match &pressed {
                Ok(pressed) => workspace.carry(pressed.id),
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
    ) -> Result<Pressed> {
        let (project, cache) =
            self.mirror.read(|db| Ok((db.project(project)?, db.hash_cache(project)?)))?;
        let plan = plan(&project.folder, &project.settings.overrides())?;
        let capture = self.spool((id, Part::Pack), &project, &plan.recipe, &cache)?;
        let fingerprint = Fingerprint::of(&project.folder, &capture);
        let Capture { id: snapshot, cache_update, left_out, .. } = capture;
        lock(&self.cache_updates).insert(id, cache_update);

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
            if let Some(last) =
                db.last_press(project.id, options.target)?.filter(|last| press.joins(last))
            {
                return Ok(Pressed { id: last.id, joined: true, remarks });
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
        if self.actor.via == Via::Agent
            && target == Target::Live
            && self.mirror.read(|db| db.project(project))?.settings.agents_preview_only
        {
            let message = "This project's settings limit agents to previews";
            let hint = "Publish a preview, and ask the person to promote it";
            return Err(Problem::new(Code::Forbidden, message, hint));
        }
        Ok(())
    }
}

impl Press {
    /// Whether this new press adds nothing to the last one.
    pub(crate) fn joins(&self, last: &Press) -> bool {
        let asks_the_same = match (self.intent, last.intent) {
            (
                Intent::Publish { snapshot, rebuild, .. },
                Intent::Publish { snapshot: other, rebuild: other_rebuild, .. },
            ) => snapshot == other && (!rebuild || (other_rebuild && last.ended_at().is_none())),
            (intent, other) => intent == other,
        };
        let is_double_click = self.actor.via == Via::Window
            && (self.made_at - last.made_at).abs() <= DOUBLE_CLICK_MS
            && !matches!(last.state.stage, Stage::Done { outcome: Outcome::Canceled { .. } });
        // It was still running when this press arrived, and ended while the snapshot was taken.
        let ended_meanwhile =
            matches!(last.state.stage, Stage::Done { outcome: Outcome::Published { .. } })
                && (self.made_at..=now()).contains(&last.moved_at);
        let is_forcing = self.state.base.is_none() && last.state.base.is_some();
        asks_the_same
            && (&self.server, self.app, &self.variables)
                == (&last.server, last.app, &last.variables)
            && last.state.is_wanted()
            && !is_forcing
            && (last.state.stage.is_under_way() || is_double_click || ended_meanwhile)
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
