//! Presses that take no snapshot: rollback, promotion and unpublish.

use shiponce_protocol::{
    Action, Code, DeploymentId, Intent, PressId, Problem, ProjectId, Result, Status, Target,
};

use crate::Workspace;

impl Workspace {
    /// With no deployment named, it goes back to the newest one that is older than what is live.
    pub async fn rollback(&self, project: ProjectId, to: Option<DeploymentId>) -> Result<PressId> {
        self.check_agent(project, Target::Live)?;
        let deployment_id = match to {
            Some(deployment) => deployment,
            None => {
                self.refresh_if_reachable(project).await?;
                self.previous_deployment(project)?
            }
        };
        self.switch(project, Intent::Rollback { deployment_id }).await
    }

    pub async fn promote(
        &self,
        project: ProjectId,
        deployment_id: DeploymentId,
    ) -> Result<PressId> {
        self.switch(project, Intent::Promote { deployment_id }).await
    }

    pub async fn unpublish(&self, project: ProjectId) -> Result<PressId> {
        self.switch(project, Intent::Unpublish).await
    }

    async fn switch(&self, project: ProjectId, intent: Intent) -> Result<PressId> {
        self.check_agent(project, Target::Live)?;
        let is_confirmed = self.confirm_running(project).await?;
        let id = self.mirror.write_durably(|db| {
            let press = self.new_press(db, PressId::random(), &db.project(project)?, intent)?;
            if db.app(&press.server, press.app)?.is_none() {
                let message = "This project has not been published";
                return Err(Problem::new(Code::NotFound, message, "Publish it first"));
            }
            match self.press_to_join(db, &press, is_confirmed)? {
                Some(last) => Ok(last),
                None => db.add_press(press.clone()).map(|()| press.id),
            }
        })?;
        self.carry_all_of(project)?;
        self.sweep_outbox()?;
        Ok(id)
    }

    /// A second rollback goes further back, rather than undoing the first.
    fn previous_deployment(&self, project: ProjectId) -> Result<DeploymentId> {
        let history = self.history(project)?;
        let mut live = history.iter().find(|it| it.status == Status::Live);
        while let Some(source) = live
            .filter(|live| live.action == Action::Rollback)
            .and_then(|live| history.iter().find(|it| Some(it.id) == live.source))
        {
            live = Some(source);
        }
        let earlier = history.iter().find(|it| {
            it.can_be_restored()
                && it.target == Target::Live
                && live.is_none_or(|live| it.number < live.number)
        });
        earlier.map(|earlier| earlier.id).ok_or_else(|| {
            let message = "There is no earlier deployment to go back to";
            Problem::new(
                Code::NotFound,
                message,
                "Look at the history, or publish a mended version",
            )
        })
    }
}
