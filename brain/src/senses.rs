//! What a brain can know of the world: what a player in its place would be shown.

use dee_geometry::{Category, SightLine, nearest_point};
use dee_model::catalog::{BodyKind, Catalog, EntityType, Setting, World};
use dee_model::ids::{EntityId, TypeId};
use dee_model::look::{TimedVerbState, VisualState};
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
    pub(crate) pose: Pose,
    pub(crate) resting: bool,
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

    /// How fast it walks, in metres a second.
    fn speed(&self) -> f64;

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

    /// Whether no wall or door is between two points.
    fn is_clear(&self, from: Vector, to: Vector, ignoring: Option<EntityId>) -> bool {
        let (line, mut is_clear) = (SightLine::new(from, to), true);
        self.bodies(&line.bounds(), &mut |seen| {
            is_clear =
                is_clear && (Some(seen.entity) == ignoring || !line.is_blocked_by(seen.of, || seen.pose));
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

/// How fast a character of this type walks, given its own settings.
pub(crate) fn speed_of(of: &EntityType, overrides: &[Setting]) -> Option<f64> {
    let BodyKind::Character { speed, .. } = of.dynamic.as_ref()?.kind else { return None };
    let own = overrides.iter().rev().find_map(|setting| match *setting {
        Setting::Speed(own) => Some(own),
        _ => None,
    });
    Some(own.unwrap_or(speed))
}
