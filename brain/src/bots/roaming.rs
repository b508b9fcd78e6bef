//! Where a swarm's bots go: how far, and whether any ends up under the land.

use std::time::Duration;

use dee_model::ids::WorldId;
use dee_model::space::{Bounds, Vector};
use dee_model::time::Time;
use dee_replica::Replica;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct RoamingLog {
    checked: Time,
    /// Where each bot was first seen in its present world.
    starts: Vec<Option<(WorldId, Vector)>>,
    furthest_m: f64,
    underground: u64,
}

impl RoamingLog {
    pub(super) fn furthest_m(&self) -> f64 {
        self.furthest_m
    }

    pub(super) fn underground(&self) -> u64 {
        self.underground
    }

    /// Looks at every bot, if that is due. They must come in the same order each time.
    pub(super) fn check<'a>(&mut self, now: Time, bots: impl Iterator<Item = &'a Replica>) {
        if now.since(self.checked) < CHECK_INTERVAL {
            return;
        }
        self.checked = now;
        for (index, replica) in bots.enumerate() {
            self.starts.resize(self.starts.len().max(index + 1), None);
            let Some((world, movement)) = replica.world().zip(replica.movement()) else { continue };
            self.starts[index].take_if(|(first, _)| *first != world.id);
            let (_, start) = *self.starts[index].get_or_insert((world.id, movement.position));
            self.furthest_m = self.furthest_m.max((movement.position - start).xz().norm());
            if let Some(at) = place_under_land(replica) {
                self.underground += 1;
                tracing::warn!(
                    "{} is under the land at {:.1}, {:.1}, {:.1}",
                    replica.name(),
                    at.x,
                    at.y,
                    at.z
                );
            }
        }
    }
}

/// It goes by the zone's last word, and not by the prediction.
fn place_under_land(replica: &Replica) -> Option<Vector> {
    let at = replica.entity(replica.avatar()?)?.motion().pose.position;
    let land = replica.land().filter(|land| land.is_known(&Bounds::point(at)))?;
    (at.y < land.height(at.x, at.z)).then_some(at)
}
