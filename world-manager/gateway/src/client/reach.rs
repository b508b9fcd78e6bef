//! How far a verb's target is from its actor, and whether anything stands between them.

use std::time::Duration;

use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::{ObservedPose, Reach, ReachInfo};
use dee_geometry::{SightLine, nearest_point};
use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::space::{Vector, yaw_of};
use dee_model::time::Time;

use super::view::View;
use crate::mirror::{Body, Mirror};

/// How long a tethered body may be missing, as it is just after a client resumes on this gateway.
const MISSING_GRACE: Duration = Duration::from_secs(1);

/// An actor at one moment, to measure from.
#[derive(Clone, Copy)]
pub(super) struct Observer<'a> {
    mirror: &'a Mirror,
    pub(super) now: Time,
    actor: Option<EntityId>,
    view: &'a View,
}

impl<'a> Observer<'a> {
    pub(super) fn new(mirror: &'a Mirror, now: Time, actor: Option<EntityId>, view: &'a View) -> Self {
        Self { mirror, now, actor, view }
    }

    pub(super) fn for_verb(self, act: &Act) -> ReachInfo {
        let mut named = Vec::new();
        act.args.iter().for_each(|(_, value)| value.collect_entities(&mut named));
        named.retain(|entity| !self.sees(*entity));
        self.measure(act.target, named)
    }

    pub(super) fn for_menu(self, target: EntityId) -> ReachInfo {
        let unseen = Vec::from_iter((!self.sees(target)).then_some(target));
        self.measure(target, unseen)
    }

    /// A target in another world has no reach and no pose, since its position would mean nothing here.
    fn measure(self, target: EntityId, unseen: Vec<EntityId>) -> ReachInfo {
        let Self { mirror, now, .. } = self;
        let actor = self.actor.and_then(|actor| mirror.get(actor));
        let target =
            mirror.get(target).filter(|target| actor.is_none_or(|actor| actor.world == target.world));
        let observe = |body: &Body| {
            let pose = body.motion.pose_at(now);
            ObservedPose {
                position: pose.position,
                yaw: yaw_of(pose.rotation),
                velocity: body.motion.velocity,
            }
        };
        ReachInfo {
            reach: actor.zip(target).map(|(actor, target)| reach(mirror, now, actor, target)),
            unseen,
            actor: actor.map(observe),
            target: target.map(observe),
            held: None,
        }
    }

    /// Whether the actor has been shown an entity or is about to be. For a creature, only the distance counts.
    fn sees(self, entity: EntityId) -> bool {
        let Self { mirror, now, actor, view } = self;
        let Some(body) = mirror.get(entity) else { return false };
        let from = actor.and_then(|actor| mirror.get(actor)).filter(|from| from.world == body.world);
        view.sees(body)
            || from.zip(mirror.view_distance_m(body.world)).is_some_and(|(from, range_m)| {
                mirror.bounds(body.slot).distance_squared(from.motion.position_at(now)) <= range_m * range_m
            })
    }
}

fn reach(mirror: &Mirror, now: Time, actor: &Body, target: &Body) -> Reach {
    let eye = actor.motion.position_at(now);
    let nearest = nearest_of(mirror, now, target, eye);
    let in_sight = [nearest, target.motion.position_at(now)]
        .iter()
        .any(|point| is_clear(mirror, now, &SightLine::new(eye, *point), actor, target));
    Reach { distance: (nearest - eye).norm(), in_sight }
}

fn nearest_of(mirror: &Mirror, now: Time, body: &Body, from: Vector) -> Vector {
    let (pose, of) = (body.motion.pose_at(now), mirror.type_of(body));
    let dynamic = of.and_then(|of| of.dynamic.as_ref());
    let shape = dynamic.map(|it| it.shape_in(body.motion.stance.modes)).or(of.and_then(EntityType::shape));
    shape.map_or(pose.position, |shape| nearest_point(shape, &pose, from))
}

/// What either rides does not block the line, since a seat may be inside its carrier's shape.
fn is_clear(mirror: &Mirror, now: Time, line: &SightLine, actor: &Body, target: &Body) -> bool {
    let mut blocked = mirror.land().land(target.world).is_some_and(|land| line.is_blocked_by_land(land));
    mirror.visit_overlapping(target.world, &line.bounds(), |body| {
        let blocks = |of| line.is_blocked_by(of, || body.motion.pose_at(now));
        let is_ridden =
            || mirror.carriers(actor).chain(mirror.carriers(target)).any(|it| it.slot == body.slot);
        blocked =
            blocked || body.slot != target.slot && mirror.type_of(body).is_some_and(blocks) && !is_ridden();
    });
    !blocked
}

/// How near an actor must stay to the entity whose timed verb it is in.
#[derive(Debug)]
pub(super) struct Tether {
    target: EntityId,
    length_m: f64,
    /// When both bodies were last here.
    measured_at: Time,
}

impl Tether {
    pub(super) fn new(now: Time, target: EntityId, length_m: f64) -> Self {
        Self { target, length_m, measured_at: now }
    }

    pub(super) fn target(&self) -> EntityId {
        self.target
    }

    pub(super) fn is_broken(&mut self, now: Time, actor: EntityId, mirror: &Mirror) -> bool {
        let Some((from, body)) = mirror.get(actor).zip(mirror.get(self.target)) else {
            return now.since(self.measured_at) > MISSING_GRACE;
        };
        self.measured_at = now;
        let eye = from.motion.position_at(now);
        from.world != body.world || (nearest_of(mirror, now, body, eye) - eye).norm() > self.length_m
    }
}
