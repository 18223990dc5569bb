//! The one connection on which a replica hears of the others' commits.
//!
//! A notification may come after somebody has been told "live". So a request for a site does not
//! rely on one: it asks for the routes' epoch, and all the requests that wait share one query.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use shiponce_protocol::Result;
use tokio::{
    sync::{mpsc, oneshot},
    task::AbortHandle,
    time::{sleep, timeout},
};
use tokio_postgres::{Client, Statement};

use super::{connect::Address, out_of_reach, problem};
use crate::changes::Changes;

pub const CHANNEL: &str = "shiponce";
/// The longest that visitors wait for a database that has gone silent.
const PATIENCE: Duration = Duration::from_secs(3);
/// A connection can break without a word, so a quiet one is tried this often.
const PROBE_EVERY: Duration = Duration::from_secs(5);
const RECONNECT_EVERY: Duration = Duration::from_millis(250);

type Question = oneshot::Sender<u64>;

pub struct Listener {
    questions: mpsc::UnboundedSender<Question>,
    is_connected: Arc<AtomicBool>,
    task: AbortHandle,
}

impl Listener {
    pub async fn start(address: Address, changes: Arc<Changes>) -> Result<Self> {
        let mut line = Line::open(&address, &changes).await?;
        let (questions, mut asked) = mpsc::unbounded_channel();
        let is_connected = Arc::new(AtomicBool::new(true));
        let flag = is_connected.clone();
        let task = tokio::spawn(async move {
            loop {
                line.listen(&changes, &mut asked).await;
                flag.store(false, Relaxed);
                // Nobody is to wait for a log line or a revocation that this replica can't hear.
                changes.announce_all([]);
                tracing::warn!("lost the database; serving what was last known");
                line = tokio::select! {
                    line = Line::reopen(&address, &changes) => line,
                    // A question that is dropped is answered with an error at once.
                    () = async { while asked.recv().await.is_some() {} } => return,
                };
                flag.store(true, Relaxed);
                tracing::info!("the database is back");
            }
        });
        Ok(Self { questions, is_connected, task: task.abort_handle() })
    }

    pub async fn routes_epoch(&self) -> Result<u64> {
        let (question, answer) = oneshot::channel();
        let _ = self.questions.send(question);
        answer.await.map_err(|_| out_of_reach("the connection is lost"))
    }

    pub fn is_connected(&self) -> bool {
        self.is_connected.load(Relaxed)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Line {
    client: Client,
    notifications: mpsc::UnboundedReceiver<String>,
    read_epoch: Statement,
}

impl Line {
    async fn open(address: &Address, changes: &Changes) -> Result<Self> {
        let (client, notifications) = address.connect().await?;
        client.batch_execute(&format!("LISTEN {CHANNEL}")).await.map_err(problem)?;
        // What was committed before this moment was not heard, so everybody reads again.
        let apps = client.query("SELECT id FROM apps", &[]).await.map_err(problem)?;
        changes.announce_all(apps.iter().filter_map(|row| row.get::<_, &str>(0).parse().ok()));
        let read_epoch = client.prepare("SELECT routes_epoch FROM shiponce").await;
        Ok(Self { read_epoch: read_epoch.map_err(problem)?, client, notifications })
    }

    async fn reopen(address: &Address, changes: &Changes) -> Self {
        loop {
            if let Ok(Ok(line)) = timeout(PATIENCE * 4, Self::open(address, changes)).await {
                return line;
            }
            sleep(RECONNECT_EVERY).await;
        }
    }

    /// Returns when the connection is lost.
    async fn listen(mut self, changes: &Changes, asked: &mut mpsc::UnboundedReceiver<Question>) {
        let hearing = async {
            while let Some(payload) = self.notifications.recv().await {
                if let Ok(change) = serde_json::from_str(&payload) {
                    changes.announce(change);
                }
            }
        };
        let answering = async {
            let mut waiting = Vec::new();
            loop {
                // Taken before the query is sent, so that no answer is older than its question.
                let _ = timeout(PROBE_EVERY, asked.recv_many(&mut waiting, 4096)).await;
                let reading = self.client.query_one(&self.read_epoch, &[]);
                let Ok(Ok(row)) = timeout(PATIENCE, reading).await else { return };
                for question in waiting.drain(..) {
                    let _ = question.send(row.get::<_, i64>(0) as u64);
                }
            }
        };
        tokio::select! {
            () = hearing => {}
            () = answering => {}
        }
    }
}
