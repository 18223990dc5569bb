//! Server-sent events. Each stream reads from the store at its own pace, so a slow follower holds
//! up nobody, and a batch of events is one write.

use std::{convert::Infallible, io::Write, time::Duration};

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde::Serialize;
use shiponce_protocol::KEEP_ALIVE_MS;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Events(Vec<u8>);

impl Events {
    pub fn push(&mut self, name: Option<&str>, id: Option<u64>, data: &impl Serialize) {
        let write = |to: &mut Vec<u8>| -> std::io::Result<()> {
            name.map_or(Ok(()), |name| writeln!(to, "event: {name}"))?;
            id.map_or(Ok(()), |id| writeln!(to, "id: {id}"))?;
            // JSON has no raw line break, so no text in it can start a field of its own.
            to.write_all(b"data: ")?;
            serde_json::to_writer(&mut *to, data)?;
            to.write_all(b"\n\n")
        };
        write(&mut self.0).expect("plain data encodes");
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Streams `batches` until they end or `until` is cancelled, with a comment whenever all is quiet.
pub fn respond(
    batches: impl Stream<Item = Events> + Send + 'static,
    until: CancellationToken,
) -> Response {
    let chunks = stream::unfold((Box::pin(batches), until), |(mut batches, until)| async move {
        let chunk = tokio::select! {
            biased;
            batch = batches.next() => Bytes::from(batch?.0),
            () = until.cancelled() => return None,
            () = tokio::time::sleep(Duration::from_millis(KEEP_ALIVE_MS)) => ":\n\n".into(),
        };
        Some((Ok::<_, Infallible>(chunk), (batches, until)))
    });
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        (header::CACHE_CONTROL.as_str(), "no-store"),
        // Or nginx, in front of us, holds the events back.
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(chunks)).into_response()
}
