//! Shots in the air. A shot is not an entity: it is swept through each zone by the site that holds that zone.
//!
//! For lag compensation it starts at the tick that its shooter saw, and catches up with the present against the
//! pose histories of bodies. Only one site has it at a time, so it hits at most once.

use dee_cluster_protocol::border::{BorderEvent, Flight, TileAddress};
use dee_cluster_protocol::record::{Contact, Event};
use dee_geometry::{Category, Obstacle, SweepHit};
use dee_model::ids::{EntityId, ZoneId};
use dee_model::space::{Pose, Rotation, Vector};
use dee_model::time::{TICK_SECONDS, Tick};
use smallvec::SmallVec;

use crate::body::{BodyDef, out_of_bounds, push_event};
use crate::context::NodeContext;
use crate::motion::riders;
use crate::neighbours::Neighbours;
use crate::scene::{REWIND_TICKS, Scene, sweep_with_land};
use crate::tiling::swept;
use crate::zones::Zones;

/// The furthest that a shot flies, since it loads every zone on its way.
pub(crate) const MAX_SHOT_RANGE_M: f64 = 512.0;
/// How many times a shot may change site, or wait a tick for a zone, before it is given up. It then ends
/// without a hit.
pub(crate) const MAX_SHOT_DELAYS: u16 = 600;
/// How far past a zone's edge a shot is swept, so that it is then surely in the next.
const CROSSING_M: f64 = 1e-3;

#[derive(Default)]
pub(crate) struct Flights(Vec<Flight>);

impl Flights {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn add(&mut self, flight: Flight) {
        self.0.push(flight);
    }

    pub(crate) fn step(
        &mut self,
        cx: &mut NodeContext,
        scene: &mut Scene,
        zones: &Zones,
        neighbours: &mut Neighbours,
    ) {
        self.0.retain_mut(|flight| catch_up(cx, scene, zones, neighbours, flight));
    }
}

/// Flies a shot up to the present, and says whether the tile still has it.
fn catch_up(
    cx: &mut NodeContext,
    scene: &mut Scene,
    zones: &Zones,
    neighbours: &mut Neighbours,
    flight: &mut Flight,
) -> bool {
    let Some(def) = cx.defs.get(flight.projectile, &[]) else { return false };
    let present = cx.last_tick();
    flight.tick = flight.tick.max(Tick(present.0.saturating_sub(REWIND_TICKS)));
    let rotation = Rotation::rotation_between(&-Vector::z(), &flight.velocity).unwrap_or_default();
    let mut mover = def.obstacle(&Pose { position: flight.position, rotation });
    let (gravity, behind_s) =
        (scene.world.gravity * def.dynamic.gravity, (present.since(flight.tick) + 1) as f64 * TICK_SECONDS);
    let straight = swept(&def.bounds(&mover.pose), flight.velocity * behind_s);
    let rewound = (flight.tick < present)
        .then(|| scene.history.near(&swept(&straight, gravity * behind_s.powi(2) / 2.0)));
    while flight.tick <= present {
        let zone = scene.world.zone_at(flight.position);
        if flight.seconds_left <= 1e-9 || out_of_bounds(flight.position) {
            return false;
        } else if !zones.serves(zone) {
            return forward(cx, scene.site, neighbours, flight, zone);
        }
        let wanted = (1.0 - flight.flown) * TICK_SECONDS;
        let seconds = wanted.min(flight.seconds_left).min(seconds_within(scene, zone, flight));
        mover.pose.position = flight.position;
        let moved = rewound.as_deref().filter(|_| flight.tick < present);
        let travel = (flight.velocity + gravity * seconds / 2.0) * seconds;
        if let Some(hit) = first_hit(scene, flight, &def, &mover, travel, moved) {
            let event = hit_event(scene, flight, &hit);
            report_hit(cx, scene, neighbours, event, flight.home, 0);
            return false;
        }
        flight.position += travel;
        flight.velocity += gravity * seconds;
        flight.seconds_left -= seconds;
        (flight.tick, flight.flown) = match seconds < wanted {
            true => (flight.tick, flight.flown + seconds / TICK_SECONDS),
            false => (flight.tick + 1, 0.0),
        };
    }
    true
}

/// How long a shot stays in a zone.
fn seconds_within(scene: &Scene, zone: ZoneId, flight: &Flight) -> f64 {
    let edges = scene.world.zone_bounds(zone).grown(CROSSING_M);
    let along = |axis: usize| {
        let edge = if flight.velocity[axis] > 0.0 { edges.max[axis] } else { edges.min[axis] };
        ((edge - flight.position[axis]) / flight.velocity[axis]).abs()
    };
    along(0).min(along(2))
}

/// Sends a shot to the site of the zone that it is in. True if it must wait for there to be one.
fn forward(
    cx: &mut NodeContext,
    here: TileAddress,
    neighbours: &mut Neighbours,
    flight: &mut Flight,
    zone: ZoneId,
) -> bool {
    let Some(retries_left) = flight.retries_left.checked_sub(1) else { return false };
    flight.retries_left = retries_left;
    cx.request_zone(zone);
    let receiver = cx.site_of(zone).filter(|site| *site != here && cx.is_reachable(*site));
    receiver.inspect(|site| neighbours.send(*site, BorderEvent::Flight(Box::new(*flight)))).is_none()
}

/// What a shot hits on part of its way. In the past, `moved` lists the bodies whose histories come near it.
fn first_hit(
    scene: &Scene,
    flight: &Flight,
    def: &BodyDef,
    mover: &Obstacle,
    travel: Vector,
    moved: Option<&[EntityId]>,
) -> Option<SweepHit> {
    let path = swept(&def.bounds(&mover.pose), travel);
    let mut still = SmallVec::<[(EntityId, &Obstacle); 8]>::new();
    scene.index.visit(&path, Category::MATERIAL, |entity, obstacle| {
        still.extend((moved.is_none() || scene.history.get(entity).is_none()).then_some((entity, obstacle)));
    });
    let as_it_was = |&entity: &EntityId| {
        let (obstacle, pose) = (scene.index.get(entity)?, scene.history.get(entity)?.pose_at(flight.tick));
        obstacle.solid.bounds(&pose).overlaps(&path).then(|| (entity, Obstacle { pose, ..obstacle.clone() }))
    };
    let mut moved: Vec<_> = moved.unwrap_or_default().iter().filter_map(as_it_was).collect();
    if !scene.mounts.is_empty() {
        let mut seated = Vec::new();
        let mut add = |entity, obstacle: &Obstacle| {
            seated.extend(riders::as_target(scene, entity, obstacle).map(|target| (entity, target)));
        };
        still.iter().for_each(|(entity, obstacle)| add(*entity, obstacle));
        moved.iter().for_each(|(entity, obstacle)| add(*entity, obstacle));
        moved.append(&mut seated);
    }
    let others = still.iter().copied().chain(moved.iter().map(|(entity, obstacle)| (*entity, obstacle)));
    // A shot hits neither its shooter's carrier nor anyone else aboard.
    let own_side = scene.mounts.root_of(flight.shooter);
    let others = others.filter(|(entity, _)| scene.mounts.root_of(*entity) != own_side);
    sweep_with_land(mover, travel, &scene.world, &scene.index, others)
}

fn hit_event(scene: &Scene, flight: &Flight, hit: &SweepHit) -> Event {
    let struck = hit.other.and_then(|other| scene.index.get(other));
    let closing = flight.velocity - struck.map_or(Vector::zeros(), |struck| struck.velocity);
    let speed = (-closing.dot(&hit.normal)).max(0.0);
    let contact = Contact { other: hit.other, position: hit.point, normal: hit.normal, speed };
    Event::Struck { shooter: flight.shooter, projectile: flight.projectile, contact }
}

/// Puts a hit in a record, which is how anything reaches the rules: the shooter's if it is here, or else the
/// struck body's. With neither it follows the shooter, and once that is lost any record will do.
pub(crate) fn report_hit(
    cx: &NodeContext,
    scene: &mut Scene,
    neighbours: &mut Neighbours,
    event: Event,
    home: TileAddress,
    hops: u8,
) {
    const MAX_HOPS: u8 = 4;
    let Event::Struck { shooter, contact, .. } = event else { return };
    let party = [shooter].into_iter().chain(contact.other).find(|it| scene.bodies.owned(*it).is_some());
    let owner_of = |entity: EntityId| scene.bodies.ghost_owner(entity);
    let onward = owner_of(shooter).or(contact.other.and_then(owner_of)).or((hops == 0).then_some(home));
    let onward = onward.filter(|site| hops < MAX_HOPS && *site != scene.site && cx.is_reachable(*site));
    let any_owned =
        || scene.bodies.iter().filter(|body| body.is_owned()).map(|body| body.record.entity).min();
    if let (None, Some(site)) = (party, onward) {
        neighbours.send(site, BorderEvent::Struck(Box::new(event), hops + 1));
    } else if let Some(bearer) = party.or_else(any_owned) {
        push_event(&mut scene.bodies[bearer].record, event);
        scene.dirty.save(bearer);
    }
}
