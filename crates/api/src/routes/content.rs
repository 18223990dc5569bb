//! Moving content, in packs.

use std::time::Duration;

use axum::{
    Json,
    body::{Body, HttpBody},
    extract::State,
    http::StatusCode,
};
use bytes::Bytes;
use futures_util::StreamExt;
use shiponce_content::pack;
use shiponce_protocol::{AppId, Code, Hashes, Problem, limits};
use shiponce_store::AppContent;

use crate::{
    Context,
    auth::{Publishes, Reads},
    reply::{JsonBody, Reply, invalid_request},
};

/// An upload is given up when nothing arrives for this long, never because it is slow.
const IDLE_UPLOAD: Duration = Duration::from_secs(60);

/// Says which of these objects the app lacks.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/missing",
    params(("app_id" = AppId, Path)),
    request_body = Hashes,
    responses(
        (status = 200, description = "Those that it lacks", body = Hashes),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn find_missing(
    State(context): State<Context>,
    Publishes(app): Publishes,
    JsonBody(Hashes { hashes }): JsonBody<Hashes>,
) -> Reply<Json<Hashes>> {
    Ok(Json(Hashes { hashes: context.store.content(app).missing(&hashes).await? }))
}

/// Stores a pack. Of an upload that breaks off, the whole objects are kept.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/packs",
    params(("app_id" = AppId, Path)),
    request_body(content_type = "application/octet-stream"),
    responses(
        (status = 204, description = "Stored"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn upload_pack(
    State(context): State<Context>,
    Publishes(app): Publishes,
    body: Body,
) -> Reply<StatusCode> {
    // A task of its own, which goes on when the connection is lost.
    let receiving = tokio::spawn(receive(context.store.content(app), body));
    receiving.await.map_err(Problem::internal)?
}

async fn receive(content: AppContent, body: Body) -> Reply<StatusCode> {
    let too_large = || {
        let message = format!("The pack is larger than {} MiB", limits::PACK_BYTES >> 20);
        Problem::new(Code::TooLarge, message, "Send its objects in several packs")
    };
    let stated = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if stated > limits::PACK_BYTES {
        return Err(too_large().into());
    }
    let (mut pack, mut parts) = (Vec::with_capacity(stated), body.into_data_stream());
    let is_whole = loop {
        match tokio::time::timeout(IDLE_UPLOAD, parts.next()).await {
            Ok(Some(Ok(part))) if pack.len() + part.len() > limits::PACK_BYTES => {
                return Err(too_large().into());
            }
            Ok(Some(Ok(part))) => pack.extend_from_slice(&part),
            Ok(None) => break true,
            Ok(Some(Err(_))) | Err(_) => break false,
        }
    };
    content.put_pack(pack.into()).await?;
    if is_whole { Ok(StatusCode::NO_CONTENT) } else { Err(invalid_request("its body broke off")) }
}

/// Returns a pack of these snapshots and trees: names and sizes, but no file's bytes.
#[utoipa::path(
    post,
    path = "/v1/apps/{app_id}/outlines",
    params(("app_id" = AppId, Path)),
    request_body = Hashes,
    responses(
        (status = 200, description = "A pack", content_type = "application/octet-stream"),
        (status = "default", description = "An error", body = Problem),
    )
)]
pub async fn read_outlines(
    State(context): State<Context>,
    Reads(app): Reads,
    JsonBody(Hashes { mut hashes }): JsonBody<Hashes>,
) -> Reply<Bytes> {
    hashes.sort_unstable();
    hashes.dedup();
    Ok(pack::encode(&context.store.content(app).outlines(&hashes).await?))
}
