//! Reading and managing apps.

use axum::{Json, extract::State, response::Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use shiponce_protocol::{
    App, AppId, Code, ConflictReply, History, NameRequest, Problem, RuntimeLog, Slug,
    VariablesRequest,
};
use shiponce_store::{Change, Store};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use utoipa::IntoParams;

use crate::{
    Context,
    reply::{JsonBody, Path, Query, Reply},
    stream::{Events, respond},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AppFilter {
    /// Only the app with this link name.
    slug: Option<Slug>,
}

/// Lists the apps.
#[utoipa::path(
    get,
    path = "/v1/apps",
    params(AppFilter),
    responses(
        (status = 200, description = "The apps", body = Vec<App>),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn list_apps(
    State(context): State<Context>,
    Query(filter): Query<AppFilter>,
) -> Reply<Json<Vec<App>>> {
    Ok(Json(context.store.apps(filter.slug).await?))
}

/// Says what is live and what is running.
#[utoipa::path(
    get,
    path = "/v1/apps/{app_id}",
    params(("app_id" = AppId, Path)),
    responses(
        (status = 200, description = "The app", body = App),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn get_app(State(context): State<Context>, Path(app): Path<AppId>) -> Reply<Json<App>> {
    Ok(Json(context.store.app(app).await?))
}

/// Gives an app its link name, making the app if it is new.
#[utoipa::path(
    put,
    path = "/v1/apps/{app_id}",
    params(("app_id" = AppId, Path)),
    request_body = NameRequest,
    responses(
        (status = 200, description = "The app", body = App),
        (status = 409, description = "Another app has the name", body = ConflictReply),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn name_app(
    State(context): State<Context>,
    Path(app): Path<AppId>,
    JsonBody(NameRequest { slug }): JsonBody<NameRequest>,
) -> Reply<Json<App>> {
    Ok(Json(context.store.name_app(app, slug).await??))
}

/// Lists an app's deployments, newest first.
#[utoipa::path(
    get,
    path = "/v1/apps/{app_id}/deployments",
    params(("app_id" = AppId, Path)),
    responses(
        (status = 200, description = "The app and its deployments", body = History),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn get_history(
    State(context): State<Context>,
    Path(app): Path<AppId>,
) -> Reply<Json<History>> {
    Ok(Json(context.store.history(app).await?))
}

/// Sets and unsets variables. No route gives a value back.
#[utoipa::path(
    patch,
    path = "/v1/apps/{app_id}/variables",
    params(("app_id" = AppId, Path)),
    request_body = VariablesRequest,
    responses(
        (status = 200, description = "The app", body = App),
        (status = 409, description = "Another app has the name", body = ConflictReply),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn change_variables(
    State(context): State<Context>,
    Path(app): Path<AppId>,
    JsonBody(request): JsonBody<VariablesRequest>,
) -> Reply<Json<App>> {
    Ok(Json(context.store.change_variables(app, request).await??))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RuntimeLogPlace {
    /// The cursor of the last line that was seen.
    after: Option<String>,
}

/// Returns what the live container has printed lately.
#[utoipa::path(
    get,
    path = "/v1/apps/{app_id}/runtime-log",
    params(("app_id" = AppId, Path), RuntimeLogPlace),
    responses(
        (status = 200, description = "The lines", body = RuntimeLog),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn get_runtime_log(
    State(context): State<Context>,
    Path(app): Path<AppId>,
    Query(place): Query<RuntimeLogPlace>,
) -> Reply<Json<RuntimeLog>> {
    let live = context.store.app(app).await?.live.ok_or_else(|| {
        Problem::new(Code::NotFound, "Nothing of this app is running", "Publish it first")
    })?;
    Ok(Json(context.orchestrator.runtime_log(app, live.id, place.after.as_deref()).await?))
}

/// Streams every app as it stands, then each app again whenever it changes.
#[utoipa::path(
    get,
    path = "/v1/events",
    responses(
        (status = 200, description = "Events that hold an App", content_type = "text/event-stream"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn follow_apps(State(context): State<Context>) -> Reply<Response> {
    let changes = context.store.changes();
    let at_first = context.store.apps(None).await?;
    let later = stream::unfold((context.store, changes), |(store, mut changes)| async move {
        Some((changed_apps(&store, &mut changes).await?, (store, changes)))
    });
    let batches = stream::iter([at_first]).chain(later).map(|apps| {
        let mut events = Events::default();
        apps.iter().for_each(|app| events.push(None, None, app));
        events
    });
    Ok(respond(batches, context.stopped))
}

async fn changed_apps(store: &Store, changes: &mut Receiver<Change>) -> Option<Vec<App>> {
    loop {
        match changes.recv().await {
            Ok(Change::App(app)) => return store.app(app).await.ok().map(|app| vec![app]),
            Ok(Change::Log(_)) => {}
            Err(RecvError::Lagged(_)) => {
                *changes = changes.resubscribe();
                return store.apps(None).await.ok();
            }
            Err(RecvError::Closed) => return None,
        }
    }
}
