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
}

impl From<Events> for Bytes {
    fn from(events: Events) -> Self {
        events.0.into()
    }
}

/// Streams `batches` until they end or `until` resolves, with a comment whenever all is quiet.
pub fn respond(
    batches: impl Stream<Item = Bytes> + Send + 'static,
    until: impl Future<Output = ()> + Send + 'static,
) -> Response {
    let chunks = stream::unfold(Box::pin(batches.take_until(until)), |mut batches| async move {
        let next = tokio::time::timeout(Duration::from_millis(KEEP_ALIVE_MS), batches.next()).await;
        Some((Ok::<_, Infallible>(next.unwrap_or(Some(":\n\n".into()))?), batches))
    });
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        // Or a proxy in front of us holds the events back, to compress them or to fill a buffer.
        (header::CACHE_CONTROL.as_str(), "no-store, no-transform"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(chunks)).into_response()
}
