//! How the avatar is getting about, which decides what the controls do.

use std::sync::Arc;

use dee_model::body::{Facing, Medium, Mode};
use dee_model::catalog::BodyKind;
use dee_model::ids::EntityId;
use dee_model::input::Control;
use dee_model::space::Pose;
use dee_model::vehicle::Propulsion;
use dee_replica::Replica;

/// On a mount, this is how the mount travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Travel {
    #[default]
    Walking,
    Swimming,
    Climbing,
    Flying,
    Driving(Propulsion),
    /// In a seat that does not steer, or attached to something.
    Carried,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Situation {
    pub(crate) travel: Travel,
    /// What the avatar sits on or is attached to.
    pub(crate) carrier: Option<EntityId>,
    /// What the controls move: the avatar, or the carrier that it steers.
    pub(crate) moved: Option<EntityId>,
    /// Those that `moved` declares.
    pub(crate) modes: Arc<[Mode]>,
    pub(crate) faces_aim: bool,
    /// How far the top of the avatar's present shape is above its centre.
    pub(crate) top_m: f64,
}

impl Situation {
    pub(crate) fn of(replica: &Replica) -> Self {
        let Some((id, avatar)) = replica.avatar().and_then(|id| Some((id, replica.entity(id)?))) else {
            return Self::default();
        };
        let own = replica.type_of(id).and_then(|it| it.dynamic.as_ref());
        let shape = own.map(|dynamic| dynamic.shape_in(replica.stance(id).modes));
        let carried = Self {
            travel: Travel::Carried,
            carrier: avatar.mount.as_ref().map(|mount| mount.carrier),
            top_m: shape.map_or(0.0, |shape| shape.bounds(&Pose::default()).max.y),
            ..Self::default()
        };
        let moved = match replica.control() {
            Control::Itself => id,
            Control::Steers(carrier) => carrier,
            Control::Carried => return carried,
        };
        let Some(dynamic) = replica.entity(moved).and_then(|it| it.dynamic(replica.catalog())) else {
            return carried;
        };
        let (stance, modes) = (replica.stance(moved), dynamic.modes.clone());
        let dynamic = stance.modes.among(&modes).fold(dynamic, |dynamic, mode| dynamic.with(&mode.settings));
        let travel = match (dynamic.kind, stance.medium) {
            (BodyKind::Vehicle(handling), _) => Travel::Driving(handling.moves),
            (_, Some(Medium::Water)) => Travel::Swimming,
            (_, Some(Medium::Ladder)) => Travel::Climbing,
            _ if dynamic.locomotion.fly => Travel::Flying,
            _ => Travel::Walking,
        };
        Self {
            travel,
            moved: Some(moved),
            modes,
            faces_aim: dynamic.locomotion.face == Facing::Aim,
            ..carried
        }
    }

    /// Whether the player can go up and down at will.
    pub(crate) fn has_lift(&self) -> bool {
        matches!(
            self.travel,
            Travel::Swimming | Travel::Flying | Travel::Driving(Propulsion::Air | Propulsion::Submarine)
        )
    }

    pub(crate) fn can_jump(&self) -> bool {
        matches!(self.travel, Travel::Walking | Travel::Climbing)
    }

    pub(crate) fn is_driving(&self) -> bool {
        matches!(self.travel, Travel::Driving(_))
    }
}
