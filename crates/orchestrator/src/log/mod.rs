//! A deployment's log on its way to the store: masked, numbered, and written in batches.

pub mod forms;
mod lines;
pub mod mask;

use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use shiponce_protocol::{LineKind, LogLine, Millis, limits};
use shiponce_store::{Claim, ClaimError};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    sync::Notify,
    time::{Instant, sleep, timeout},
};

use self::{lines::LineSplitter, mask::Secrets};

/// What a line costs beside its text, so that empty lines count towards the limits too.
const LINE_OVERHEAD: u64 = 32;
/// With this much waiting for the store, the step is not read any further.
const BACKLOG_BYTES: u64 = 4 << 20;
/// A whole line whose last letters may begin a value waits this long for the rest of it.
const BLINK: Duration = Duration::from_millis(2);
/// An unfinished line is shown once the step has been quiet for this long,
const QUIET: Duration = Duration::from_millis(300);
/// or, as with a progress bar, once it has been growing for this long.
const LONGEST_UNSEEN: Duration = Duration::from_secs(2);
/// How long the store may refuse a batch before the build fails.
const PATIENCE: Duration = Duration::from_secs(20);
/// The lines that are kept to explain a failure.
const LAST_LINES: usize = 30;

#[derive(Default)]
struct Backlog {
    lines: Vec<LogLine>,
    bytes: u64,
    numbered: u64,
    output_bytes: u64,
    closed: bool,
}

impl Backlog {
    fn add(&mut self, kind: LineKind, text: String, at: Millis) {
        self.numbered += 1;
        self.bytes += cost(&text);
        self.lines.push(LogLine { number: self.numbered, at, kind, text });
    }

    fn add_output(&mut self, text: String, at: Millis) {
        if self.output_bytes > limits::LOG_BYTES {
            return;
        }
        self.output_bytes += cost(&text);
        if self.output_bytes <= limits::LOG_BYTES {
            self.add(LineKind::Output, text, at);
        } else {
            let limit = limits::LOG_BYTES >> 20;
            let note = format!(
                "The log has reached {limit} MiB. The build goes on, and the rest of its output is not kept"
            );
            self.add(LineKind::Note, note, at);
        }
    }
}

fn cost(text: &str) -> u64 {
    text.len() as u64 + LINE_OVERHEAD
}

pub struct Log {
    pub secrets: Secrets,
    backlog: Mutex<Backlog>,
    added: Notify,
    taken: Notify,
}

impl Log {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, backlog: Mutex::default(), added: Notify::new(), taken: Notify::new() }
    }

    pub fn say(&self, kind: LineKind, text: &str) {
        let (text, at) = (self.secrets.mask(text), Timestamp::now().as_millisecond());
        let mut backlog = self.backlog.lock();
        text.lines().for_each(|line| backlog.add(kind, line.to_owned(), at));
        self.added.notify_one();
    }

    /// Logs a step's output until it ends, or `give_up` does. Returns its last lines.
    pub async fn copy(
        &self,
        mut output: impl AsyncRead + Unpin,
        give_up: impl Future<Output = ()>,
    ) -> Vec<String> {
        let mut give_up = std::pin::pin!(give_up);
        let (mut masker, mut splitter) = (self.secrets.masker(), LineSplitter::default());
        let mut last_lines = Vec::new();
        let mut buffer = vec![0; 64 << 10];
        let mut unseen_since: Option<Instant> = None;
        let mut ends_a_line = false;
        let held = loop {
            let reading = async {
                tokio::select! {
                    biased;
                    read = output.read(&mut buffer) => Some(read.unwrap_or(0)),
                    () = &mut give_up => None,
                }
            };
            let read = match unseen_since {
                Some(since) if since.elapsed() >= LONGEST_UNSEEN => None,
                Some(_) => timeout(if ends_a_line { BLINK } else { QUIET }, reading).await.ok(),
                None => Some(reading.await),
            };
            let lines = match read {
                // Cut off, perhaps in the middle of a value.
                Some(None) => break masker.pause().unwrap_or_default(),
                Some(Some(0)) => break masker.finish(),
                Some(Some(count)) => {
                    ends_a_line = buffer[count - 1] == b'\n';
                    let lines = splitter.push(&masker.push(&buffer[..count]));
                    unseen_since =
                        unseen_since.filter(|_| lines.is_empty()).or(Some(Instant::now()));
                    lines
                }
                None => {
                    unseen_since = None;
                    let Some(held) = masker.pause() else { continue };
                    [splitter.push(&held), splitter.pause()].concat()
                }
            };
            self.add_output(lines, &mut last_lines).await;
        };
        let lines = [splitter.push(&held), splitter.finish()].concat();
        self.add_output(lines, &mut last_lines).await;
        last_lines
    }

    async fn add_output(&self, lines: Vec<String>, last_lines: &mut Vec<String>) {
        if lines.is_empty() {
            return;
        }
        last_lines.extend_from_slice(&lines[lines.len().saturating_sub(LAST_LINES)..]);
        last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
        loop {
            let taken = self.taken.notified();
            {
                let mut backlog = self.backlog.lock();
                if backlog.closed {
                    return;
                }
                if backlog.bytes < BACKLOG_BYTES {
                    let at = Timestamp::now().as_millisecond();
                    lines.into_iter().for_each(|text| backlog.add_output(text, at));
                    return self.added.notify_one();
                }
            }
            taken.await;
        }
    }

    /// No more lines will come.
    pub fn close(&self) {
        self.backlog.lock().closed = true;
        self.added.notify_one();
        self.taken.notify_waiters();
    }

    /// Stores lines until the log is closed. A batch is whatever came during the write before it.
    pub async fn store(&self, claim: &Claim) -> Result<(), ClaimError> {
        loop {
            let (batch, closed) = {
                let mut backlog = self.backlog.lock();
                backlog.bytes = 0;
                (std::mem::take(&mut backlog.lines), backlog.closed)
            };
            self.taken.notify_waiters();
            if !batch.is_empty() {
                append(claim, &batch).await.inspect_err(|_| self.close())?;
            }
            if closed {
                return Ok(());
            }
            self.added.notified().await;
        }
    }
}

async fn append(claim: &Claim, batch: &[LogLine]) -> Result<(), ClaimError> {
    // A database that restarts is waited for as long as the claim would last.
    let give_up_at = Instant::now() + claim.lease().unwrap_or(PATIENCE);
    loop {
        match claim.append_log(batch).await {
            Err(ClaimError::Store(problem)) if Instant::now() < give_up_at => {
                tracing::warn!(%problem, "can't store the log; trying again");
                sleep(Duration::from_millis(500)).await;
            }
            outcome => return outcome,
        }
    }
}
