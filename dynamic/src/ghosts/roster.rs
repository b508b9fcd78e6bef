//! Creates and removes ghosts, and follows changes of their owners.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::border::{Activity, GhostInfo, GhostState, TileAddress};
use dee_cluster_protocol::record::BodyRecord;
use dee_geometry::Category;
use dee_model::ids::{EntityId, Epoch};
use dee_model::time::Time;
use rustc_hash::FxHashMap;

use super::{incoming, outgoing};
use crate::body::modes::set_ghost_modes;
use crate::body::{BodyDef, Ghost};
use crate::context::{NodeContext, RETRY_INTERVAL};
use crate::neighbours::Neighbours;
use crate::scene::{Exit, Scene};
use crate::zones::Zones;

/// How long the ghosts from a node whose link is lost stay frozen, waiting for their bodies to be loaded
/// again. They are removed after it, or sooner if their zone is served again.
const ORPHAN_LIFETIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct GhostRoster {
    /// Ghosts lately removed, so that an old owner's late introduction does not bring one back.
    tombstones: FxHashMap<EntityId, (Epoch, Time)>,
}

impl GhostRoster {
    /// The definition of an introduced body, unless it is not movable or a later ghost of it has been removed.
    pub(crate) fn admit(&self, cx: &NodeContext, info: &GhostInfo) -> Option<Arc<BodyDef>> {
        let stale = self.tombstones.get(&info.entity).is_some_and(|(gone, _)| info.epoch < *gone);
        cx.defs.movable(info.entity_type, &info.overrides).filter(|_| !stale)
    }

    /// Creates or updates a ghost that has been admitted, and of which the tile owns no copy.
    pub(crate) fn insert(
        &self,
        scene: &mut Scene,
        from: TileAddress,
        info: GhostInfo,
        def: Arc<BodyDef>,
        states: &[GhostState],
    ) {
        let GhostInfo { entity, entity_type, epoch, overrides, joints, modes, mount } = info;
        match scene.bodies.get(entity) {
            Some(body) if body.record.epoch > epoch => return,
            Some(body) if body.record.mount != mount => {
                let bounds = scene.remove(entity).bounds;
                scene.disturb(&bounds);
            }
            Some(body) if !body.def.behaves_as(&def) => drop(scene.remove(entity)),
            _ => {}
        }
        if !scene.bodies.contains(entity) {
            let first = states.iter().find(|state| state.entity == entity);
            let Some(first) = first.and_then(|state| incoming::decode_state(&scene.world, from, state))
            else {
                return;
            };
            let record =
                BodyRecord { mount, ..BodyRecord::new(entity, entity_type, scene.world.id, first.pose) };
            scene.insert(record, def, false);
            scene.bodies[entity].ghost = Some(Ghost::new(from, first, Activity::Held));
        }
        let body = &mut scene.bodies[entity];
        if body.record.joints != joints {
            scene.joints.forget(entity);
            scene.joints.note_added(entity, &joints);
        }
        (body.record.epoch, body.record.overrides, body.record.joints) = (epoch, overrides, joints);
        let ghost = body.ghost.as_mut().expect("an owned copy has been discarded");
        (ghost.owner, ghost.orphaned) = (from, None);
        if body.def.is_character() {
            set_ghost_modes(&mut body.record, modes);
            scene.reshape(entity);
        }
    }

    /// Removes a ghost. With `Exit::Stored`, whatever rests on it stays where it is.
    pub(crate) fn remove(
        &mut self,
        cx: &NodeContext,
        scene: &mut Scene,
        entity: EntityId,
        epoch: Epoch,
        exit: Exit,
    ) {
        let latest = self.tombstones.entry(entity).or_insert((epoch, cx.now));
        *latest = (latest.0.max(epoch), cx.now);
        let Some(body) =
            scene.bodies.get(entity).filter(|body| !body.is_owned() && body.record.epoch <= epoch)
        else {
            return;
        };
        let (bounds, solid) = (body.bounds, body.def.category != Category::Character);
        if exit == Exit::Stored {
            scene.make_sleepers_dormant(&bounds.grown(scene.world.zone_size));
        }
        outgoing::set_region(scene, entity, None, false);
        scene.remove(entity);
        if solid && exit == Exit::Removed {
            scene.disturb(&bounds);
        }
    }

    /// Notes that a ghost's body has been handed to a third site.
    pub(crate) fn change_owner(
        &mut self,
        cx: &NodeContext,
        scene: &mut Scene,
        neighbours: &mut Neighbours,
        entity: EntityId,
        epoch: Epoch,
        owner: TileAddress,
    ) {
        if let Some(body) = scene.bodies.get_mut(entity).filter(|body| body.record.epoch < epoch)
            && let Some(ghost) = &mut body.ghost
        {
            // The handoff may yet be lost, so it has no owner until the new one writes.
            (body.record.epoch, ghost.owner, ghost.orphaned) = (epoch, owner, Some((cx.now, cx.term)));
            if cx.is_reachable(owner) {
                neighbours.entry(owner);
            } else {
                self.remove(cx, scene, entity, epoch, Exit::Stored);
            }
        }
    }

    pub(crate) fn expire_tombstones(&mut self, now: Time) {
        self.tombstones.retain(|_, (_, at)| now < *at + ORPHAN_LIFETIME);
    }

    /// Removes the orphans whose bodies would have been heard of by now, and says whether any others remain.
    pub(crate) fn expire_orphans(&mut self, cx: &NodeContext, scene: &mut Scene, zones: &Zones) -> bool {
        let orphans =
            scene.bodies.iter().filter_map(|body| Some((body.record.entity, body.ghost.as_ref()?.orphaned?)));
        let mut remain = false;
        for (entity, (since, term)) in orphans.collect::<BTreeMap<_, _>>() {
            let body = &scene.bodies[entity];
            let zone = scene.world.zone_at(body.position());
            let site = cx.site_of(zone);
            let settled = zones.serves(zone)
                || site.is_none_or(|site| cx.is_reachable(site) && zones.is_confirmed(zone));
            if since + ORPHAN_LIFETIME <= cx.now
                || (settled && term < cx.term && since + RETRY_INTERVAL <= cx.now)
            {
                let exit = if site.is_none() { Exit::Stored } else { Exit::Removed };
                self.remove(cx, scene, entity, body.record.epoch, exit);
            } else {
                remain = true;
            }
        }
        remain
    }
}
