//! Following and canceling a deployment.

use std::time::Duration;

use axum::{Extension, Json, extract::State, http::HeaderMap, response::Response};
use futures_util::stream;
use shiponce_protocol::{CancelRequest, Deployment, DeploymentId, LOG_END_EVENT, Problem, Status};
use shiponce_store::{LogWatch, Store};

use crate::{
    Context,
    auth::Caller,
    reply::{JsonBody, Path, Reply, invalid_request},
    stream::{Events, respond},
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
    Path(id): Path<DeploymentId>,
) -> Reply<Json<Deployment>> {
    Ok(Json(context.store.deployment(id).await?))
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
    Path(id): Path<DeploymentId>,
    headers: HeaderMap,
) -> Reply<Response> {
    let after = match headers.get("last-event-id").filter(|value| !value.is_empty()) {
        Some(value) => (value.to_str().ok().and_then(|text| text.parse().ok()))
            .ok_or_else(|| invalid_request("Last-Event-ID is not the number of a line"))?,
        None => 0,
    };
    context.store.deployment(id).await?;
    let follower = Follower { watch: context.store.watch_log(id), store: context.store, id, after };
    let batches = stream::unfold(Some(follower), async |follower| follower?.next().await);
    Ok(respond(batches, context.stopped))
}

struct Follower {
    store: Store,
    watch: LogWatch,
    id: DeploymentId,
    after: u64,
}

impl Follower {
    /// The next events and, unless they are the last, the follower. A read that fails ends the
    /// stream with no final event, and the client resumes.
    async fn next(mut self) -> Option<(Events, Option<Self>)> {
        loop {
            let page = self.store.read_log(self.id, self.after).await.ok()?;
            let mut events = Events::default();
            for line in &page.lines {
                events.push(None, Some(line.number), line);
                self.after = line.number;
            }
            if let Some(end) = page.end {
                events.push(Some(LOG_END_EVENT), None, &end);
                return Some((events, None));
            }
            if !events.is_empty() {
                return Some((events, Some(self)));
            }
            self.watch.changed().await;
        }
    }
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
    Extension(caller): Extension<Caller>,
    Path(id): Path<DeploymentId>,
    JsonBody(CancelRequest { actor }): JsonBody<CancelRequest>,
) -> Reply<Json<Deployment>> {
    let mut watch = context.store.watch_log(id);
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
