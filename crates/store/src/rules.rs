//! Whether a press may try for the claim, as a pure function of what the server knows.
//!
//! The claim itself is not decided here. That is the database's conditional write.

use shiponce_protocol::{DeploymentId, Envelope, Hash, Intent, SnapshotId, Status, Target};

/// What a deployment makes. Two presses are the same when all of this agrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    pub snapshot: SnapshotId,
    pub variables: Hash,
    pub target: Target,
}

/// The deployment that a press started, or joined, when it was heard before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub deployment: DeploymentId,
    pub status: Status,
    /// `None` if the press only joined it.
    pub attempt: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LastChange {
    pub deployment: DeploymentId,
    /// Whether a press of the same workspace started or joined it.
    pub is_own: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    /// The press's place among the app's presses, given when it was first heard.
    pub number: i64,
    pub binding: Option<Binding>,
    /// Whether its own workspace has withdrawn it, or has sent a later press.
    pub is_outdated: bool,
    /// The newest press that what is live answers.
    pub live_press: i64,
    pub last_change: Option<LastChange>,
    /// The deployment that already serves just what this press would make.
    pub already_served: Option<DeploymentId>,
    /// Whether a holder that is not silent has the claim.
    pub is_claimed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is a retry: answer with the deployment that it has.
    Repeated(DeploymentId),
    Superseded(Option<DeploymentId>),
    Unchanged(DeploymentId),
    LiveChanged(DeploymentId),
    TryClaim,
}

pub fn judge(intent: &Intent, envelope: &Envelope, facts: &Facts) -> Verdict {
    if let Some(binding) = facts.binding.filter(|binding| binding.still_answers(envelope)) {
        return Verdict::Repeated(binding.deployment);
    }
    if facts.is_outdated {
        return Verdict::Superseded(None);
    }
    // While a build runs, what is live is about to change, so nothing can be called up to date.
    if let (Some(deployment), Intent::Publish { rebuild: false, .. }, false) =
        (facts.already_served, intent, facts.is_claimed)
    {
        return Verdict::Unchanged(deployment);
    }
    let (Target::Live, Some(change)) = (intent.target(), facts.last_change) else {
        return Verdict::TryClaim;
    };
    // Before the numbers: a press that still has its base was heard late, so the person chooses.
    let is_news = envelope.base.is_some_and(|base| base.last_change != Some(change.deployment));
    if is_news && !change.is_own && facts.already_served.is_none() {
        return Verdict::LiveChanged(change.deployment);
    }
    if facts.number < facts.live_press {
        return Verdict::Superseded(Some(change.deployment));
    }
    Verdict::TryClaim
}

impl Binding {
    fn still_answers(&self, envelope: &Envelope) -> bool {
        match self.attempt {
            Some(attempt) => {
                let left_no_result = matches!(self.status, Status::Failed | Status::Interrupted);
                !(left_no_result && envelope.attempt > attempt)
            }
            // A cancel ends every press that joined, even one whose workspace missed the answer.
            None => self.status == Status::Canceled && envelope.origin.is_some(),
        }
    }
}
