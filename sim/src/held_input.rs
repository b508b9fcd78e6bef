//! What a test has a player keep pressing. It is laid over the input that a walk or a brain gives.

use std::collections::BTreeSet;

use dee_brain::Target;
use dee_model::body::{Facing, Modes};
use dee_model::catalog::Dynamic;
use dee_model::input::{Controls, Input};
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_replica::Replica;

#[derive(Default)]
pub(crate) struct HeldInput {
    /// By name, so that they outlast a reload or a change of mount.
    pub(crate) modes: BTreeSet<String>,
    pub(crate) aim: Option<Target>,
}

impl HeldInput {
    pub(crate) fn apply(&self, now: Time, replica: &mut Replica) {
        let Some(dynamic) = controlled_body(replica) else { return };
        let indexes = self.modes.iter().filter_map(|name| dynamic.mode_index(name));
        let modes = indexes.fold(Modes::default(), |modes, index| modes.with(index, true));
        let input = Input { modes, aim: None, ..replica.input() };
        let may_face_aim = dynamic.locomotion.face == Facing::Aim || !modes.is_empty();
        let aim = self.aim_direction(now, replica).filter(|it| may_face_aim && it.xz().norm() > 1e-6);
        replica.set_input(aim.map_or(input, |direction| input.aiming(direction)));
    }

    /// From the avatar's centre to what it aims at.
    pub(crate) fn aim_direction(&self, now: Time, replica: &Replica) -> Option<Vector> {
        let at = match self.aim? {
            Target::Position(position) => position,
            Target::Entity(entity) => replica.drawn(entity, now)?.position,
        };
        Some(at - replica.movement()?.position)
    }
}

/// The dynamic representative of what the player's inputs move: its mount or vehicle, or else its avatar.
pub(crate) fn controlled_body(replica: &Replica) -> Option<Dynamic> {
    let body = replica.steered().map(|(carrier, _)| carrier).or(replica.avatar())?;
    replica.entity(body)?.dynamic(replica.catalog())
}

/// Full speed along `direction`, of which the upward part is lift.
pub(crate) fn moving(direction: Vector) -> Input {
    let Some(unit) = direction.try_normalize(0.0) else { return Input::default() };
    Input { controls: Controls::new(0.0, 0.0, unit.y), ..Input::toward(unit, unit.xz().norm()) }
}
