//! Routes about the server itself.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
};
use shiponce_protocol::{Code, Health, Problem, Scope, VERSION};

use crate::{
    Context,
    auth::{Caller, Operator},
    reply::Reply,
};

/// Says that the server is up. One that has lost its database still serves sites, so it is.
#[utoipa::path(
    get,
    path = "/healthz",
    security(()),
    responses(
        (status = 200, description = "The status is `ok` or `no_database`", body = Health),
        (status = 503, description = "A team server is stopping", body = Problem),
    )
)]
pub async fn get_health(State(context): State<Context>) -> Reply<Json<Health>> {
    if !context.local {
        context.refuse_if_stopping()?;
    }
    let status = if context.store.is_connected() { "ok" } else { "no_database" };
    Ok(Json(Health { status: status.into(), version: VERSION.into() }))
}

/// Returns this replica's metrics, for Prometheus.
#[utoipa::path(
    get,
    path = "/metrics",
    responses(
        (status = 200, description = "The metrics", content_type = "application/openmetrics-text"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn get_metrics(
    State(context): State<Context>,
    caller: Caller,
) -> Reply<impl IntoResponse> {
    caller.require(Scope::Read, None)?;
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, media_type)], context.metrics.text()))
}

/// Asks a local server to stop, once its builds have had their grace period.
#[utoipa::path(
    post,
    path = "/v1/local/stop",
    responses(
        (status = 202, description = "It is stopping"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn stop_local_server(State(context): State<Context>, _: Operator) -> Reply<StatusCode> {
    if !context.local {
        let hint = "Stop it on its own machine, with SIGTERM";
        return Err(Problem::new(Code::Forbidden, "This is not a local server", hint).into());
    }
    context.stopping.cancel();
    Ok(StatusCode::ACCEPTED)
}
