//! Uploading what the server lacks of a press's bytes.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use shiponce_content::{
    Kind,
    pack::{self, PackFile, Record},
};
use shiponce_protocol::{Hash, Result};

use crate::{
    Workspace,
    home::cannot,
    mirror::Press,
    outbox::Part,
    remote::{Answer, Remote},
    view::Upload,
};

/// While one batch travels, the server checks another and syncs a third to its disk.
const BATCHES_AT_ONCE: usize = 3;
const PROGRESS_EVERY: Duration = Duration::from_millis(100);

impl Workspace {
    pub(crate) async fn upload(&self, remote: &Remote, press: &Press) -> Answer<()> {
        let _turn = self.senders.acquire().await;
        // The rest goes first: an object must come after all that it names.
        for path in [Part::Rest, Part::Pack].map(|part| self.outbox_file(press.id, part)) {
            let opening = path.clone();
            if let Some(file) = self.blocking(move |_| Ok(PackFile::open(&opening).ok())).await? {
                self.upload_file(remote, press, file, &path).await?;
            }
        }
        Ok(())
    }

    async fn upload_file(
        &self,
        remote: &Remote,
        press: &Press,
        mut file: PackFile,
        path: &Path,
    ) -> Answer<()> {
        let mut records = std::mem::take(&mut file.records);
        let hashes: Vec<Hash> = records.iter().map(|record| record.hash).collect();
        let missing = remote.missing(press.app, &hashes).await?;
        records.retain(|record| missing.contains(&record.hash));
        let total_bytes = records.iter().map(Record::size).sum();
        // Chunks name nothing, so they may arrive in any order.
        let (chunks, ordered): (Vec<_>, _) = records
            .into_iter()
            .partition(|it| it.kind == Kind::Chunk && total_bytes > pack::BATCH_BYTES);

        let (file, sent) = (Arc::new(Mutex::new(file)), Arc::new(AtomicU64::new(0)));
        let sending = async {
            for (records, at_once) in [(chunks, BATCHES_AT_ONCE), (ordered, 1)] {
                let (mut batches, mut result) = (pack::batches(records).into_iter(), Ok(()));
                let mut on_their_way = FuturesUnordered::new();
                // After a failure no batch begins, but those on their way are let finish.
                loop {
                    let room = if result.is_ok() { at_once - on_their_way.len() } else { 0 };
                    for batch in batches.by_ref().take(room) {
                        let (file, path, sent) = (file.clone(), path.to_owned(), sent.clone());
                        let cut = move |_: &_| {
                            file.lock().cut(&batch).map_err(|error| cannot("read", &path, &error))
                        };
                        let count = move |bytes| _ = sent.fetch_add(bytes, Relaxed);
                        on_their_way.push(async move {
                            remote.upload(press.app, self.blocking(cut).await?, count).await
                        });
                    }
                    let Some(ended) = on_their_way.next().await else { break };
                    result = result.and(ended);
                }
                result?;
            }
            Ok(())
        };
        tokio::select! {
            uploaded = sending => uploaded,
            shown = self.show_progress(press, &sent, total_bytes) => Ok(shown?),
        }
    }

    async fn show_progress(&self, press: &Press, sent: &AtomicU64, total_bytes: u64) -> Result<()> {
        loop {
            tokio::time::sleep(PROGRESS_EVERY).await;
            let upload =
                Some(Upload { sent_bytes: sent.load(Relaxed).min(total_bytes), total_bytes });
            self.mirror.write(|db| db.change_press(press.id, |press| press.upload = upload))?;
        }
    }
}
