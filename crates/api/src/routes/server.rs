//! Routes about the server itself.

use axum::{Json, extract::State, http::StatusCode};
use shiponce_protocol::{Code, Health, Problem, VERSION};

use crate::{Context, reply::Reply};

/// Says that the server is up.
#[utoipa::path(
    get,
    path = "/healthz",
    security(()),
    responses((status = 200, description = "It is up", body = Health))
)]
pub async fn get_health() -> Json<Health> {
    Json(Health { status: "ok".into(), version: VERSION.into() })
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
pub async fn stop_local_server(State(context): State<Context>) -> Reply<StatusCode> {
    if !context.local {
        let hint = "Stop it on its own machine, with SIGTERM";
        return Err(Problem::new(Code::Forbidden, "This is not a local server", hint).into());
    }
    context.stopping.cancel();
    Ok(StatusCode::ACCEPTED)
}
