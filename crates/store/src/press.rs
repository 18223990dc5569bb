//! Hearing a press: one transaction notes it, judges it, and tries for the claim.

mod ledger;

use shiponce_protocol::{
    App, AppId, Code, Conflict, DeploymentId, Envelope, Intent, Problem, Result, Slug, Target,
};

use crate::{
    Claim, Event, Job, Store,
    apps::{self, Standing},
    content,
    database::{Json, Mode, Transaction, values},
    deployments::{self, Record},
    expiry,
    rules::{self, Facts, LastChange, Product, Verdict},
    variables::Sealed,
};

#[derive(Clone, Debug)]
pub struct PressRequest {
    pub app: AppId,
    /// The idempotency key.
    pub key: String,
    /// Makes the app, if it does not exist yet.
    pub slug: Option<Slug>,
    pub intent: Intent,
    pub envelope: Envelope,
}

pub enum ClaimOutcome {
    Won(Box<Claim>),
    /// The press was accepted before, and this is its deployment.
    Repeated(DeploymentId),
    Unchanged(DeploymentId),
    Conflict(Conflict),
}

impl Store {
    /// Also returns the app as the press left it. There is none if its slug was taken.
    pub async fn press(&self, request: PressRequest) -> Result<(ClaimOutcome, Option<App>)> {
        let store = self.clone();
        self.transact(Mode::Write, move |tx| {
            let standing = match apps::lock_or_create(tx, request.app, request.slug.as_ref())? {
                Ok(standing) => standing,
                Err(conflict) => return Ok((ClaimOutcome::Conflict(conflict), None)),
            };
            let outcome = hear(tx, store, &request, standing)?;
            Ok((outcome, Some(apps::report(tx, request.app)?)))
        })
        .await
    }

    /// Makes sure that a press starts nothing from now on. Returns what it has started already.
    pub async fn withdraw(
        &self,
        app: AppId,
        key: String,
        target: Target,
        envelope: Envelope,
    ) -> Result<Option<DeploymentId>> {
        self.transact(Mode::Write, move |tx| ledger::withdraw(tx, app, &key, target, &envelope))
            .await
    }
}

fn hear(
    tx: &mut Transaction,
    store: Store,
    request: &PressRequest,
    standing: Standing,
) -> Result<ClaimOutcome> {
    let PressRequest { app, intent, envelope, .. } = request;
    let noted = ledger::note(tx, request)?;
    let (target, variables) = (intent.target(), Sealed::read(tx, *app, intent.target())?);
    let product = intent.snapshot().map(|snapshot| Product {
        snapshot,
        variables: variables.digest(),
        target,
    });
    let live = standing.live.map(|id| deployments::get(tx, id)).transpose()?;
    let silence_limit = tx.store.silence_limit(standing.claim);
    let facts = Facts {
        number: noted.number,
        binding: noted.binding,
        is_outdated: noted.is_outdated,
        live_press: standing.live_press,
        last_change: (standing.last_change)
            .map(|deployment| LastChange { deployment, is_own: noted.made_last_change }),
        already_served: already_served(tx, &standing, live.as_ref(), product)?,
        is_claimed: standing.silent_for.is_some_and(|silence| silence <= silence_limit),
    };
    let conflict = match rules::judge(intent, envelope, &facts) {
        Verdict::Repeated(deployment) => return Ok(ClaimOutcome::Repeated(deployment)),
        Verdict::Superseded(deployment_id) => Conflict::Superseded { deployment_id },
        Verdict::LiveChanged(deployment_id) => {
            let change = deployments::get(tx, deployment_id)?.report;
            let at = change.ended_at.unwrap_or(change.started_at);
            Conflict::LiveChanged { deployment_id, by: change.started_by, at }
        }
        Verdict::Unchanged(deployment) => {
            // A silent holder must not wake up and replace what this press was told is live.
            expiry::interrupt(tx, &standing)?;
            if target == Target::Live {
                tx.execute(
                    "UPDATE apps SET live_press = ?2 WHERE id = ?1 AND live_press < ?2",
                    &values![app, noted.number],
                )?;
            }
            return Ok(ClaimOutcome::Unchanged(deployment));
        }
        Verdict::TryClaim => {
            let plan = Plan { request, standing, number: noted.number, product, variables, live };
            return plan.try_claim(tx, store, &facts, silence_limit);
        }
    };
    Ok(ClaimOutcome::Conflict(conflict))
}

fn already_served(
    tx: &mut Transaction,
    standing: &Standing,
    live: Option<&Record>,
    product: Option<Product>,
) -> Result<Option<DeploymentId>> {
    let Some(product) = product else { return Ok(None) };
    let makes_it =
        |record: &Record| (record.product() == Some(product)).then_some(record.report.id);
    Ok(match product.target {
        Target::Live => live.filter(|_| !standing.live_in_doubt).and_then(makes_it),
        Target::Preview => {
            deployments::newest_preview(tx, standing.id)?.as_ref().and_then(makes_it)
        }
    })
}

/// A press that may try for the claim.
struct Plan<'a> {
    request: &'a PressRequest,
    standing: Standing,
    number: i64,
    product: Option<Product>,
    variables: Sealed,
    live: Option<Record>,
}

impl Plan<'_> {
    fn try_claim(
        &self,
        tx: &mut Transaction,
        store: Store,
        facts: &Facts,
        silence_limit: i64,
    ) -> Result<ClaimOutcome> {
        let PressRequest { app, intent, .. } = self.request;
        let source = intent.source().map(|id| restorable(tx, *app, id)).transpose()?;
        let has_content = match intent.snapshot() {
            Some(snapshot) => content::holds_snapshot(tx, *app, snapshot)?,
            None => true,
        };
        let deployment = DeploymentId::random();
        let won = has_content
            && tx.change(
                "UPDATE apps SET claim_id = ?2, heartbeat_at = now_ms(),
                    deployment_count = deployment_count + 1
                 WHERE id = ?1 AND (claim_id IS NULL OR now_ms() - heartbeat_at > ?3)",
                &values![app, deployment, silence_limit],
            )? == 1;
        match self.standing.claim {
            _ if won => self.start(tx, store, deployment, source),
            Some(running) if has_content || facts.is_claimed => self.follow(tx, running),
            _ => Ok(ClaimOutcome::Conflict(Conflict::MissingContent)),
        }
    }

    fn follow(&self, tx: &mut Transaction, running: DeploymentId) -> Result<ClaimOutcome> {
        let record = deployments::get(tx, running)?;
        // A build that is being canceled will serve nothing, so a press waits behind it.
        let same = self.product.is_some()
            && record.product() == self.product
            && record.canceled_by.is_none();
        if same {
            // The build now answers this press too, so a press between the two can't undo it.
            tx.execute(
                "UPDATE deployments SET press_number = ?2 WHERE id = ?1 AND press_number < ?2",
                &values![running, self.number],
            )?;
            ledger::bind(tx, self.request, running, None)?;
        }
        tx.count(Event::ClaimJoined);
        Ok(ClaimOutcome::Conflict(Conflict::PublishInProgress {
            deployment_id: running,
            snapshot: record.report.snapshot,
            same,
            started_by: record.report.started_by,
            started_at: record.report.started_at,
        }))
    }

    fn start(
        &self,
        tx: &mut Transaction,
        store: Store,
        deployment: DeploymentId,
        source: Option<Record>,
    ) -> Result<ClaimOutcome> {
        let PressRequest { app, intent, envelope, .. } = self.request;
        expiry::interrupt(tx, &self.standing)?;
        let (snapshot, variables, restores) = match source {
            Some(source) => (
                source.report.snapshot,
                source.variables_if_restored(&self.variables),
                source.served,
            ),
            None => (intent.snapshot(), self.variables.digest(), None),
        };
        tx.execute(
            "INSERT INTO deployments (id, app_id, number, press_number, action, target, snapshot,
                source_id, variables, status, started_by, started_at)
             SELECT ?1, id, deployment_count, ?3, ?4, ?5, ?6, ?7, ?8, 'building', ?9, now_ms()
             FROM apps WHERE id = ?2",
            &values![
                deployment,
                app,
                self.number,
                intent.action(),
                intent.target(),
                snapshot,
                intent.source(),
                variables,
                Json(&envelope.actor),
            ],
        )?;
        ledger::bind(tx, self.request, deployment, Some(envelope.attempt))?;
        apps::revise(tx, *app)?;
        tx.count(Event::ClaimWon);
        let job = Job {
            app: *app,
            slug: self.standing.slug.clone(),
            deployment,
            intent: *intent,
            snapshot,
            restores,
            live: self.live.as_ref().and_then(|live| Some((live.report.id, live.served.clone()?))),
            variables: self.variables.open(&tx.store.vault)?,
        };
        Ok(ClaimOutcome::Won(Box::new(Claim::new(store, job))))
    }
}

fn restorable(tx: &mut Transaction, app: AppId, id: DeploymentId) -> Result<Record> {
    match deployments::find(tx, id)? {
        Some(record) if record.report.app_id == app && record.report.can_be_restored() => {
            Ok(record)
        }
        _ => Err(Problem::new(
            Code::NotFound,
            format!("This app keeps no finished deployment {id}"),
            "Choose one that the history shows as ready",
        )),
    }
}
