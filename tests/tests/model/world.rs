//! Two workspaces, a network that loses and delays, and all that can happen next.

use shiponce_protocol::{Base, Code, PressId, Status};
use shiponce_workspace::press::{Ending, Event, Hold, Outcome, PressState, Stage};
use uuid::Uuid;

use crate::{
    Guard, IN_ORDER, NOT_STALE, Setting, TRUTHFUL, WITHDRAWN,
    server::{Request, Server, id, problem},
};

#[derive(Clone, Debug, PartialEq, Hash)]
struct Press {
    state: PressState,
    /// Whether another workspace changed what is live after it was made, and before it was heard.
    is_stale: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct World {
    presses: Vec<Option<Press>>,
    pub server: Server,
    /// Requests that their senders have given up on, and that may still arrive.
    network: Vec<Request>,
    faults: u8,
    /// For each workspace, the last of its presses that went live.
    served: [Option<usize>; 2],
    pub broken: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// With `synced`, the mirror knew what is live. Otherwise it knew nothing.
    Press {
        press: usize,
        synced: bool,
    },
    Send(usize),
    Arrive(usize),
    Resume(usize),
    HearOfEnd(usize),
    Withdraw(usize),
    GoLive(usize),
    TimeOut(usize),
    Discard(usize),
    FailBuild(usize),
    ExpireClaim(usize),
}

impl World {
    pub fn new(setting: &Setting) -> Self {
        let count = setting.presses.len();
        let server = Server { heard: vec![Default::default(); count], ..Server::default() };
        Self {
            presses: vec![None; count],
            server,
            network: Vec::new(),
            faults: setting.faults,
            served: [None; 2],
            broken: None,
        }
    }

    pub fn actions(&self, setting: &Setting) -> Vec<Action> {
        let (mut actions, mut faults) = (Vec::new(), Vec::new());
        for (press, made) in self.presses.iter().enumerate() {
            let Some(Press { state, .. }) = made else {
                if siblings(setting, press)
                    .take_while(|&other| other < press)
                    .all(|other| self.presses[other].is_some())
                {
                    actions.extend([true, false].map(|synced| Action::Press { press, synced }));
                }
                continue;
            };
            match state.stage {
                Stage::Sending => {
                    actions.push(Action::Send(press));
                    faults.push(Action::TimeOut(press));
                }
                Stage::Queued { .. } => actions.push(Action::Resume(press)),
                Stage::Withdrawing { .. } => actions.push(Action::Withdraw(press)),
                ref stage => actions.extend(self.ended(stage).map(|_| Action::HearOfEnd(press))),
            }
            faults.extend(state.stage.is_waiting().then_some(Action::Discard(press)));
        }
        actions.extend((0..self.network.len()).map(Action::Arrive));
        let builds = self.server.builds.iter().enumerate();
        actions.extend(
            builds.filter(|(_, build)| build.has_holder).map(|(build, _)| Action::GoLive(build)),
        );
        faults.extend(
            self.server
                .claim
                .iter()
                .flat_map(|&it| [Action::FailBuild(it), Action::ExpireClaim(it)]),
        );
        actions.extend(faults.into_iter().filter(|_| self.faults > 0));
        actions
    }

    pub fn after(mut self, setting: &Setting, action: Action) -> Self {
        use Action::*;
        self.faults -=
            u8::from(matches!(action, TimeOut(_) | Discard(_) | FailBuild(_) | ExpireClaim(_)));
        match action {
            Press { press, synced } => {
                for earlier in siblings(setting, press).take_while(|&other| other < press) {
                    self.apply(setting, earlier, Event::Replaced(PressId(Uuid::nil())));
                }
                let state = PressState::new(Base {
                    last_change: self.server.live.filter(|_| synced).map(id),
                });
                self.presses[press] = Some(self::Press { state, is_stale: false });
            }
            Send(press) => {
                let prompt = !self.press(press).is_stale;
                let answer = self.hear(setting, self.request(press), prompt);
                self.apply(setting, press, answer);
            }
            TimeOut(press) => {
                self.network.push(self.request(press));
                self.apply(
                    setting,
                    press,
                    Event::Unreachable { reason: problem(Code::Unreachable), retry_at: 0 },
                );
            }
            Arrive(place) => {
                let request = self.network.remove(place);
                self.hear(setting, request, false);
            }
            Resume(press) => self.apply(setting, press, Event::Resumed),
            HearOfEnd(press) => {
                let build = self.ended(&self.press(press).state.stage).unwrap();
                self.apply(
                    setting,
                    press,
                    Event::Ended(id(build), Ending::of(&self.server.end_of(build), 0)),
                );
            }
            Discard(press) => self.apply(setting, press, Event::Discarded),
            Withdraw(press) => {
                let started = self.server.withdraw(press);
                self.apply(setting, press, Event::Withdrawn(started));
            }
            FailBuild(build) => {
                self.server.builds[build].has_holder = false;
                self.server.close(build, Status::Failed);
            }
            ExpireClaim(build) => self.server.close(build, Status::Interrupted),
            GoLive(build) => self.go_live(setting, build),
        }
        self
    }

    fn hear(&mut self, setting: &Setting, request: Request, prompt: bool) -> Event {
        let before = self.server.builds.len();
        let answer = self.server.hear(setting, request, prompt);
        if self.server.builds.len() > before && self.server.heard[request.press].withdrawn {
            self.broken = Some(WITHDRAWN);
        }
        answer
    }

    fn go_live(&mut self, setting: &Setting, build: usize) {
        self.server.builds[build].has_holder = false;
        if self.server.claim != Some(build) && setting.without != Some(Guard::Fencing) {
            return;
        }
        let (server, new) = (&self.server, self.server.builds[build].clone());
        let (workspace, is_change) =
            (setting.presses[new.press].0, server.live_content() != Some(new.content));
        let newest_own =
            server.bound_to(build).filter(|&press| setting.presses[press].0 == workspace).max();
        let replaces_others = server
            .live
            .is_some_and(|live| server.bound_to(live).all(|it| setting.presses[it].0 != workspace));
        if is_change
            && (newest_own < self.served[workspace] || new.press_number < server.live_press)
        {
            self.broken = Some(IN_ORDER);
        } else if is_change
            && replaces_others
            && server.bound_to(build).all(|press| self.press(press).is_stale)
        {
            self.broken = Some(NOT_STALE);
        }
        for press in self.server.bound_to(build) {
            let served = &mut self.served[setting.presses[press].0];
            *served = Some(press).max(*served);
        }
        for (index, press) in self.presses.iter_mut().enumerate() {
            if let (Some(press), None) = (press, self.server.heard[index].number) {
                press.is_stale = self
                    .server
                    .bound_to(build)
                    .all(|it| setting.presses[it].0 != setting.presses[index].0);
            }
        }
        (self.server.live, self.server.live_press) = (Some(build), new.press_number);
        self.server.close(build, Status::Ready);
    }

    fn apply(&mut self, setting: &Setting, press: usize, event: Event) {
        let last =
            siblings(setting, press).filter(|&other| self.presses[other].is_some()).last().unwrap();
        let newer = (last != press).then(|| (PressId(Uuid::nil()), &self.press(last).state));
        let before = &self.press(press).state;
        let state = before.clone().after(event).yielding_to(newer);
        if state != *before
            && is_served(&state)
            && self.server.live_content() != Some(setting.presses[press].1)
        {
            self.broken = Some(TRUTHFUL);
        }
        self.presses[press].as_mut().unwrap().state = state;
    }

    /// Whether this is a good place to stop, if nothing but a fault can happen any more.
    pub fn may_rest(&self, setting: &Setting) -> bool {
        if !(Self { faults: 0, ..self.clone() }).actions(setting).is_empty() {
            return true;
        }
        let has_result =
            |press: &Press| matches!(press.state.stage, Stage::Done { .. } | Stage::Held { .. });
        let last = self.presses.len() - 1;
        let is_alone = siblings(setting, last).count() == self.presses.len();
        let was_stopped = matches!(
            self.press(last).state.stage,
            Stage::Done { outcome: Outcome::Failed { .. } | Outcome::Discarded }
                | Stage::Held { hold: Hold::Interrupted { .. } }
        );
        self.presses.iter().flatten().all(has_result)
            && (!is_alone
                || was_stopped
                || self.server.live_content() == Some(setting.presses[last].1))
    }

    fn press(&self, press: usize) -> &Press {
        self.presses[press].as_ref().unwrap()
    }

    fn request(&self, press: usize) -> Request {
        let PressState { base, attempt, tries, .. } = self.press(press).state;
        Request { press, base, attempt, late: tries > 0 }
    }

    /// The build that a press waits for, if it is over.
    fn ended(&self, stage: &Stage) -> Option<usize> {
        let build = stage.awaited()?.0.as_u128() as usize;
        (self.server.builds[build].status != Status::Building).then_some(build)
    }
}

fn is_served(state: &PressState) -> bool {
    use Outcome::*;
    matches!(
        state.stage,
        Stage::Done { outcome: Published { .. } | Followed { .. } | Unchanged { .. } }
    )
}

/// The presses of the same workspace, this one too.
fn siblings(setting: &Setting, press: usize) -> impl Iterator<Item = usize> + use<> {
    let presses = setting.presses;
    (0..presses.len()).filter(move |&other| presses[other].0 == presses[press].0)
}
