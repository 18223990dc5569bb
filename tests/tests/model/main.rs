//! An exhaustive check of presses, claims and fencing.
//!
//! What a press does next is the workspace's own `PressState::after`, and what the server answers
//! is the store's own `rules::judge`. The model supplies what SQL and the network do around them.

mod server;
mod world;

use stateright::{Checker, Model, Property};

use crate::world::{Action, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    Fencing,
    IdempotencyKey,
    Numbering,
    Base,
}

#[derive(Clone)]
pub struct Setting {
    /// The workspace and the content of each press. Presses of one workspace come in this order.
    presses: &'static [(usize, u8)],
    faults: u8,
    without: Option<Guard>,
}

const ONE_BUILD: &str = "one build at a time";
const RUNS_ONCE: &str = "no press runs twice";
const IN_ORDER: &str = "old never replaces new";
const NOT_STALE: &str = "a queued press replaces nothing that others published since";
const TRUTHFUL: &str = "live is true";
const WITHDRAWN: &str = "a discarded press starts nothing";
const SETTLES: &str = "every press gets a result, and the last one is live";

impl Model for Setting {
    type State = World;
    type Action = Action;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(self)]
    }

    fn actions(&self, world: &World, actions: &mut Vec<Action>) {
        actions.extend(world.actions(self));
    }

    fn next_state(&self, world: &World, action: Action) -> Option<World> {
        Some(world.clone().after(self, action))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::always(ONE_BUILD, |_, world| world.server.building().count() <= 1),
            Property::<Self>::always(RUNS_ONCE, |_, world| world.server.ran_each_once()),
            Property::<Self>::always(IN_ORDER, |_, world| world.broken != Some(IN_ORDER)),
            Property::<Self>::always(NOT_STALE, |_, world| world.broken != Some(NOT_STALE)),
            Property::<Self>::always(TRUTHFUL, |_, world| world.broken != Some(TRUTHFUL)),
            Property::<Self>::always(WITHDRAWN, |_, world| world.broken != Some(WITHDRAWN)),
            Property::<Self>::always(SETTLES, |setting, world| world.may_rest(setting)),
        ]
    }
}

const EDIT_AND_A_COLLEAGUE: &[(usize, u8)] = &[(0, 1), (0, 2), (1, 3)];
const SAME_CONTENT_TWICE: &[(usize, u8)] = &[(0, 1), (1, 1), (1, 2)];
const EDIT_AND_REVERT: &[(usize, u8)] = &[(0, 1), (0, 2), (0, 1)];

fn broken_promises(
    presses: &'static [(usize, u8)],
    faults: u8,
    without: Option<Guard>,
) -> Vec<&'static str> {
    let checker = Setting { presses, faults, without }.checker().spawn_bfs().join();
    println!("{presses:?} without {without:?}: {} states", checker.unique_state_count());
    let broken = checker.discoveries().into_iter().map(|(promise, path)| {
        println!("{promise}: {:?}", path.into_actions());
        promise
    });
    broken.collect()
}

#[test]
fn every_promise_holds_in_every_order() {
    let faults = std::env::var("SHIPONCE_MODEL_FAULTS").map_or(2, |it| it.parse().unwrap());
    for presses in [EDIT_AND_A_COLLEAGUE, SAME_CONTENT_TWICE, EDIT_AND_REVERT] {
        assert_eq!(broken_promises(presses, faults, None), [""; 0]);
    }
}

#[test]
fn without_fencing_a_woken_holder_replaces_newer_content() {
    assert!(broken_promises(&[(0, 1), (0, 2)], 1, Some(Guard::Fencing)).contains(&IN_ORDER));
}

#[test]
fn without_the_idempotency_key_a_press_runs_twice() {
    assert!(broken_promises(&[(0, 1)], 2, Some(Guard::IdempotencyKey)).contains(&RUNS_ONCE));
}

#[test]
fn without_numbers_a_late_request_replaces_newer_content() {
    assert!(broken_promises(&[(0, 1), (0, 2)], 1, Some(Guard::Numbering)).contains(&IN_ORDER));
}

#[test]
fn without_the_base_a_queued_press_replaces_a_colleagues() {
    assert!(broken_promises(&[(0, 1), (1, 2)], 1, Some(Guard::Base)).contains(&NOT_STALE));
}
