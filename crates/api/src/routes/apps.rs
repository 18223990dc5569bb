//! Reading and managing apps.

use axum::{Json, extract::State, response::Response};
use bytes::Bytes;
use futures_util::{StreamExt, future::ready, stream};
use serde::Deserialize;
use shiponce_protocol::{
    App, AppId, Code, ConflictReply, History, NameRequest, Problem, RuntimeLog, Scope, Slug,
    VariablesRequest,
};
use shiponce_store::{Change, Store};
use tokio::sync::broadcast::{Receiver, error::RecvError};
use utoipa::IntoParams;

use crate::{
    Context,
    auth::{Caller, Publishes, Reads},
    reply::{JsonBody, Query, Reply},
    stream::{Events, respond},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AppFilter {
    /// Only the app with this link name.
    slug: Option<Slug>,
}

/// Lists the apps that the token may see.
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
    caller: Caller,
    Query(filter): Query<AppFilter>,
) -> Reply<Json<Vec<App>>> {
    let mut apps = context.store.apps(filter.slug).await?;
    apps.retain(|app| caller.may(Scope::Read, Some(app.id)));
    Ok(Json(apps))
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
pub async fn get_app(State(context): State<Context>, Reads(app): Reads) -> Reply<Json<App>> {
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
    Publishes(app): Publishes,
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
    Reads(app): Reads,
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
    Publishes(app): Publishes,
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
    Reads(app): Reads,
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
pub async fn follow_apps(State(context): State<Context>, caller: Caller) -> Reply<Response> {
    let changes = context.store.changes();
    let at_first = context.store.apps(None).await?;
    let later =
        stream::unfold((context.store.clone(), changes), |(store, mut changes)| async move {
            Some((changed_apps(&store, &mut changes).await?, (store, changes)))
        });
    let until = caller.clone().dismissed(context);
    let batches = stream::iter([at_first]).chain(later).map(move |apps| {
        let mut events = Events::default();
        let visible = apps.iter().filter(|app| caller.may(Scope::Read, Some(app.id)));
        visible.for_each(|app| events.push(None, None, app));
        Bytes::from(events)
    });
    Ok(respond(batches.filter(|batch| ready(!batch.is_empty())), until))
}

async fn changed_apps(store: &Store, changes: &mut Receiver<Change>) -> Option<Vec<App>> {
    loop {
        match changes.recv().await {
            Ok(Change::App(app)) => return store.app(app).await.ok().map(|app| vec![app]),
            Ok(_) => {}
            Err(RecvError::Lagged(_)) => {
                *changes = changes.resubscribe();
                return store.apps(None).await.ok();
            }
            Err(RecvError::Closed) => return None,
        }
    }
}
