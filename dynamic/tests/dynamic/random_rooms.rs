//! Random walkers, drops, lifts and spawns in a closed room that has random walls in it.
//!
//! `DEE_ROOMS=2000 cargo test --release --workspace --test dynamic -- random_rooms` tries more seeds.

use std::f64::consts::TAU;

use dee_cluster_protocol::record::{Action, BodyRecord, Place};
use dee_geometry::Solid;
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents, Shape};
use dee_model::ids::{EntityId, WorldId};
use dee_model::input::Input;
use dee_model::space::{Pose, Vector, yawed};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use crate::cluster::{Cluster, v};
use crate::scenes::{ball, block, exactly, fixed, mobile, person, slider};
use crate::solid_ground::terrain;

const HEIGHT_M: f64 = 4.0;

/// A room that a wall cuts in two. Everything starts on one side of that wall.
struct Room {
    cluster: Cluster,
    random: Pcg32,
    centre: Vector,
    side_m: f64,
    /// The way from the wall, which goes through the centre, into the half that is in use.
    inward: Vector,
    walls: Vec<(Solid, Pose)>,
    /// Each slider, its shape and how far it may go.
    sliders: Vec<(EntityId, Solid, f64)>,
    walkers: Vec<EntityId>,
    bodies: Vec<EntityId>,
}

impl Room {
    fn new(seed: u64) -> Self {
        let mut random = Pcg32::seed_from_u64(seed);
        let mut cluster = Cluster::new([1, 2, 4][random.random_range(0..3)]);
        let floor = random.random_range(0..3);
        let mut centre = v(random.random_range(-6.0..6.0), 0.0, random.random_range(-6.0..6.0));
        if floor > 0 {
            centre.y = 5.0;
            cluster.change_catalog(|catalog| catalog.worlds.values_mut().for_each(|it| it.ground = false));
            let (ground, y) =
                if floor == 1 { (terrain(5.0), 0.0) } else { (fixed(block(96.0, 0.2, 96.0)), 4.9) };
            cluster.spawn(&ground, v(0.0, y, 0.0));
        }
        let (side_m, yaw) = (random.random_range(6.0..12.0), random.random_range(0.0..TAU));
        cluster.room(centre, side_m, HEIGHT_M);
        cluster.preload(Vector::zeros());
        let (walls, sliders, walkers, bodies) = Default::default();
        let inward = yawed(yaw) * Vector::x();
        let mut room = Self { cluster, random, centre, side_m, inward, walls, sliders, walkers, bodies };
        let thickness = room.random.random_range(0.02..0.2);
        room.add_wall(
            block(thickness, HEIGHT_M, 2.0 * side_m),
            Pose::new(centre + v(0.0, HEIGHT_M / 2.0, 0.0), yaw),
        );
        for _ in 0..room.random.random_range(0..5) {
            let size = [0.05..0.6, 0.1..3.0, 0.3..2.0].map(|range| room.random.random_range(range));
            let pose = Pose::new(room.point(size[1] / 2.0), room.random.random_range(0.0..TAU));
            room.add_wall(block(size[0], size[1], size[2]), pose);
        }
        for (shape, axis, y, most_m) in
            [(block(2.0, 0.2, 2.0), Vector::y(), 0.1, 5.0), (block(0.2, 2.5, 1.5), Vector::x(), 1.3, 3.0)]
        {
            let at = room.point(y);
            room.sliders.push((
                room.cluster.spawn(&slider(shape.clone(), axis), at),
                Solid::new(&shape),
                most_m,
            ));
        }
        for _ in 0..3 {
            let kind = BodyKind::Character {
                speed: [1.0, 4.0, 12.0, 60.0][room.random.random_range(0..4)],
                jump: 5.0,
                solid: room.random.random_bool(0.3),
            };
            let at = room.clear_point();
            room.walkers.push(room.cluster.spawn_near(&Dynamic { kind, ..person() }, at));
        }
        room.bodies.extend(&room.walkers);
        room.cluster.watch();
        room
    }

    fn add_wall(&mut self, shape: Shape, pose: Pose) {
        let entity_type = self.cluster.declare(&fixed(shape.clone()), HandledEvents::default());
        self.cluster.rules.add(BodyRecord::new(EntityId(0), entity_type, WorldId::MAIN, pose));
        self.walls.push((Solid::new(&shape), pose));
    }

    /// A point in the half that is in use, so high above the floor.
    fn point(&mut self, y: f64) -> Vector {
        let most = self.side_m / 2.0 - 0.05;
        loop {
            let offset = v(self.random.random_range(-most..most), y, self.random.random_range(-most..most));
            if offset.dot(&self.inward) > 0.15 {
                return self.centre + offset;
            }
        }
    }

    /// The same, outside every wall: one inside a wall is on neither side of it.
    fn clear_point(&mut self) -> Vector {
        loop {
            let height = self.random.random_range(0.0..2.0);
            let point = self.point(height);
            if self.solid_at(point).is_none() {
                return point;
            }
        }
    }

    fn solid_at(&self, point: Vector) -> Option<Pose> {
        let sliders =
            self.sliders.iter().map(|(it, solid, _)| (solid, Pose::new(self.cluster.position(*it), 0.0)));
        let mut solids = self.walls.iter().map(|(solid, pose)| (solid, *pose)).chain(sliders);
        solids.find(|(solid, pose)| solid.contains(pose, point)).map(|(_, pose)| pose)
    }

    fn act(&mut self) {
        let walker = self.walkers[self.random.random_range(0..self.walkers.len())];
        let body = self.bodies[self.random.random_range(0..self.bodies.len())];
        let size = self.random.random_range(0.15..1.0);
        let thing = if self.random.random_bool(0.7) {
            mobile(block(size, size, size), 5.0)
        } else {
            ball(size / 2.0, 5.0)
        };
        match self.random.random_range(0..10) {
            0..=3 => {
                let input = Input {
                    heading: self.random.random(),
                    throttle: 255,
                    jump: self.random.random_bool(0.3),
                    ..Input::default()
                };
                self.cluster.gateway.press(walker, self.random.random_bool(0.8).then_some(input));
            }
            4 => self.bodies.push(self.cluster.spawn_near(&thing, self.cluster.position(walker))),
            5 => {
                let at = self.clear_point();
                let spawn = if self.random.random() { Cluster::spawn } else { Cluster::spawn_near };
                self.bodies.push(spawn(&mut self.cluster, &thing, at));
            }
            6 => {
                let visit = Place { nearest_free: true, ..exactly(self.cluster.position(walker)) };
                self.cluster.rules.request(body, Action::MoveTo(visit));
            }
            7 => {
                let throw = yawed(self.random.random_range(0.0..TAU))
                    * v(self.random.random_range(0.0..30.0), 3.0, 0.0);
                self.cluster.rules.request(body, Action::SetVelocity(throw));
            }
            _ => {
                let (slider, _, most_m) = self.sliders[self.random.random_range(0..2)];
                let (target, seconds) =
                    (self.random.random_range(0.0..most_m), self.random.random_range(-0.5..2.0_f64));
                self.cluster.rules.request(slider, Action::Drive { target, seconds: seconds.max(0.0) });
            }
        }
    }

    /// What is wrong with where the bodies are, if anything is.
    fn fault(&self, settled: bool) -> Option<String> {
        self.bodies.iter().find_map(|body| {
            let position = self.cluster.position(*body);
            let offset = position - self.centre;
            let fault = match self.solid_at(position).filter(|_| settled) {
                _ if offset.y < 0.0 => "is under the ground".to_owned(),
                _ if offset.y > HEIGHT_M => "is above the roof".to_owned(),
                _ if offset.xz().amax() > self.side_m / 2.0 + 0.1 => "is outside the room".to_owned(),
                _ if offset.dot(&self.inward) < 0.0 => "is beyond the wall".to_owned(),
                Some(solid) => format!("is inside the solid at {:?}", solid.position),
                None => return None,
            };
            let form =
                &self.cluster.rules.catalog.types[&self.cluster.rules.record(*body).entity_type].dynamic;
            Some(format!(
                "{body} at {position:?} {fault}: {:?}",
                form.as_ref().map(|it| (it.kind, &it.shape))
            ))
        })
    }

    fn play(mut self) -> Option<String> {
        for turn in 0..80 {
            self.act();
            self.cluster.run_ticks(9);
            if let Some(fault) = self.fault(false) {
                return Some(format!("in turn {turn}, {fault}"));
            }
        }
        self.walkers.iter().for_each(|walker| self.cluster.gateway.press(*walker, None));
        self.cluster.run(3.0);
        self.fault(true)
    }
}

#[test]
fn nothing_ends_inside_a_solid_beyond_a_wall_or_below_the_ground() {
    let rooms = std::env::var("DEE_ROOMS").map_or(16, |count| count.parse().expect("DEE_ROOMS is a number"));
    // In room 171 a character steps on a small rolling ball.
    let faults =
        (0..rooms).chain([171]).filter_map(|seed| Some(format!("seed {seed}: {}", Room::new(seed).play()?)));
    let faults: Vec<_> = faults.inspect(|fault| eprintln!("{fault}")).take(20).collect();
    assert!(faults.is_empty(), "{} rooms went wrong", faults.len());
}
