//! A stand-in for a gateway and its clients: it watches zones, and sends inputs as a client would.

use std::collections::{BTreeMap, VecDeque};

use dee_cluster_protocol::message::{Departure, InputRun, ToDynamic, ToGateway, Violation};
use dee_model::ids::{EntityId, Epoch, ZoneId};
use dee_model::input::{Input, InputNumber, PlayerState};
use dee_model::motion::Motion;
use dee_model::time::TICKS_PER_ROUND;
use dee_model::weapon::{Signal, Weapon};

pub(crate) struct SeenBody {
    pub(crate) node: usize,
    pub(crate) motion: Motion,
    pub(crate) motions: usize,
    epoch: Epoch,
}

#[derive(Default)]
pub(crate) struct Player {
    /// What it presses each tick; nothing while it is idle.
    pub(crate) input: Option<Input>,
    /// How many inputs it makes in a tick, beyond the honest one.
    pub(crate) extra: usize,
    pub(crate) player_state: Option<PlayerState>,
    pub(crate) weapon: Option<Weapon>,
    pub(crate) unapplied: VecDeque<Input>,
    applied: InputNumber,
}

#[derive(Default)]
pub(crate) struct FakeGateway {
    pub(crate) seen: BTreeMap<EntityId, SeenBody>,
    pub(crate) players: BTreeMap<EntityId, Player>,
    /// Every body that has gone from view.
    pub(crate) gone: Vec<EntityId>,
    pub(crate) states: usize,
    pub(crate) is_node_overloaded: bool,
    ticks: u64,
    pub(crate) signals: Vec<Signal>,
    pub(crate) caught: Vec<(EntityId, Violation)>,
    pub(crate) outgoing: Vec<(usize, ToDynamic)>,
}

impl FakeGateway {
    pub(crate) fn take_outgoing(&mut self) -> impl Iterator<Item = (usize, ToDynamic)> + use<> {
        std::mem::take(&mut self.outgoing).into_iter()
    }

    pub(crate) fn watch(&mut self, zones: Vec<ZoneId>, nodes: usize) {
        self.outgoing.extend((0..nodes).map(|node| (node, ToDynamic::Watch(zones.clone()))));
    }

    pub(crate) fn press(&mut self, entity: EntityId, input: Option<Input>) {
        self.players.entry(entity).or_default().input = input;
    }

    pub(crate) fn tick(&mut self) {
        self.ticks += 1;
        for player in self.players.values_mut().filter(|player| player.unapplied.len() < 100) {
            player.unapplied.extend(player.input.into_iter().cycle().take(1 + player.extra));
        }
        if self.ticks.is_multiple_of(TICKS_PER_ROUND) {
            let sending = self.players.iter().filter(|(_, player)| !player.unapplied.is_empty());
            for entity in sending.map(|(entity, _)| *entity).collect::<Vec<_>>() {
                self.send_inputs(entity);
            }
        }
    }

    /// Every run repeats all that has not been seen applied, so nodes get duplicates all the time.
    fn send_inputs(&mut self, entity: EntityId) {
        if let Some((player, seen)) = self.players.get(&entity).zip(self.seen.get(&entity)) {
            let run = InputRun {
                entity,
                first: player.applied.plus(1),
                inputs: player.unapplied.iter().copied().collect(),
                claim: None,
            };
            self.outgoing.push((seen.node, ToDynamic::Inputs(vec![run])));
        }
    }

    pub(crate) fn receive(&mut self, node: usize, message: ToGateway) {
        if let ToGateway::Overloaded(is_overloaded) = message {
            self.is_node_overloaded = is_overloaded;
        }
        let ToGateway::State(state) = message else { return };
        self.states += 1;
        for (entity, departure) in state.vanished {
            if departure == Departure::Gone && self.seen.get(&entity).is_some_and(|seen| seen.node == node) {
                self.seen.remove(&entity);
                self.gone.push(entity);
            }
        }
        for body in state.appeared {
            if self.seen.get(&body.entity).is_none_or(|seen| seen.epoch <= body.epoch) {
                let seen = SeenBody { node, motion: body.motion.quantised(), motions: 0, epoch: body.epoch };
                self.seen.insert(body.entity, seen);
                self.send_inputs(body.entity);
            }
        }
        for (entity, motion) in state.moved {
            if let Some(seen) = self.seen.get_mut(&entity).filter(|seen| seen.node == node) {
                (seen.motion, seen.motions) = (motion.quantised(), seen.motions + 1);
            }
        }
        self.signals.extend(state.signals);
        self.caught.extend(state.violations);
        for (entity, weapon) in state.armed {
            self.players.get_mut(&entity).expect("only players are steered").weapon = weapon;
        }
        for (entity, player_state) in state.player_state {
            let player = self.players.get_mut(&entity).expect("only players are steered");
            if let Ok(newly_applied) = usize::try_from(player_state.applied.after(player.applied)) {
                player.unapplied.drain(..newly_applied.min(player.unapplied.len()));
                (player.applied, player.player_state) = (player_state.applied, Some(player_state));
            }
        }
    }
}
