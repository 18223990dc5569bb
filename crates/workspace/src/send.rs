//! One try at sending a press. It asks first, so that the server numbers the press at once, and
//! uploads only what the server then lacks.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use shiponce_content::pack;
use shiponce_protocol::{
    Accepted, App, Code, Conflict, Envelope, IDEMPOTENCY_KEY, Intent, Millis, Origin, Problem,
    PublishRequest, SwitchRequest, WithdrawRequest, Withdrawal, limits,
};
use tokio::time::sleep;

use crate::{
    Workspace,
    mirror::Press,
    now,
    outbox::Part,
    press::Event,
    remote::{Answer, Failure, Remote, next_try},
};

/// An answer within this long of the press shows that the server heard it as it was made.
const PROMPT_MS: Millis = 5_000;
/// A press that takes longer than this to be accepted is made safe from a power cut meanwhile.
const SECURE_AFTER: Duration = Duration::from_millis(750);

impl Workspace {
    pub(crate) async fn send(&self, press: &Press) -> Event {
        let id = press.id;
        let securing = async {
            sleep(SECURE_AFTER).await;
            let _ = self.blocking(move |workspace| workspace.secure(id)).await;
            std::future::pending().await
        };
        let answer = tokio::select! {
            answer = self.ask_and_upload(press) => answer,
            never = securing => never,
        };
        match answer {
            Ok(event) => event,
            Err(Failure::Offline { reason, retry_after }) => {
                Event::Unreachable { reason, retry_at: next_try(press.state.tries, retry_after) }
            }
            Err(failure) => match Problem::from(failure) {
                problem if problem.code == Code::Unauthorized => Event::LoginRefused(problem),
                // A token for another app must not end the press.
                problem if self.is_about_our_token(&problem, press) => Event::LoginRefused(problem),
                problem => Event::Refused(problem),
            },
        }
    }

    async fn ask_and_upload(&self, press: &Press) -> Answer<Event> {
        let remote = self.reach(&press.server).await?;
        let lacks = |event: &Event| {
            matches!(event, Event::Conflicted { conflict: Conflict::MissingContent, .. })
        };
        let first = self.ask(&remote, press).await?;
        if !lacks(&first) || press.state.clone().after(first.clone()) != press.state {
            return Ok(first);
        }
        for is_last_resort in [false, true] {
            if is_last_resort {
                // The server has lost what the cache said it had. The folder may still have it.
                self.mirror.write(|db| db.clear_hash_cache(press.project))?;
                self.cache_updates.lock().remove(&press.id);
                let press = press.clone();
                self.blocking(move |workspace| workspace.spool_rest(&press)).await?;
            }
            match self.upload(&remote, press).await {
                Err(
                    Failure::Conflict(_)
                    | Failure::Refused(Problem { code: Code::MissingContent, .. }),
                ) => {}
                uploaded => uploaded?,
            }
            let event = self.ask(&remote, press).await?;
            if !lacks(&event) {
                return Ok(event);
            }
        }
        Err(Failure::Refused(Problem::new(
            Code::MissingContent,
            "The server no longer has some files of this press, and they have changed in the folder",
            "Publish again, to send the folder as it is now",
        )))
    }

    async fn ask(&self, remote: &Remote, press: &Press) -> Answer<Event> {
        let (app, envelope) = (press.app, self.envelope(press));
        let request = match press.intent {
            Intent::Publish { snapshot, target, rebuild } => {
                let (slug, pack) = (press.slug.clone(), self.inline_pack(press));
                let body = PublishRequest { slug, snapshot, target, rebuild, pack, envelope };
                remote.post(&format!("apps/{app}/publish")).json(&body)
            }
            intent => {
                remote.post(&format!("apps/{app}/switch")).json(&SwitchRequest { intent, envelope })
            }
        };
        let asked_at = now();
        let save = |app: Option<&App>, has_content: bool| {
            let update = has_content.then(|| self.cache_updates.lock().remove(&press.id)).flatten();
            self.mirror.write(|db| {
                app.map(|app| db.save_app(&press.server, app, asked_at)).transpose()?;
                update.map_or(Ok(()), |update| db.update_hash_cache(press.project, &update))
            })
        };
        // The answer counts even if the mirror can't take the rest: the server has acted.
        match remote.json(request.header(IDEMPOTENCY_KEY, press.id.to_string())).await {
            Ok(Accepted { deployment_id, unchanged, app }) => {
                let _ = save(Some(&app), true);
                Ok(if unchanged {
                    Event::Unchanged(deployment_id)
                } else {
                    Event::Accepted(deployment_id)
                })
            }
            Err(Failure::Conflict(reply)) => {
                let same = matches!(reply.conflict, Conflict::PublishInProgress { same: true, .. });
                let _ = save(reply.app.as_ref(), same);
                // Counted from when the press was saved: a large folder takes a while to read.
                let prompt = (0..=PROMPT_MS).contains(&(now() - press.saved_at));
                Ok(Event::Conflicted { conflict: reply.conflict, prompt })
            }
            Err(failure) => Err(failure),
        }
    }

    /// Only on a first try: on a bad link, an upload of its own can take its time and resume.
    fn inline_pack(&self, press: &Press) -> Option<String> {
        let path = self.outbox_file(press.id, Part::Pack);
        let is_small = path.metadata().ok()?.len() <= limits::INLINE_PACK_BYTES as u64;
        let pack = (is_small && press.state.tries == 0).then(|| std::fs::read(path).ok())??;
        pack.starts_with(pack::HEADER).then(|| BASE64_STANDARD.encode(pack))
    }

    pub(crate) async fn withdraw(&self, press: &Press) -> Event {
        let answer = async {
            let remote = self.reach(&press.server).await?;
            let body =
                WithdrawRequest { target: press.intent.target(), envelope: self.envelope(press) };
            let request = remote.post(&format!("apps/{}/withdraw", press.app)).json(&body);
            remote.json::<Withdrawal>(request.header(IDEMPOTENCY_KEY, press.id.to_string())).await
        };
        match answer.await.map_err(Problem::from) {
            Ok(withdrawal) => Event::Withdrawn(withdrawal.deployment_id),
            Err(reason) if matches!(reason.code, Code::Unreachable | Code::Unauthorized) => {
                Event::Unreachable { reason, retry_at: next_try(press.state.tries, None) }
            }
            // A token that may not withdraw the press could not have published it.
            Err(_) => Event::Withdrawn(None),
        }
    }

    fn envelope(&self, press: &Press) -> Envelope {
        Envelope {
            origin: Some(Origin { workspace: self.mirror.id, sequence: press.sequence }),
            base: press.state.base,
            attempt: press.state.attempt,
            late: press.state.tries > 0 || now() - press.saved_at > PROMPT_MS,
            actor: press.actor.clone(),
        }
    }
}
