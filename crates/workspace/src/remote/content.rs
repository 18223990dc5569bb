//! Moving content to a server, and reading outlines back.

use std::{collections::HashSet, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::stream;
use reqwest::{Body, StatusCode, header};
use shiponce_content::{Object, pack};
use shiponce_protocol::{AppId, Hash, Hashes, Problem, limits};
use tokio::{sync::Notify, task::spawn_blocking, time::timeout};

use super::{Answer, Failure, Remote};

const SLICE_BYTES: usize = 128 << 10;
/// It also covers what the system has buffered, and the server's writing of the pack.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(30);

impl Remote {
    pub async fn missing(&self, app: AppId, hashes: &[Hash]) -> Answer<HashSet<Hash>> {
        let mut missing = HashSet::new();
        for part in hashes.chunks(limits::HASHES_PER_REQUEST / 8) {
            let request = self.post(&format!("apps/{app}/missing"));
            missing.extend(
                self.json::<Hashes>(request.json(&Hashes { hashes: part.into() })).await?.hashes,
            );
        }
        Ok(missing)
    }

    /// `sent` is told how much of the pack each slice stands for, as it leaves.
    pub async fn upload(
        &self,
        app: AppId,
        mut pack: Bytes,
        sent: impl Fn(u64) + Send + 'static,
    ) -> Answer<()> {
        let (mut request, whole) = (self.post(&format!("apps/{app}/packs")), pack.len() as u64);
        // Compressing is faster than a network, and slower than loopback.
        if !self.is_loopback() {
            let compressing = spawn_blocking(move || zstd::bulk::compress(&pack, 1));
            pack = compressing.await.map_err(Problem::internal)?.map_err(Problem::internal)?.into();
            request = request.header(header::CONTENT_ENCODING, "zstd");
        }
        let (length, moved) = (pack.len(), Arc::new(Notify::new()));
        let moving = moved.clone();
        let slices = (0..length).step_by(SLICE_BYTES).map(move |start| {
            let slice = pack.slice(start..length.min(start + SLICE_BYTES));
            moving.notify_one();
            sent(slice.len() as u64 * whole / length as u64);
            Ok::<_, std::io::Error>(slice)
        });
        let request = request.header(header::CONTENT_LENGTH, length);
        let idle = async { while timeout(UPLOAD_PATIENCE, moved.notified()).await.is_ok() {} };
        let answer = tokio::select! {
            response = request.body(Body::wrap_stream(stream::iter(slices))).send() => {
                self.successful(response).await
            }
            () = idle => Err(self.silent()),
        };
        self.noted(answer.and_then(|response| match response.status() {
            StatusCode::NO_CONTENT => Ok(()),
            _ => Err(Failure::foreign(&self.server)),
        }))
    }

    /// Snapshots and trees, but no file's bytes.
    pub async fn outlines(&self, app: AppId, hashes: Vec<Hash>) -> Answer<Vec<Object>> {
        let request = self.post(&format!("apps/{app}/outlines")).json(&Hashes { hashes });
        let pack = Bytes::from(self.body(self.send(request).await?).await?);
        let records = pack::records(&pack).map_err(|_| Failure::foreign(&self.server))?;
        Ok(records.iter().map(|record| record.object(&pack)).collect())
    }
}
