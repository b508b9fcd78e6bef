//! How far a verb's target is from its actor, and whether anything stands between them.

use std::time::Duration;

use dee_client_protocol::message::Act;
use dee_cluster_protocol::message::{Reach, ReachInfo};
use dee_geometry::{SightLine, nearest_point};
use dee_model::catalog::EntityType;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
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
        ReachInfo { reach: measure(self.mirror, self.now, self.actor, act.target), unseen: named }
    }

    pub(super) fn for_menu(self, target: EntityId) -> ReachInfo {
        let unseen = Vec::from_iter((!self.sees(target)).then_some(target));
        ReachInfo { reach: measure(self.mirror, self.now, self.actor, target), unseen }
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

/// The actor's reach to the target, if both have bodies here in one world.
fn measure(mirror: &Mirror, now: Time, actor: Option<EntityId>, target: EntityId) -> Option<Reach> {
    let (from, body) = (mirror.get(actor?)?, mirror.get(target)?);
    if from.world != body.world {
        return None;
    }
    let eye = from.motion.position_at(now);
    let nearest = nearest_of(mirror, now, body, eye);
    let in_sight = [nearest, body.motion.position_at(now)]
        .iter()
        .any(|point| has_line_of_sight(mirror, now, eye, *point, body));
    Some(Reach { distance: (nearest - eye).norm(), in_sight })
}

fn nearest_of(mirror: &Mirror, now: Time, body: &Body, from: Vector) -> Vector {
    let (pose, shape) = (body.motion.pose_at(now), mirror.type_of(body).and_then(EntityType::shape));
    shape.map_or(pose.position, |shape| nearest_point(shape, &pose, from))
}

fn has_line_of_sight(mirror: &Mirror, now: Time, from: Vector, to: Vector, target: &Body) -> bool {
    let (line, mut blocked) = (SightLine::new(from, to), false);
    mirror.visit_overlapping(target.world, &line.bounds(), |body| {
        let blocks = |of| line.is_blocked_by(of, || body.motion.pose_at(now));
        blocked = blocked || body.slot != target.slot && mirror.type_of(body).is_some_and(blocks);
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
