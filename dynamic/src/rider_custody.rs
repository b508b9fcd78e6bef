//! Brings a rider to the site that has its carrier.
//!
//! The two are normally handed off together. They part when one sits down from afar, when the carrier is moved by
//! the rules, and when a crash falls between their saves. The rider then goes to the owner of its carrier's ghost,
//! or else back to the store, from which the rules load it wherever the carrier was last saved.

use std::time::Duration;

use dee_model::ids::EntityId;

use crate::context::NodeContext;
use crate::custody::Custody;
use crate::handoff;
use crate::motion::riders::Carrier;
use crate::neighbours::Neighbours;
use crate::scene::Scene;
use crate::zones::Zones;

/// How long a rider waits for a carrier that may be about to be loaded or handed here.
const CARRIER_WAIT: Duration = Duration::from_millis(500);

/// Keeps, hands off or releases an owned rider. True if the tile still has it.
pub(crate) fn settle(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &mut Zones,
    custody: &mut Custody,
    neighbours: &mut Neighbours,
    entity: EntityId,
    carrier: Carrier,
) -> bool {
    let position = scene.bodies[entity].position();
    let under = scene.world.zone_at(position);
    let (home, receiver) = match carrier {
        Carrier::Owned(zone) => (Some(zone), None),
        Carrier::Scenery if zones.serves(under) => (Some(under), None),
        // Scenery has no owner, so its rider belongs wherever the seat is.
        Carrier::Scenery => {
            cx.request_zone(under);
            (None, handoff::receiver_at(cx, scene, zones, position, 0.0))
        }
        Carrier::Ghost(owner) => (None, Some(owner).filter(|owner| cx.is_reachable(*owner))),
        Carrier::Missing => (None, None),
    };
    if let Some(zone) = home {
        // They are unloaded together, even if the seat is over a border.
        scene.bodies[entity].zone = zone;
        scene.mounts.stop_waiting(entity);
        return true;
    }
    if let Some(receiver) = receiver.filter(|site| !neighbours.is_stalled(*site)) {
        handoff::send(cx, scene, custody, neighbours, entity, receiver);
        return false;
    }
    let overdue = scene.mounts.wait(entity, cx.now + CARRIER_WAIT) <= cx.now;
    let mount = scene.bodies[entity].record.mount.as_ref().expect("the caller has found a rider");
    let expected = matches!(carrier, Carrier::Scenery) || custody.pending(mount.carrier).is_some();
    let released = overdue && !expected && !custody.requests().contains(entity);
    if released {
        custody.release_rider(cx, scene, neighbours, entity);
    }
    !released
}
