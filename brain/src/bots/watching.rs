//! Where the watching bots drew other avatars, and how far that was from the truth.

use dee_admin_protocol::entities::BodyView;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_model::time::{Tick, Time};
use dee_replica::Replica;
use rustc_hash::FxHashMap;

/// The most positions that are recorded. Later ones are not.
const MAX_POSITIONS: usize = 8_000_000;
/// How many of the avatars around a watcher count as the nearest.
const NEAREST: usize = 20;

/// What one watcher drew at the start of one tick.
#[derive(Clone, Debug)]
struct Frame {
    watcher: EntityId,
    tick: Tick,
    view_distance_m: f64,
    drawn: Vec<(EntityId, Vector)>,
}

#[derive(Clone, Debug, Default)]
pub struct Sightings {
    frames: Vec<Frame>,
    positions: usize,
}

/// How far each avatar within a watcher's view distance was drawn from where it was, in rising order. One that was
/// not drawn at all is out by the view distance.
#[derive(Clone, Debug, Default)]
pub struct ViewErrors {
    pub all_m: Vec<f64>,
    /// Those of the 20 nearest to each watcher.
    pub nearest_m: Vec<f64>,
    /// Those of the rest, each as a share of its distance.
    pub further_shares: Vec<f64>,
    /// How many were not drawn.
    pub missing: usize,
}

impl Sightings {
    /// Records what a client draws at the last whole tick of its render time.
    pub(super) fn record(&mut self, now: Time, replica: &Replica) {
        let own = replica.avatar().and_then(|id| Some((id, replica.entity(id)?)));
        let (Some((watcher, own)), Some(world)) = (own, replica.world()) else { return };
        if self.positions >= MAX_POSITIONS {
            return;
        }
        let tick = replica.render_time(now).tick();
        let avatars = replica.entities().filter(|(_, entity)| entity.entity_type == own.entity_type);
        let drawn = avatars.map(|(id, entity)| match entity.mount {
            None => (id, entity.pose_at(tick.start()).position),
            // A rider's own motions are not sent, and it is drawn on its carrier.
            Some(_) => (id, replica.drawn(id, now).unwrap_or_default().position),
        });
        let drawn = Vec::from_iter(drawn);
        self.positions += drawn.len();
        self.frames.push(Frame { watcher, tick, view_distance_m: world.view_distance, drawn });
    }

    /// Compares them with where the zones had the avatars at the same ticks.
    pub fn errors(&self, truth: &[BodyView]) -> ViewErrors {
        let mut by_tick = FxHashMap::<Tick, Vec<&BodyView>>::default();
        truth.iter().for_each(|body| by_tick.entry(body.tick).or_default().push(body));
        let mut errors = ViewErrors::default();
        for frame in &self.frames {
            errors.add(frame, by_tick.get(&frame.tick).map_or(&[], Vec::as_slice));
        }
        for sorted in [&mut errors.all_m, &mut errors.nearest_m, &mut errors.further_shares] {
            sorted.sort_by(f64::total_cmp);
        }
        errors
    }
}

impl ViewErrors {
    fn add(&mut self, frame: &Frame, bodies: &[&BodyView]) {
        let Some(own) = bodies.iter().find(|body| body.entity == frame.watcher) else { return };
        let others =
            bodies.iter().filter(|body| body.entity != own.entity && body.zone.world == own.zone.world);
        let mut in_view = Vec::from_iter(others.map(|body| ((body.position - own.position).norm(), body)));
        in_view.retain(|(distance_m, _)| *distance_m <= frame.view_distance_m);
        in_view.sort_by(|a, b| a.0.total_cmp(&b.0));
        let drawn = FxHashMap::from_iter(frame.drawn.iter().copied());
        for (rank, (distance_m, body)) in in_view.into_iter().enumerate() {
            let error_m = drawn.get(&body.entity).map(|position| (position - body.position).norm());
            self.missing += usize::from(error_m.is_none());
            let error_m = error_m.unwrap_or(frame.view_distance_m);
            self.all_m.push(error_m);
            match rank < NEAREST {
                true => self.nearest_m.push(error_m),
                false => self.further_shares.push(error_m / distance_m),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use dee_model::ids::{WorldId, ZoneId};
    use dee_model::space::Rotation;

    use super::*;

    #[test]
    fn an_avatar_in_range_that_is_not_drawn_is_out_by_the_view_distance() {
        let body = |entity, x| BodyView {
            entity: EntityId(entity),
            tick: Tick(7),
            position: Vector::new(x, 0.0, 0.0),
            rotation: Rotation::identity(),
            velocity: Vector::zeros(),
            spin: Vector::zeros(),
            asleep: false,
            zone: ZoneId { world: WorldId::default(), x: 0, z: 0 },
            zone_name: String::new(),
            node: None,
        };
        let drawn = vec![(EntityId(2), Vector::new(10.5, 0.0, 0.0))];
        let frame = Frame { watcher: EntityId(1), tick: Tick(7), view_distance_m: 50.0, drawn };
        let sightings = Sightings { frames: vec![frame], positions: 1 };
        let errors = sightings.errors(&[body(1, 0.0), body(2, 10.0), body(3, 49.0), body(4, 51.0)]);
        assert_eq!((errors.all_m, errors.missing), (vec![0.5, 50.0], 1));
    }
}
