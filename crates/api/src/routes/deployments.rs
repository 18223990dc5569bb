//! Following and canceling a deployment.

use std::time::Duration;

use axum::{Json, extract::State, http::HeaderMap, response::Response};
use shiponce_protocol::{CancelRequest, Deployment, DeploymentId, Problem, Scope, Status};
use shiponce_store::Change;

use crate::{
    Context,
    auth::Caller,
    reply::{JsonBody, Path, Reply, invalid_request},
    stream::respond,
};

/// How long a cancel waits to see the build end before it answers. The cancel stands either way.
const CANCEL_WAIT: Duration = Duration::from_secs(8);

/// Says how a deployment stands.
#[utoipa::path(
    get,
    path = "/v1/deployments/{id}",
    params(("id" = DeploymentId, Path)),
    responses(
        (status = 200, description = "The deployment", body = Deployment),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn get_deployment(
    State(context): State<Context>,
    caller: Caller,
    Path(id): Path<DeploymentId>,
) -> Reply<Json<Deployment>> {
    Ok(Json(allowed(&context, &caller, Scope::Read, id).await?))
}

async fn allowed(
    context: &Context,
    caller: &Caller,
    scope: Scope,
    id: DeploymentId,
) -> Reply<Deployment> {
    let deployment = context.store.deployment(id).await?;
    caller.require(scope, Some(deployment.app_id))?;
    Ok(deployment)
}

/// Streams the log: one event for each line, whose ID is the line's number, then one named `end`.
#[utoipa::path(
    get,
    path = "/v1/deployments/{id}/log",
    params(("id" = DeploymentId, Path), ("Last-Event-ID" = Option<u64>, Header)),
    responses(
        (status = 200, description = "The log", content_type = "text/event-stream"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn follow_log(
    State(context): State<Context>,
    caller: Caller,
    Path(id): Path<DeploymentId>,
    headers: HeaderMap,
) -> Reply<Response> {
    let after = match headers.get("last-event-id").filter(|value| !value.is_empty()) {
        Some(value) => (value.to_str().ok().and_then(|text| text.parse().ok()))
            .ok_or_else(|| invalid_request("Last-Event-ID is not the number of a line"))?,
        None => 0,
    };
    allowed(&context, &caller, Scope::Read, id).await?;
    let batches = context.tails.clone().follow(context.store.clone(), id, after);
    Ok(respond(batches, caller.dismissed(context)))
}

/// Stops a running deployment, for everybody who follows it.
#[utoipa::path(
    post,
    path = "/v1/deployments/{id}/cancel",
    params(("id" = DeploymentId, Path)),
    request_body = CancelRequest,
    responses(
        (status = 200, description = "It will never be served", body = Deployment),
        (status = 409, description = "It had already ended: `too_late`", body = Problem),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn cancel_deployment(
    State(context): State<Context>,
    caller: Caller,
    Path(id): Path<DeploymentId>,
    JsonBody(CancelRequest { actor }): JsonBody<CancelRequest>,
) -> Reply<Json<Deployment>> {
    allowed(&context, &caller, Scope::Publish, id).await?;
    let mut watch = context.store.watch(Change::Log(id));
    context.store.request_cancel(id, caller.actor(actor)).await?;
    let deadline = tokio::time::Instant::now() + CANCEL_WAIT;
    loop {
        let deployment = context.store.deployment(id).await?;
        if deployment.status != Status::Building
            || tokio::time::timeout_at(deadline, watch.changed()).await.is_err()
        {
            return Ok(Json(deployment));
        }
    }
}
