//! What a player with a picture would see at a glance: where they sit, how they move, the land and the sky.

use std::f64::consts::TAU;

use dee_geometry::terrain::Land;
use dee_model::body::Medium;
use dee_model::catalog::Dynamic;
use dee_model::ids::EntityId;
use dee_model::input::Control;
use dee_model::mount::MountPoint;
use dee_model::sky::Weather;
use dee_model::space::{Bounds, Vector, yaw_of};
use dee_model::terrain::HEIGHT_STEPS_PER_M;
use dee_model::time::Time;
use dee_replica::Replica;

/// The slope is judged over this distance each way, so that it is that of the hill and not of a bump.
const SLOPE_SPAN_M: f64 = 4.0;
/// The shore is looked for at these distances, in so many directions.
const SHORE_DISTANCES_M: [f64; 10] = [3.0, 6.0, 10.0, 20.0, 30.0, 50.0, 75.0, 100.0, 150.0, 200.0];
const SHORE_DIRECTIONS: u32 = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Situation {
    /// Those of the avatar, or of the mount that it steers.
    pub modes: Vec<ModeState>,
    /// What it is swimming in or climbing.
    pub medium: Option<Medium>,
    pub ride: Option<Ride>,
    /// `None` in a world without terrain.
    pub land: Option<LieOfLand>,
    /// From 0 to 24. `None` where the sun stands still.
    pub hour: Option<f64>,
    pub weather: Option<Weather>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModeState {
    pub name: String,
    pub is_allowed: bool,
    pub is_on: bool,
}

/// What carries the avatar.
#[derive(Clone, Debug, PartialEq)]
pub struct Ride {
    pub carrier: EntityId,
    /// `None` if the avatar is attached to it, and not seated.
    pub seat: Option<String>,
    pub steers: bool,
    /// The way that the carrier faces, in radians.
    pub yaw: f64,
}

/// The land under the avatar.
#[derive(Clone, Debug, PartialEq)]
pub struct LieOfLand {
    pub height: f64,
    pub material: String,
    pub slope_degrees: f64,
    /// The level direction in which it rises, with a length of 1 unless it is flat.
    pub uphill: Vector,
    pub sea_level: Option<f64>,
    /// From the avatar to about the nearest point across the sea's edge, if there is one near.
    pub to_shore: Option<Vector>,
}

/// What the avatar's inputs move, with its settings.
pub(super) fn moved(replica: &Replica) -> Option<(EntityId, Dynamic)> {
    let id = match replica.control() {
        Control::Itself => replica.avatar()?,
        Control::Steers(carrier) => carrier,
        Control::Carried => return None,
    };
    Some((id, replica.entity(id)?.dynamic(replica.catalog())?))
}

impl Situation {
    pub fn of(replica: &Replica, now: Time) -> Self {
        let Some(world) = replica.world() else { return Self::default() };
        let moved = moved(replica);
        let stance = moved.as_ref().map(|(id, _)| replica.stance(*id)).unwrap_or_default();
        let modes = moved.iter().flat_map(|(_, dynamic)| dynamic.modes.iter().enumerate());
        let look = replica.world_look();
        Self {
            modes: Vec::from_iter(modes.map(|(bit, mode)| ModeState {
                name: mode.name.clone(),
                is_allowed: mode.allowed,
                is_on: stance.modes.has(bit),
            })),
            medium: stance.medium,
            ride: Ride::of(replica, now),
            land: replica
                .land()
                .zip(replica.movement())
                .and_then(|(land, it)| LieOfLand::at(land, it.position)),
            hour: world.day_length.map(|_| look.clock.hour(replica.cluster_time(now), world.day_length)),
            weather: look.atmosphere.weather.or(world.atmosphere.weather),
        }
    }
}

impl Ride {
    pub fn of(replica: &Replica, now: Time) -> Option<Self> {
        let mount = replica.entity(replica.avatar()?)?.mount.as_ref()?;
        Some(Self {
            carrier: mount.carrier,
            seat: if let MountPoint::Seat(name) = &mount.point { Some(name.clone()) } else { None },
            steers: mount.steers(replica.type_of(mount.carrier).and_then(|it| it.dynamic.as_ref())),
            yaw: yaw_of(replica.drawn(mount.carrier, now)?.rotation),
        })
    }
}

impl LieOfLand {
    fn at(land: &Land, here: Vector) -> Option<Self> {
        land.is_known(&Bounds::point(here).grown(SLOPE_SPAN_M)).then_some(())?;
        let (x, z, height) = (here.x, here.z, land.height(here.x, here.z));
        let rise = |dx: f64, dz: f64| (land.height(x + dx, z + dz) - land.height(x - dx, z - dz)) / 2.0;
        let gradient = Vector::new(rise(SLOPE_SPAN_M, 0.0), 0.0, rise(0.0, SLOPE_SPAN_M)) / SLOPE_SPAN_M;
        let underfoot_degrees = land.normal(x, z).y.min(1.0).acos().to_degrees();
        let material = land.material(x.round() as i32, z.round() as i32, height, underfoot_degrees);
        Some(Self {
            height,
            material: land.terrain().materials.get(material)?.name.clone(),
            slope_degrees: gradient.norm().atan().to_degrees(),
            uphill: gradient.try_normalize(0.0).unwrap_or_default(),
            sea_level: land.sea_level(),
            to_shore: land.sea_level().and_then(|level| to_shore(land, here, level, height < level)),
        })
    }
}

/// Of the points at the least distance that are across the edge, it gives the one furthest above or below the sea.
fn to_shore(land: &Land, here: Vector, level: f64, is_at_sea: bool) -> Option<Vector> {
    SHORE_DISTANCES_M.into_iter().find_map(|metres| {
        let ring = (0..SHORE_DIRECTIONS).filter_map(|index| {
            let (sin, cos) = (f64::from(index) / f64::from(SHORE_DIRECTIONS) * TAU).sin_cos();
            let (way, at) = (Vector::new(sin, 0.0, cos) * metres, here + Vector::new(sin, 0.0, cos) * metres);
            let above =
                f64::from(land.sample_uncached(at.x as i32, at.z as i32)) / HEIGHT_STEPS_PER_M - level;
            (land.is_known(&Bounds::point(at)) && (above >= 0.0) == is_at_sea).then_some((above.abs(), way))
        });
        ring.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, way)| way)
    })
}
