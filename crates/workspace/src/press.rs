//! The rules of one press, as a pure function of its state and an event.
//!
//! ```text
//!            ┌── Queued ◀─┐        ┌── Behind ◀─┐
//!            ▼            │        ▼            │
//! press ─▶ Sending ───────┴─────────────────────┴─▶ Following ─▶ Done
//!            ▲            │                            │
//!            └── Held ◀───┴────── interrupted twice ───┘
//! ```
//!
//! A press that no deployment has yet is *waiting*: a newer press replaces it, and Discard
//! withdraws it. Events can arrive late, from a request that was under way when another process
//! changed the press, so each one applies only to the stages that it can truly follow.

use serde::{Deserialize, Serialize};
use shiponce_protocol::{
    Actor, Base, Code, Conflict, DeploymentId, LogEnd, Millis, PressId, Problem, Slug, Status,
    Target,
};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Stage {
    Sending,
    /// The server, or the host behind a release command, can't be reached.
    Queued {
        reason: Problem,
        retry_at: Millis,
    },
    /// It is next, behind a build of something else.
    Behind {
        deployment: DeploymentId,
    },
    /// A deployment does what it asks. It is `joined` if another press started that one.
    Following {
        deployment: DeploymentId,
        joined: bool,
    },
    /// It goes no further until the person chooses.
    Held {
        hold: Hold,
    },
    /// It is discarded, and the server has yet to be told.
    Withdrawing {
        retry_at: Millis,
    },
    Done {
        outcome: Outcome,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    LoginNeeded { problem: Problem },
    LiveChanged { deployment: DeploymentId, by: Actor, at: Millis },
    SlugTaken { slug: Slug, suggestion: Slug },
    Interrupted { deployment: DeploymentId, problem: Problem },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    Published {
        deployment: DeploymentId,
    },
    Followed {
        deployment: DeploymentId,
    },
    Unchanged {
        deployment: DeploymentId,
    },
    /// A newer press, as the server orders them, took its place.
    Superseded {
        deployment: Option<DeploymentId>,
    },
    /// A newer press of this workspace took its place.
    Replaced {
        by: PressId,
    },
    Failed {
        deployment: DeploymentId,
        problem: Problem,
    },
    Canceled {
        deployment: DeploymentId,
        problem: Problem,
    },
    Refused {
        problem: Problem,
    },
    Discarded,
}

/// How a deployment ended, for the presses that follow it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// Its content is being served.
    Served,
    /// It succeeded, but other content has gone live since.
    Overtaken {
        by: Option<DeploymentId>,
    },
    Failed(Problem),
    Canceled(Problem),
    Interrupted(Problem),
    HostUnreachable {
        reason: Problem,
        retry_at: Millis,
    },
}

impl Ending {
    /// `retry_at` is when to try again, if a release command's host could not be reached.
    pub fn of(LogEnd { deployment, app }: &LogEnd, retry_at: Millis) -> Self {
        let problem = || {
            let unexplained = || Problem::internal("the deployment ended with no reason");
            deployment.error.clone().unwrap_or_else(unexplained)
        };
        let is_served = deployment.target == Target::Preview
            || app.live.as_ref().and_then(|live| live.snapshot) == deployment.snapshot;
        match deployment.status {
            Status::Live => Self::Served,
            Status::Ready if is_served => Self::Served,
            Status::Ready => Self::Overtaken { by: app.last_change },
            Status::Failed if problem().code == Code::HostUnreachable => {
                Self::HostUnreachable { reason: problem(), retry_at }
            }
            Status::Failed | Status::Building => Self::Failed(problem()),
            Status::Canceled => Self::Canceled(problem()),
            Status::Interrupted => Self::Interrupted(problem()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Accepted(DeploymentId),
    Unchanged(DeploymentId),
    /// `prompt` says that the answer came within moments of the press itself.
    Conflicted {
        conflict: Conflict,
        prompt: bool,
    },
    Unreachable {
        reason: Problem,
        retry_at: Millis,
    },
    LoginRefused(Problem),
    Refused(Problem),
    Ended(DeploymentId, Ending),
    /// Its next try is due, or what held it back is mended.
    Resumed,
    Replaced(PressId),
    Discarded,
    /// The server knows of the discard. The press may have started a deployment before that.
    Withdrawn(Option<DeploymentId>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PressState {
    pub stage: Stage,
    /// Kept until the server's number for the press is known to be its true place in the order.
    pub base: Option<Base>,
    /// Deployments that ran this press and ended without a result.
    pub attempt: u32,
    pub interrupted: bool,
    /// Tries that did not get through.
    pub tries: u32,
}

impl Stage {
    /// Whether the press has no deployment yet, and still wants one.
    pub fn is_waiting(&self) -> bool {
        matches!(
            self,
            Self::Sending | Self::Queued { .. } | Self::Behind { .. } | Self::Held { .. }
        )
    }

    /// Whether the press moves on with no help from the person or the network.
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Sending | Self::Behind { .. } | Self::Following { .. })
    }

    /// The deployment whose end the press waits for.
    pub fn awaited(&self) -> Option<DeploymentId> {
        match self {
            Self::Behind { deployment } | Self::Following { deployment, .. } => Some(*deployment),
            _ => None,
        }
    }

    /// When it is tried again by itself, if it waits for a time.
    pub fn retry_at(&self) -> Option<Millis> {
        match self {
            Self::Queued { retry_at, .. } | Self::Withdrawing { retry_at } => Some(*retry_at),
            _ => None,
        }
    }
}

impl Hold {
    pub fn problem(&self) -> Problem {
        match self.clone() {
            Self::LoginNeeded { problem } | Self::Interrupted { problem, .. } => problem,
            Self::LiveChanged { deployment: deployment_id, by, at } => {
                Conflict::LiveChanged { deployment_id, by, at }.problem()
            }
            Self::SlugTaken { slug, suggestion } => {
                Conflict::SlugTaken { slug, suggestion }.problem()
            }
        }
    }
}

impl PressState {
    pub fn new(base: Base) -> Self {
        Self { stage: Stage::Sending, base: Some(base), attempt: 0, interrupted: false, tries: 0 }
    }

    /// False once the person has discarded it.
    pub fn is_wanted(&self) -> bool {
        !matches!(
            self.stage,
            Stage::Withdrawing { .. } | Stage::Done { outcome: Outcome::Discarded }
        )
    }

    pub fn after(mut self, event: Event) -> Self {
        let done = |outcome| Stage::Done { outcome };
        // A queued press hears answers too: a request can outlive the sender that gave up on it.
        let sending = matches!(self.stage, Stage::Sending | Stage::Queued { .. });
        self.stage = match (self.stage.clone(), event) {
            (_, Event::Accepted(deployment)) if sending => {
                self.base = None;
                Stage::Following { deployment, joined: false }
            }
            (_, Event::Unchanged(deployment)) if sending => done(Outcome::Unchanged { deployment }),
            (_, Event::Conflicted { conflict, prompt }) if sending => self.meet(conflict, prompt),
            (_, Event::Unreachable { reason, retry_at }) if sending => {
                self.tries += 1;
                Stage::Queued { reason, retry_at }
            }
            (_, Event::LoginRefused(problem)) if sending => {
                self.tries += 1;
                Stage::Held { hold: Hold::LoginNeeded { problem } }
            }
            (_, Event::Refused(problem)) if sending => done(Outcome::Refused { problem }),

            (Stage::Behind { deployment }, Event::Ended(ended, _)) if ended == deployment => {
                Stage::Sending
            }
            (Stage::Following { deployment, joined }, Event::Ended(ended, ending))
                if ended == deployment =>
            {
                self.end(deployment, joined, ending)
            }
            // The server will not say how it ended. Asking again gives that deployment or the cause.
            (Stage::Behind { .. } | Stage::Following { .. }, Event::Resumed) => Stage::Sending,

            (Stage::Queued { .. }, Event::Resumed) => Stage::Sending,
            (Stage::Held { hold }, Event::Resumed) if !matches!(hold, Hold::LiveChanged { .. }) => {
                Stage::Sending
            }
            (stage, Event::Replaced(by)) if stage.is_waiting() => done(Outcome::Replaced { by }),
            (stage, Event::Discarded) if stage.is_waiting() => Stage::Withdrawing { retry_at: 0 },

            (Stage::Withdrawing { .. }, Event::Resumed) => Stage::Withdrawing { retry_at: 0 },
            (Stage::Withdrawing { .. }, Event::Unreachable { retry_at, .. }) => {
                self.tries += 1;
                Stage::Withdrawing { retry_at }
            }
            (Stage::Withdrawing { .. }, Event::Withdrawn(None)) => done(Outcome::Discarded),
            (Stage::Withdrawing { .. }, Event::Withdrawn(Some(deployment))) => {
                // Too late. It is followed so that the person is shown its result, but never resent.
                self.interrupted = true;
                Stage::Following { deployment, joined: false }
            }
            (stage, _) => stage,
        };
        self
    }

    /// An interrupted press waits again, unless a newer one has been made since.
    pub fn yielding_to(self, newer: Option<(PressId, &Self)>) -> Self {
        match newer {
            Some((id, newer)) if newer.is_wanted() => self.after(Event::Replaced(id)),
            _ => self,
        }
    }

    fn meet(&mut self, conflict: Conflict, prompt: bool) -> Stage {
        // The server numbered the press as it was made, and that number now keeps it in order.
        // A base that it disagreed with only shows that the mirror was out of date.
        let heard_at_once = prompt && self.tries == 0;
        let had_base = self.base.is_some();
        if heard_at_once {
            self.base = None;
        }
        match conflict {
            Conflict::PublishInProgress { deployment_id: deployment, same: true, .. } => {
                Stage::Following { deployment, joined: true }
            }
            Conflict::PublishInProgress { deployment_id: deployment, .. } => {
                Stage::Behind { deployment }
            }
            Conflict::MissingContent => Stage::Sending,
            Conflict::LiveChanged { .. } if heard_at_once && had_base => Stage::Sending,
            Conflict::LiveChanged { deployment_id: deployment, by, at } => {
                Stage::Held { hold: Hold::LiveChanged { deployment, by, at } }
            }
            Conflict::SlugTaken { slug, suggestion } => {
                Stage::Held { hold: Hold::SlugTaken { slug, suggestion } }
            }
            Conflict::Superseded { deployment_id: deployment } => {
                Stage::Done { outcome: Outcome::Superseded { deployment } }
            }
        }
    }

    fn end(&mut self, deployment: DeploymentId, joined: bool, ending: Ending) -> Stage {
        let outcome = match ending {
            Ending::Served if joined => Outcome::Followed { deployment },
            Ending::Served => Outcome::Published { deployment },
            Ending::Overtaken { by } => Outcome::Superseded { deployment: by },
            Ending::Failed(problem) => Outcome::Failed { deployment, problem },
            Ending::Canceled(problem) => Outcome::Canceled { deployment, problem },
            Ending::Interrupted(problem) => {
                self.attempt += 1;
                return if std::mem::replace(&mut self.interrupted, true) {
                    Stage::Held { hold: Hold::Interrupted { deployment, problem } }
                } else {
                    Stage::Sending
                };
            }
            Ending::HostUnreachable { reason, retry_at } => {
                self.attempt += 1;
                self.tries += 1;
                return Stage::Queued { reason, retry_at };
            }
        };
        Stage::Done { outcome }
    }
}
