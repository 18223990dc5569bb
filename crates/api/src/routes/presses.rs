//! Publishing, switching and withdrawing. All that changes what is live goes through [`press`].

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use shiponce_protocol::{
    Accepted, AppId, Code, Conflict, ConflictReply, IDEMPOTENCY_KEY, Intent, PressId, Problem,
    PublishRequest, Scope, SwitchRequest, WithdrawRequest, Withdrawal,
};
use shiponce_store::{ClaimOutcome, PressRequest};
use tracing::Instrument;

use crate::{
    Context,
    auth::{Caller, Publishes},
    reply::{ApiError, JsonBody, Reply, invalid_request},
};

const KEY_BYTES: usize = 255;

type Answer = Reply<(StatusCode, Json<Accepted>)>;

/// Publishes a snapshot, unless a publish is already running.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/publish",
    params(("app_id" = AppId, Path), ("Idempotency-Key" = Option<String>, Header)),
    request_body = PublishRequest,
    responses(
        (status = 202, description = "The build is this press's", body = Accepted),
        (status = 200, description = "That content is already live", body = Accepted),
        (status = 409, description = "Not accepted just now", body = ConflictReply),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn publish_app(
    State(context): State<Context>,
    caller: Caller,
    Publishes(app): Publishes,
    headers: HeaderMap,
    JsonBody(body): JsonBody<PublishRequest>,
) -> Answer {
    let PublishRequest { slug, snapshot, target, rebuild, pack, envelope } = body;
    let key = idempotency_key(&headers)?;
    let content = context.store.content(app);
    if let Some(pack) = pack {
        let pack = BASE64_STANDARD.decode(pack).map_err(invalid_request)?;
        match content.put_pack(pack.into()).await {
            // The press is heard all the same, and it is the claim that says what is missing.
            Err(problem) if problem.code == Code::MissingContent => {}
            stored => stored?,
        }
    }
    let intent = Intent::Publish { snapshot, target, rebuild };
    let request = PressRequest { app, key, slug: Some(slug), intent, envelope };
    match press(&context, &caller, request.clone()).await {
        Err(ApiError::Conflict(reply))
            if reply.conflict == Conflict::MissingContent
                && caller.may(Scope::Read, None)
                && content.adopt(snapshot).await? =>
        {
            press(&context, &caller, request).await
        }
        answer => answer,
    }
}

/// Rolls back, promotes a preview or unpublishes, unless a publish is running.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/switch",
    params(("app_id" = AppId, Path), ("Idempotency-Key" = Option<String>, Header)),
    request_body = SwitchRequest,
    responses(
        (status = 202, description = "The switch has begun", body = Accepted),
        (status = 409, description = "Not accepted just now", body = ConflictReply),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn switch_app(
    State(context): State<Context>,
    caller: Caller,
    Publishes(app): Publishes,
    headers: HeaderMap,
    JsonBody(SwitchRequest { intent, envelope }): JsonBody<SwitchRequest>,
) -> Answer {
    if intent.snapshot().is_some() {
        return Err(invalid_request("a publish has a route of its own"));
    }
    let key = idempotency_key(&headers)?;
    press(&context, &caller, PressRequest { app, key, slug: None, intent, envelope }).await
}

/// Makes sure that a press starts nothing, even if its request is still on the way.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/withdraw",
    params(("app_id" = AppId, Path), ("Idempotency-Key" = String, Header)),
    request_body = WithdrawRequest,
    responses(
        (status = 200, description = "Withdrawn, unless it names a deployment", body = Withdrawal),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn withdraw_press(
    State(context): State<Context>,
    Publishes(app): Publishes,
    headers: HeaderMap,
    JsonBody(WithdrawRequest { target, envelope }): JsonBody<WithdrawRequest>,
) -> Reply<Json<Withdrawal>> {
    if !headers.contains_key(IDEMPOTENCY_KEY) {
        return Err(invalid_request("it needs the Idempotency-Key of the press"));
    }
    let key = idempotency_key(&headers)?;
    let deployment_id = context.store.withdraw(app, key, target, envelope).await?;
    Ok(Json(Withdrawal { deployment_id }))
}

async fn press(context: &Context, caller: &Caller, mut request: PressRequest) -> Answer {
    context.refuse_if_stopping()?;
    request.envelope.actor = caller.actor(request.envelope.actor);
    let span = tracing::info_span!("press", app = %request.app, deployment = tracing::field::Empty);
    // A task of its own: a client that hangs up must not part a claim from its build.
    let hearing = tokio::spawn(hear(context.clone(), request).instrument(span));
    hearing.await.map_err(Problem::internal)?
}

async fn hear(context: Context, request: PressRequest) -> Answer {
    let (outcome, app) = context.store.press(request).await?;
    let (status, deployment_id) = match outcome {
        ClaimOutcome::Won(claim) => {
            let deployment = claim.job.deployment;
            context.orchestrator.start(*claim);
            (StatusCode::ACCEPTED, deployment)
        }
        ClaimOutcome::Repeated(deployment) => (StatusCode::ACCEPTED, deployment),
        ClaimOutcome::Unchanged(deployment) => (StatusCode::OK, deployment),
        ClaimOutcome::Conflict(conflict) => {
            tracing::info!(?conflict, "not accepted");
            return Err(ApiError::Conflict(Box::new(ConflictReply::new(conflict, app))));
        }
    };
    tracing::Span::current().record("deployment", tracing::field::display(deployment_id));
    tracing::info!(%status, "accepted");
    let app = app.ok_or_else(|| Problem::internal("an accepted press has no app"))?;
    Ok((status, Json(Accepted { deployment_id, unchanged: status == StatusCode::OK, app })))
}

/// A request with no key is a press of its own, which can't be retried.
fn idempotency_key(headers: &HeaderMap) -> Reply<String> {
    match headers.get(IDEMPOTENCY_KEY).map(|key| key.to_str()) {
        None => Ok(PressId::random().to_string()),
        Some(Ok(key)) if (1..=KEY_BYTES).contains(&key.len()) => Ok(key.into()),
        Some(_) => Err(invalid_request("an Idempotency-Key is 1 to 255 ASCII characters")),
    }
}
