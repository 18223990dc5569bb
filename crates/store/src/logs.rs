//! Build logs, stored as chunks of numbered lines.

use shiponce_protocol::{DeploymentId, LogEnd, LogLine, Problem, Result, Status, log_chunks};

use crate::{
    Change, Store, apps,
    database::{Mode, Transaction, Value, values},
    deployments,
};

const CHUNKS_PER_PAGE: u32 = 16;

pub struct LogPage {
    pub lines: Vec<LogLine>,
    /// Given only with the last page of a deployment that has ended.
    pub end: Option<LogEnd>,
}

impl Store {
    /// The next lines after the one numbered `after`.
    pub async fn read_log(&self, id: DeploymentId, after: u64) -> Result<LogPage> {
        self.transact(Mode::Read, move |tx| {
            // The state is read first: once it is final, no line can be added.
            let deployment = deployments::get(tx, id)?.report;
            let chunks = tx.query(
                "SELECT lines FROM log_chunks WHERE deployment_id = ?1 AND last_line > ?2
                 ORDER BY last_line LIMIT ?3",
                &values![id, after, CHUNKS_PER_PAGE],
            )?;
            let is_last_page = chunks.len() < CHUNKS_PER_PAGE as usize;
            let mut lines = Vec::new();
            for mut chunk in chunks {
                let chunk: Vec<LogLine> =
                    postcard::from_bytes(&chunk.next::<Vec<u8>>()?).map_err(Problem::internal)?;
                lines.extend(chunk.into_iter().filter(|line| line.number > after));
            }
            let end = if is_last_page && deployment.status != Status::Building {
                Some(LogEnd { app: apps::report(tx, deployment.app_id)?, deployment })
            } else {
                None
            };
            Ok(LogPage { lines, end })
        })
        .await
    }
}

/// Each chunk's last line number, and its bytes.
pub(crate) fn encode(lines: &[LogLine]) -> Vec<(u64, Vec<u8>)> {
    let encode = |chunk: &[LogLine]| {
        (chunk[chunk.len() - 1].number, postcard::to_stdvec(chunk).expect("plain data encodes"))
    };
    log_chunks(lines).map(encode).collect()
}

pub(crate) fn append(
    tx: &mut Transaction,
    id: DeploymentId,
    chunks: Vec<(u64, Vec<u8>)>,
) -> Result<()> {
    for (last_line, lines) in chunks {
        let [deployment, last_line] = values![id, last_line];
        tx.execute(
            "INSERT INTO log_chunks (deployment_id, last_line, lines) VALUES (?1, ?2, ?3)
             ON CONFLICT DO NOTHING",
            &[deployment, last_line, Value::Blob(lines)],
        )?;
    }
    tx.announce(Change::Log(id));
    Ok(())
}
