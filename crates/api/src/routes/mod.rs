//! The HTTP API. A route and its OpenAPI entry are declared together.

mod apps;
mod content;
mod deployments;
mod domains;
mod presses;
mod server;
mod tokens;

use axum::{
    Json, Router, http::StatusCode, middleware::from_fn_with_state, response::IntoResponse,
    routing::get,
};
use shiponce_protocol::{Code, Problem, VERSION};
use tower_http::decompression::RequestDecompressionLayer;
use utoipa::openapi::{
    Info, OpenApi,
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{Context, auth};

pub fn router(context: Context) -> Router {
    let guarded = OpenApiRouter::new()
        .routes(routes!(presses::publish_app))
        .routes(routes!(presses::switch_app))
        .routes(routes!(presses::withdraw_press))
        .routes(routes!(content::find_missing))
        .routes(routes!(content::upload_pack))
        .routes(routes!(content::read_outlines))
        .routes(routes!(apps::list_apps))
        .routes(routes!(apps::get_app, apps::name_app))
        .routes(routes!(apps::get_history))
        .routes(routes!(apps::change_variables))
        .routes(routes!(apps::get_runtime_log))
        .routes(routes!(apps::follow_apps))
        .routes(routes!(deployments::get_deployment))
        .routes(routes!(deployments::follow_log))
        .routes(routes!(deployments::cancel_deployment))
        .routes(routes!(domains::list_domains))
        .routes(routes!(domains::add_domain, domains::remove_domain))
        .routes(routes!(tokens::list_tokens, tokens::create_token))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(server::get_metrics))
        .routes(routes!(server::stop_local_server))
        .layer(RequestDecompressionLayer::new().pass_through_unaccepted(true))
        .route_layer(from_fn_with_state(context.clone(), auth::require_token));
    let (router, mut description) = OpenApiRouter::new()
        .routes(routes!(server::get_health))
        .routes(routes!(domains::approve_certificate))
        .merge(guarded)
        .split_for_parts();
    describe(&mut description);
    router
        .route("/openapi.json", get(Json(description)))
        .method_not_allowed_fallback(async || no_route(StatusCode::METHOD_NOT_ALLOWED, "method"))
        .fallback(async || no_route(StatusCode::NOT_FOUND, "path"))
        .with_state(context)
}

fn describe(api: &mut OpenApi) {
    api.info = Info::new("Shiponce", VERSION);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    api.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
}

fn no_route(status: StatusCode, part: &str) -> impl IntoResponse + use<> {
    let message = format!("The Shiponce API has no route with this {part}");
    let hint = "/openapi.json lists the routes. An app is reached by its own host name";
    (status, Json(Problem::new(Code::NotFound, message, hint)))
}
