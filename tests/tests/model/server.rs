//! The server's tables, and the transactions that change them.

use shiponce_protocol::{
    Action, Actor, App, AppId, Base, Code, Conflict, Deployment, DeploymentId, Envelope, Hash,
    Intent, LogEnd, Origin, Problem, Slug, Status, Target, WorkspaceId,
};
use shiponce_store::rules::{Binding, Facts, LastChange, Verdict, judge};
use shiponce_workspace::press::Event;
use uuid::Uuid;

use crate::{Guard, Setting};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub press: usize,
    pub base: Option<Base>,
    pub attempt: u32,
    pub late: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Heard {
    pub number: Option<i64>,
    /// The deployment, and the attempt that started it.
    pub binding: Option<(usize, Option<u32>)>,
    pub withdrawn: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Build {
    pub press: usize,
    pub content: u8,
    pub press_number: i64,
    pub status: Status,
    /// Whether its holder may still wake, and try to go live.
    pub has_holder: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Server {
    pub heard: Vec<Heard>,
    pub builds: Vec<Build>,
    pub claim: Option<usize>,
    pub live: Option<usize>,
    pub live_press: i64,
}

pub fn id(build: usize) -> DeploymentId {
    DeploymentId(Uuid::from_u128(build as u128))
}

pub fn problem(code: Code) -> Problem {
    Problem::new(code, "", "")
}

impl Server {
    pub fn building(&self) -> impl Iterator<Item = &Build> {
        self.builds.iter().filter(|build| build.status == Status::Building)
    }

    pub fn ran_each_once(&self) -> bool {
        let runs = |press| {
            self.builds
                .iter()
                .filter(|it| it.press == press && it.status != Status::Interrupted)
                .count()
        };
        (0..self.heard.len()).all(|press| runs(press) <= 1)
    }

    pub fn live_content(&self) -> Option<u8> {
        self.live.map(|live| self.builds[live].content)
    }

    /// The presses that started or joined a build.
    pub fn bound_to(&self, build: usize) -> impl Iterator<Item = usize> {
        (0..self.heard.len()).filter(move |&press| {
            self.builds[build].press == press
                || self.heard[press].binding.is_some_and(|(bound, _)| bound == build)
        })
    }

    pub fn hear(&mut self, setting: &Setting, request: Request, prompt: bool) -> Event {
        let Request { press, base, attempt, late } = request;
        let has = |guard| setting.without != Some(guard);
        let (workspace, content) = setting.presses[press];
        let is_own = |other: usize| setting.presses[other].0 == workspace;
        let next = self.heard.iter().filter_map(|heard| heard.number).max().unwrap_or(0) + 1;
        let numbers = |own| {
            self.heard.iter().enumerate().filter(move |it| is_own(it.0) == own).map(|it| it.1)
        };
        let taken = self.builds.iter().map(|build| build.press_number);
        let floor =
            taken.chain(numbers(true).filter_map(|it| it.number)).fold(self.live_press, i64::max);
        let waiting = numbers(false)
            .filter(|it| !it.withdrawn)
            .filter_map(|it| it.number)
            .filter(|&it| it > floor)
            .min();
        let number =
            *self.heard[press].number.get_or_insert(waiting.filter(|_| late).unwrap_or(next));
        let has_successor = self.heard.iter().enumerate().skip(press + 1).any(|(later, heard)| {
            is_own(later) && if heard.withdrawn { attempt == 0 } else { heard.number.is_some() }
        });
        let binding = self.heard[press].binding.filter(|_| has(Guard::IdempotencyKey));
        let facts = Facts {
            number: if has(Guard::Numbering) { number } else { i64::MAX },
            binding: binding.map(|(build, attempt)| Binding {
                deployment: id(build),
                status: self.builds[build].status,
                attempt,
            }),
            is_outdated: self.heard[press].withdrawn || (has_successor && has(Guard::Numbering)),
            live_press: self.live_press,
            last_change: self.live.map(|live| LastChange {
                deployment: id(live),
                is_own: self.bound_to(live).any(is_own),
            }),
            already_served: self.live.filter(|_| self.live_content() == Some(content)).map(id),
            is_claimed: self.claim.is_some(),
        };
        let origin = Some(Origin {
            workspace: WorkspaceId(Uuid::from_u128(workspace as u128)),
            sequence: press as i64,
        });
        let envelope = Envelope {
            origin,
            base: base.filter(|_| has(Guard::Base)),
            attempt,
            late,
            actor: Actor::default(),
        };
        let intent =
            Intent::Publish { snapshot: Hash([content; 32]), target: Target::Live, rebuild: false };
        let conflict = match (judge(&intent, &envelope, &facts), self.claim) {
            (Verdict::Repeated(deployment), _) => return Event::Accepted(deployment),
            (Verdict::Unchanged(deployment), _) => {
                self.live_press = self.live_press.max(number);
                return Event::Unchanged(deployment);
            }
            (Verdict::Superseded(deployment_id), _) => Conflict::Superseded { deployment_id },
            (Verdict::LiveChanged(deployment_id), _) => {
                Conflict::LiveChanged { deployment_id, by: Actor::default(), at: 0 }
            }
            (Verdict::TryClaim, None) => {
                let build = self.builds.len();
                self.builds.push(Build {
                    press,
                    content,
                    press_number: number,
                    status: Status::Building,
                    has_holder: true,
                });
                (self.claim, self.heard[press].binding) =
                    (Some(build), Some((build, Some(attempt))));
                return Event::Accepted(id(build));
            }
            (Verdict::TryClaim, Some(running)) => {
                let build = &mut self.builds[running];
                let same = build.content == content;
                if same {
                    build.press_number = build.press_number.max(number);
                    self.heard[press].binding = Some((running, None));
                }
                Conflict::PublishInProgress {
                    deployment_id: id(running),
                    snapshot: None,
                    same,
                    started_by: Actor::default(),
                    started_at: 0,
                }
            }
        };
        Event::Conflicted { conflict, prompt }
    }

    pub fn withdraw(&mut self, press: usize) -> Option<DeploymentId> {
        self.heard[press].withdrawn = true;
        let (build, attempt) = self.heard[press].binding?;
        attempt
            .filter(|_| matches!(self.builds[build].status, Status::Building | Status::Ready))
            .map(|_| id(build))
    }

    pub fn close(&mut self, build: usize, status: Status) {
        self.builds[build].status = status;
        self.claim.take_if(|claim| *claim == build);
    }

    /// The last event of a log.
    pub fn end_of(&self, build: usize) -> LogEnd {
        let report = |build: usize| Deployment {
            id: id(build),
            app_id: AppId(Uuid::nil()),
            number: build as u64,
            action: Action::Publish,
            target: Target::Live,
            snapshot: Some(Hash([self.builds[build].content; 32])),
            source: None,
            status: if self.live == Some(build) { Status::Live } else { self.builds[build].status },
            started_by: Actor::default(),
            started_at: 0,
            ended_at: None,
            url: None,
            error: Some(problem(Code::BuildFailed)),
        };
        let app = App {
            id: AppId(Uuid::nil()),
            slug: Slug::from_name("blog"),
            url: String::new(),
            revision: 0,
            live: self.live.map(report),
            running: None,
            last_change: self.live.map(id),
            variables: Vec::new(),
        };
        LogEnd { deployment: report(build), app }
    }
}
