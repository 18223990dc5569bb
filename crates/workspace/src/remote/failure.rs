//! What it means when a request does not succeed.

use std::{error::Error, time::Duration};

use reqwest::{StatusCode, header::HeaderMap};
use shiponce_protocol::{Code, ConflictReply, Millis, Problem};

use crate::{now, server::Server};

const FIRST_PAUSE_MS: Millis = 1_000;
const LONGEST_PAUSE_MS: Millis = 30_000;
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub enum Failure {
    /// No Shiponce server answered, or it can't serve just now. It may have acted all the same.
    Offline {
        reason: Problem,
        retry_after: Option<Duration>,
    },
    Conflict(Box<ConflictReply>),
    Refused(Problem),
}

impl Failure {
    pub fn offline(server: &Server, cause: impl std::fmt::Display) -> Self {
        let hint = "Check the connection and the server's address";
        let reason =
            Problem::new(Code::Unreachable, format!("Can't reach {server}: {cause}"), hint);
        Self::Offline { reason, retry_after: None }
    }

    pub fn of_transport(server: &Server, error: &(dyn Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |&error| error.source()).last();
        let cause = root.unwrap_or(error).to_string();
        Self::offline(server, cause.split(" (os error").next().unwrap_or_default())
    }

    /// Only an error in our own shape is believed: a portal or a proxy can send any status.
    pub fn of_reply(server: &Server, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        if let (StatusCode::CONFLICT, Ok(reply)) = (status, serde_json::from_slice(body)) {
            return Self::Conflict(reply);
        }
        let is_passing = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        let failure = match serde_json::from_slice::<Problem>(body) {
            Ok(problem) if !is_passing || problem.code == Code::DiskFull => {
                return Self::Refused(problem);
            }
            Ok(problem) => Self::offline(server, problem.message),
            Err(_) if status == StatusCode::PAYLOAD_TOO_LARGE => {
                let message = format!("A proxy in front of {server} refuses large requests");
                let hint = "Let it pass request bodies of 64 MiB";
                return Self::Refused(Problem::new(Code::TooLarge, message, hint));
            }
            Err(_) if is_passing => Self::offline(server, format!("it answers {status}")),
            Err(_) => Self::foreign(server),
        };
        let retry_after = headers.get("retry-after").and_then(|value| {
            let text = value.to_str().ok()?;
            let at_date = || {
                httpdate::parse_http_date(text)
                    .ok()?
                    .duration_since(std::time::SystemTime::now())
                    .ok()
            };
            text.parse().map(Duration::from_secs).ok().or_else(at_date)
        });
        Self::Offline { reason: failure.into(), retry_after }
    }

    pub fn foreign(server: &Server) -> Self {
        Self::offline(server, "something else answers there, such as a network's login page")
    }
}

/// When to try again after `tries` failures: later each time, and never in step with others.
pub fn next_try(tries: u32, asked: Option<Duration>) -> Millis {
    let pause = (FIRST_PAUSE_MS << tries.min(8)).min(LONGEST_PAUSE_MS);
    let asked = asked.unwrap_or_default().min(LONGEST_ASKED_PAUSE).as_millis() as Millis;
    now() + asked.max(pause / 2) + fastrand::i64(0..=pause / 2)
}

/// Whether a time from [`next_try`] has come, or the clock has since been put back.
pub fn is_due(retry_at: Millis, set_at: Millis) -> bool {
    now() >= retry_at || now() < set_at
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Offline { reason: problem, .. } | Failure::Refused(problem) => problem,
            Failure::Conflict(reply) => reply.conflict.problem(),
        }
    }
}
