//! Where one client's avatar is, according to its zone or, failing that, the rules.

use std::time::Duration;

use dee_model::ids::{EntityId, WorldId};
use dee_model::space::Vector;
use dee_model::time::Time;

use crate::mirror::Mirror;

/// How long the rules' hint is kept after a zone has the avatar, in case that zone is about to hand it far away.
const HINT_LIFETIME: Duration = Duration::from_secs(1);
/// An avatar that no zone has offered for this long is not in a handoff. Its last motion has led the gateway to watch
/// the wrong zones, as it does when its node stalls, the clock jumps, or the avatar is on its way to a far carrier.
const MISSING_GRACE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct AvatarLocation {
    /// Where the rules last said that the avatar is, and when.
    hint: Option<(Time, WorldId, Vector)>,
    in_zone: Option<(WorldId, Vector)>,
    /// When a zone last had it, or the rules last said where it is or were asked.
    located_at: Option<Time>,
}

impl AvatarLocation {
    /// Where a zone had the avatar at the last round.
    pub(super) fn in_zone(&self) -> Option<(WorldId, Vector)> {
        self.in_zone
    }

    pub(super) fn set_hint(&mut self, now: Time, world: WorldId, position: Vector) {
        (self.hint, self.located_at) = (Some((now, world, position)), Some(now));
    }

    /// Returns the avatar's world, position and velocity, as well as they are known.
    pub(super) fn update(
        &mut self,
        now: Time,
        avatar: EntityId,
        mirror: &Mirror,
    ) -> Option<(WorldId, Vector, Vector)> {
        let body = mirror.get(avatar).filter(|body| body.owner().is_some());
        self.in_zone = body.map(|body| (body.world, body.motion.position_at(now)));
        self.hint.take_if(|(at, ..)| body.is_some() && now.since(*at) > HINT_LIFETIME);
        let Some(((world, position), body)) = self.in_zone.zip(body) else {
            return self.hint.map(|(_, world, position)| (world, position, Vector::zeros()));
        };
        self.located_at = Some(now);
        Some((world, position, body.motion.velocity))
    }

    /// Whether the rules should be asked where the avatar is. They are asked again for as long as it is missing, since
    /// their last answer may be a place that it has left.
    pub(super) fn detect_missing(&mut self, now: Time) -> bool {
        let is_missing = self.located_at.is_some_and(|then| now.since(then) > MISSING_GRACE);
        if is_missing {
            self.located_at = Some(now);
        }
        is_missing
    }
}
