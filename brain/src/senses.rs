//! What a brain can know of the world: what a player in its place would be shown.

use dee_geometry::terrain::Land;
use dee_geometry::{Category, SightLine, nearest_point};
use dee_model::body::Stance;
use dee_model::catalog::{BodyKind, Catalog, EntityType, Setting, World};
use dee_model::ids::{EntityId, TypeId};
use dee_model::input::{Control, MovementState};
use dee_model::look::{TimedVerbState, VisualState};
use dee_model::mount::Mount;
use dee_model::sky::WorldLook;
use dee_model::space::{Bounds, Pose, Vector};
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::Personal;

/// A body in view.
#[derive(Clone, Copy)]
pub(crate) struct SensedBody<'a> {
    pub(crate) entity: EntityId,
    pub(crate) entity_type: TypeId,
    pub(crate) of: &'a EntityType,
    pub(crate) overrides: &'a [Setting],
    pub(crate) pose: Pose,
    pub(crate) velocity: Vector,
    pub(crate) resting: bool,
    pub(crate) stance: Stance,
    pub(crate) mount: Option<&'a Mount>,
    pub(crate) visual_state: Option<&'a VisualState>,
}

/// One creature's or bot's view, at one instant.
pub(crate) trait Senses {
    /// The instant, on the cluster clock.
    fn now(&self) -> Time;

    fn catalog(&self) -> &Catalog;

    fn world(&self) -> &World;

    fn me(&self) -> EntityId;

    /// Where its centre will be once the inputs that it has sent are applied.
    fn position(&self) -> Vector;

    fn control(&self) -> Control;

    /// The state that its inputs will leave it in or, while it steers a carrier, the carrier.
    fn movement(&self) -> MovementState;

    fn land(&self) -> Option<&Land>;

    fn world_look(&self) -> Option<&WorldLook>;

    fn personal(&self) -> &Personal;

    fn seen(&self, entity: EntityId) -> Option<SensedBody<'_>>;

    /// Visits every known body whose box overlaps `bounds`, in no particular order.
    fn bodies<'a>(&'a self, bounds: &Bounds, visit: &mut dyn FnMut(SensedBody<'a>));

    /// The fields of a body in view that it may see.
    fn fields(&self, entity: EntityId) -> Vec<(&str, &Value)>;

    /// The type of something in view or held.
    fn type_of(&self, entity: EntityId) -> Option<&EntityType> {
        let held = || self.catalog().types.get(&self.personal().held.get(&entity)?.entity_type);
        self.seen(entity).map(|seen| seen.of).or_else(held)
    }

    /// The carrier that it steers or, without one, itself.
    fn steered_body(&self) -> Option<SensedBody<'_>> {
        self.seen(if let Control::Steers(carrier) = self.control() { carrier } else { self.me() })
    }

    /// The height of the terrain or of the flat ground, if its world has either.
    fn ground_height(&self, x: f64, z: f64) -> Option<f64> {
        self.land().map(|land| land.height(x, z)).or(self.world().ground.then_some(0.0))
    }

    /// That height, or the sea's where that is higher.
    fn surface_height(&self, x: f64, z: f64) -> Option<f64> {
        self.ground_height(x, z).into_iter().chain(self.land().and_then(Land::sea_level)).reduce(f64::max)
    }

    /// The time of day, from 0 to 24.
    fn hour(&self) -> f64 {
        let world = self.world();
        self.world_look().map_or(world.start_hour, |look| look.clock.hour(self.now(), world.day_length))
    }

    /// The timed verb that it is in.
    fn busy(&self) -> Option<&TimedVerbState> {
        self.seen(self.me())?.busy()
    }

    /// The others that `wanted` accepts within so many metres, each with its distance, nearest first.
    fn nearby<'a>(
        &'a self,
        metres: f64,
        wanted: &mut dyn FnMut(&SensedBody<'a>) -> bool,
    ) -> Vec<(SensedBody<'a>, f64)> {
        let (here, metres, mut found) = (self.position(), metres.min(self.world().view_distance), Vec::new());
        self.bodies(&Bounds::point(here).grown(metres), &mut |seen| {
            if seen.entity != self.me() && wanted(&seen) {
                found.extend(Some((seen, seen.distance_from(here))).filter(|(_, away_m)| *away_m <= metres));
            }
        });
        found.sort_by(|(a, a_m), (b, b_m)| a_m.total_cmp(b_m).then(a.entity.cmp(&b.entity)));
        found
    }

    /// Whether no wall, door or hill is between two points. What it sits on does not count.
    fn is_clear(&self, from: Vector, to: Vector, ignoring: Option<EntityId>) -> bool {
        let line = SightLine::new(from, to);
        let mut is_clear = !self.land().is_some_and(|land| line.is_blocked_by_land(land));
        let is_seat =
            |entity| self.seen(self.me()).and_then(|me| me.mount).is_some_and(|it| it.carrier == entity);
        self.bodies(&line.bounds(), &mut |seen| {
            is_clear = is_clear
                && (Some(seen.entity) == ignoring
                    || !line.is_blocked_by(seen.of, || seen.pose)
                    || is_seat(seen.entity));
        });
        is_clear
    }
}

impl<'a> SensedBody<'a> {
    pub(crate) fn class(&self) -> Option<Category> {
        self.of.dynamic.as_ref().map(|dynamic| Category::of(&dynamic.kind))
    }

    pub(crate) fn busy(&self) -> Option<&'a TimedVerbState> {
        self.visual_state?.busy.as_ref()
    }

    pub(crate) fn nearest_point(&self, from: Vector) -> Vector {
        self.of.shape().map_or(self.pose.position, |shape| nearest_point(shape, &self.pose, from))
    }

    /// Measured as a verb's range is.
    pub(crate) fn distance_from(&self, centre: Vector) -> f64 {
        (self.nearest_point(centre) - centre).norm()
    }

    pub(crate) fn is_in_sight(&self, senses: &dyn Senses, eye: Vector) -> bool {
        let points = [self.nearest_point(eye), self.pose.position];
        points.into_iter().any(|point| senses.is_clear(eye, point, Some(self.entity)))
    }
}

/// Only a character has a brain.
pub(crate) fn is_character(of: &EntityType) -> bool {
    of.dynamic.as_ref().is_some_and(|dynamic| matches!(dynamic.kind, BodyKind::Character { .. }))
}
