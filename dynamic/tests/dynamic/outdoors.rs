//! Terrain, vehicles and seats for the tests to be built from.

use std::sync::Arc;
use std::time::Duration;

use dee_cluster_protocol::record::{Action, BodyRecord};
use dee_dynamic::Settings;
use dee_geometry::terrain::{Brush, Stroke};
use dee_model::body::VolumeEffect;
use dee_model::catalog::{BodyKind, Dynamic, Shape};
use dee_model::ids::EntityId;
use dee_model::input::{Controls, Input, PlayerState};
use dee_model::mount::{Mount, MountPoint, Seat};
use dee_model::sky::Sea;
use dee_model::space::{Pose, Vector};
use dee_model::terrain::{HEIGHT_STEPS_PER_M, HeightSource, Material, Raster, Terrain};
use dee_model::vehicle::{Handling, Wheel};

use crate::cluster::{Cluster, v};
use crate::scenes::block;

pub(crate) const DRIVER: Vector = Vector::new(-0.4, 1.2, -0.5);
pub(crate) const BACK: Vector = Vector::new(0.4, 1.2, 0.8);

/// Nodes that are 5 ms apart, with the zones round the origin loaded.
pub(crate) fn loaded(nodes: usize) -> Cluster {
    let mut cluster = Cluster::with(nodes, Duration::from_millis(5), Settings::default());
    cluster.preload(Vector::zeros());
    cluster
}

/// As [`loaded`], on land with these heights.
pub(crate) fn on_land(nodes: usize, height: impl Fn(f64, f64) -> f64, sea: Option<f64>) -> Cluster {
    let mut cluster = loaded(nodes);
    cluster.set_terrain(height, sea);
    cluster.settle();
    cluster
}

pub(crate) fn with_seats(dynamic: Dynamic) -> Dynamic {
    let seat = |name: &str, at, steers| Seat { name: name.to_owned(), pose: Pose::new(at, 0.0), steers };
    Dynamic { seats: [seat("back", BACK, false), seat("driver", DRIVER, true)].into(), ..dynamic }
}

/// It stands with its centre 0.7 m up, and faces -z.
pub(crate) fn cart() -> Dynamic {
    let wheel = |(x, z)| Wheel { at: v(x, -0.3, z), radius: 0.4, steers: z < 0.0 };
    let wheels = [(-0.8, -1.0), (0.8, -1.0), (-0.8, 1.0), (0.8, 1.0)].map(wheel).into();
    with_seats(Dynamic { wheels, ..Dynamic::new(BodyKind::Vehicle(Handling::DEFAULT), block(1.6, 0.6, 3.0)) })
}

pub(crate) fn volume(shape: Shape, effect: VolumeEffect) -> Dynamic {
    Dynamic { effect, ..Dynamic::new(BodyKind::Sensor, shape) }
}

pub(crate) fn seat(carrier: EntityId, name: &str) -> Action {
    Action::Mount(Box::new(Mount { carrier, point: MountPoint::Seat(name.to_owned()) }))
}

pub(crate) fn attachment(carrier: EntityId, offset: Vector) -> Action {
    Action::Mount(Box::new(Mount { carrier, point: MountPoint::Attached { offset, yaw: 0.0, bone: None } }))
}

pub(crate) fn steer(throttle: f64, turn: f64) -> Option<Input> {
    Some(Input { controls: Controls::new(throttle, turn, 0.0), ..Input::default() })
}

impl Cluster {
    /// Gives the main world a heightmap 256 m across, with heights from 0 to 64 m.
    pub(crate) fn set_terrain(&mut self, height: impl Fn(f64, f64) -> f64, sea: Option<f64>) {
        let metres = || (-128..=128).map(f64::from);
        let samples = metres().flat_map(|z| metres().map(move |x| (x, z)));
        let pixels: Vec<_> =
            samples.map(|(x, z)| (height(x, z) * HEIGHT_STEPS_PER_M).round() as u16).collect();
        let terrain = Arc::new(Terrain {
            source: HeightSource::Heightmap(Raster::new(257, 257, (256.0, 256.0), &pixels)),
            heights: (0.0, f64::from(u16::MAX) / HEIGHT_STEPS_PER_M),
            sea: sea.map(|level| Sea { level, color: [0; 4] }),
            materials: vec![Material { name: "grass".to_owned(), color: [0; 4], suits: None }],
            material_map: None,
        });
        self.change_catalog(|catalog| {
            catalog
                .worlds
                .values_mut()
                .for_each(|it| (it.ground, it.terrain) = (false, Some(terrain.clone())))
        });
    }

    pub(crate) fn sculpt(&mut self, x: f64, z: f64, radius: f64, stroke: Stroke) {
        self.rules.sculpt(&Brush { x, z, radius, stroke });
    }

    /// A body's record as its owner has it now.
    #[track_caller]
    pub(crate) fn live(&self, entity: EntityId) -> &BodyRecord {
        self.nodes[self.owner(entity).expect("it is loaded")].record(entity).expect("that node owns it")
    }

    pub(crate) fn player_state(&self, entity: EntityId) -> PlayerState {
        self.gateway.players[&entity].player_state.expect("it has been sent")
    }

    /// Whether a rider is with its carrier's owner, at this offset in the carrier's frame.
    pub(crate) fn is_aboard(&self, rider: EntityId, carrier: EntityId, offset: Vector) -> bool {
        self.owner(carrier).is_some() && self.owner(rider) == self.owner(carrier) && {
            let pose = self.live(carrier).pose;
            (pose.position + pose.rotation * offset - self.position(rider)).norm() < 1e-3
        }
    }

    /// A carrier at a position, and a player in its driver's seat.
    pub(crate) fn driven(&mut self, dynamic: &Dynamic, at: Vector) -> (EntityId, EntityId) {
        let carrier = self.spawn(dynamic, at);
        let driver = self.player(at + v(-3.0, 0.0, 0.0));
        self.tell(driver, seat(carrier, "driver"));
        self.run_until(10.0, |cluster| cluster.all_asleep(&[carrier, driver]));
        self.run(0.2);
        (carrier, driver)
    }
}
