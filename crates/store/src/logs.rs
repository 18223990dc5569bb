//! Build logs, stored as chunks of numbered lines.

use shiponce_protocol::{
    AppId, DeploymentId, LogEnd, LogLine, Problem, Result, Status, log_chunks,
};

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
        self.transact(Mode::Glance, move |tx| {
            // One statement, so a state that is final comes with all the lines that there will be.
            let rows = tx.query(
                "SELECT d.app_id, d.status, c.lines FROM deployments d LEFT JOIN (
                    SELECT last_line, lines FROM log_chunks
                    WHERE deployment_id = ?1 AND last_line > ?2 ORDER BY last_line LIMIT ?3
                 ) c ON TRUE WHERE d.id = ?1 ORDER BY c.last_line",
                &values![id, after, CHUNKS_PER_PAGE],
            )?;
            let is_last_page = rows.len() < CHUNKS_PER_PAGE as usize;
            let (mut state, mut lines) = (None::<(_, Status)>, Vec::new());
            for mut row in rows {
                state = Some((row.next()?, row.next()?));
                let Some(chunk) = row.next::<Option<Vec<u8>>>()? else { continue };
                let chunk: Vec<LogLine> =
                    postcard::from_bytes(&chunk).map_err(Problem::internal)?;
                lines.extend(chunk.into_iter().filter(|line| line.number > after));
            }
            let (app, status) = state.ok_or_else(|| deployments::not_found(id))?;
            let has_ended = is_last_page && status != Status::Building;
            Ok(LogPage { lines, end: has_ended.then(|| end(tx, app, id)).transpose()? })
        })
        .await
    }
}

fn end(tx: &mut Transaction, app: AppId, id: DeploymentId) -> Result<LogEnd> {
    let app = apps::report(tx, app)?;
    // The two agree: one that has ended and is not live can never become so.
    let deployment = match &app.live {
        Some(live) if live.id == id => live.clone(),
        _ => deployments::get(tx, id)?.report,
    };
    Ok(LogEnd { deployment, app })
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
