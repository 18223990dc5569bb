//! The one connection on which a replica hears of commits, its own among them.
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

use shiponce_protocol::{Code, Problem, Result};
use tokio::{
    sync::{mpsc, oneshot},
    task::AbortHandle,
    time::{sleep, timeout},
};
use tokio_postgres::{Client, Statement};

use super::{connect::Address, out_of_reach, problem};
use crate::{Change, changes::Changes};

const CHANNEL: &str = "shiponce";
/// The longest that visitors wait for a database that has gone silent.
const PATIENCE: Duration = Duration::from_secs(3);
/// A connection can break without a word, so a quiet one is tried this often.
const PROBE_EVERY: Duration = Duration::from_secs(5);
const RECONNECT_EVERY: Duration = Duration::from_millis(250);

const FIRST_ECHO: Duration = Duration::from_secs(15);

type Question = oneshot::Sender<u64>;

/// The statement that announces a change once its transaction commits.
pub fn notify(change: Change) -> String {
    // A change holds at most a UUID, so there is nothing to quote, and no payload is too long.
    format!("NOTIFY {CHANNEL}, '{}';", serde_json::json!(change))
}

/// A pooler in transaction mode accepts `LISTEN`, and then passes nothing on.
pub async fn require_echo(other: &Client, changes: &Arc<Changes>) -> Result<()> {
    let mut heard = changes.watch(Change::Notices);
    other.batch_execute(&notify(Change::Notices)).await.map_err(problem)?;
    timeout(FIRST_ECHO, heard.changed()).await.map_err(|_| {
        let message = "The database's notifications do not reach this server";
        let hint = "Connect to PostgreSQL itself, or put the pooler in session mode";
        Problem::new(Code::InvalidRequest, message, hint)
    })
}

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
