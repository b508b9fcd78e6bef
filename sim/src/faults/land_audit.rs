//! Checks that every process has the same land, and that everything rests on it or on its carrier.

use dee_admin_protocol::entities::BodyView;
use dee_cluster_protocol::record::{BodyRecord, KindState};
use dee_geometry::Solid;
use dee_geometry::terrain::Land;
use dee_model::body::Modes;
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Pose, Vector};
use dee_model::value::{Key, Value};

use super::report::ensure;
use crate::process::Program;
use crate::{Cluster, SimError};

/// Heights are compared this far from the origin, which is as far as digging reaches.
const DUG_M: i32 = 10;
/// What lies on the land may be this far into it, or above it.
const RESTING_M: f64 = 0.05;
/// A cart's body is this far above the land, on its wheels.
const SUSPENSION_M: f64 = 0.7;
/// How much lower a player's centre is while it crouches.
const CROUCH_M: f64 = 0.4;

/// The land, if the rules, zones, gateways and clients agree on it. `pits` has each pit's x and z, and as its y the sum
/// of the digs that the rules committed there.
pub(super) fn agreed_land(cluster: &mut Cluster, pits: &Value) -> Result<Land, SimError> {
    let broken = |what: &str| SimError::InvariantBroken(what.to_owned());
    let clients: Vec<_> = cluster.players().iter().map(|player| player.replica.land().cloned()).collect();
    let clients: Vec<Land> =
        clients.into_iter().collect::<Option<_>>().ok_or_else(|| broken("a client has no land"))?;
    let points = (-DUG_M..=DUG_M).flat_map(|x| (-DUG_M..=DUG_M).map(move |z| (f64::from(x), f64::from(z))));
    let heights = cluster.eval(&format!(
        "local main, heights = dee.world('main'), {{}}
         for x = -{DUG_M}, {DUG_M} do for z = -{DUG_M}, {DUG_M} do heights[#heights + 1] = main:height(x, z) end end
         return heights"
    ))?;
    let (Value::Table(heights), Value::Table(pits)) = (heights, pits) else {
        return Err(broken("no heights"));
    };
    let mut zone_samples = 0;
    for ((x, z), height) in points.zip(heights.values()) {
        let mut copies: Vec<_> = clients.iter().map(|land| ("a client", land.height(x, z))).collect();
        for node in cluster.servers().processes() {
            let theirs = match &node.program {
                Program::Dynamic(dynamic) => Vec::from_iter(dynamic.land_height(WorldId::MAIN, x, z)),
                Program::Gateway(gateway) => {
                    Vec::from_iter(gateway.land(WorldId::MAIN).map(|it| it.height(x, z)))
                }
                _ => continue,
            };
            zone_samples += if node.peer.name.starts_with("dynamic") { theirs.len() } else { 0 };
            copies.extend(theirs.into_iter().map(|height| (node.peer.name.as_str(), height)));
        }
        for (holder, copy) in copies {
            ensure(height.number() == Some(copy), || {
                format!("at {x}, {z} the land is {height:?} in the rules, and {copy} in {holder}")
            })?;
        }
    }
    ensure(zone_samples >= heights.len(), || "no zone has some of the land".to_owned())?;
    let land = clients.into_iter().next().ok_or_else(|| broken("there is no client"))?;
    for pit in pits.values() {
        let Value::Vector(pit) = pit else { return Err(broken("a pit is not a vector")) };
        let raised = land.height(pit.x, pit.z) - land.base_height(pit.x, pit.z);
        ensure((raised - pit.y).abs() < 0.01, || format!("the digs at {pit:?} have raised it {raised} m"))?;
    }
    Ok(land)
}

/// Each rider is in its place on the carrier that the rules gave it, on the same node. Everything else is on the land
/// or on another body.
pub(super) fn check_support(
    cluster: &Cluster,
    land: &Land,
    bodies: &[&BodyView],
    carriers: &Value,
) -> Result<(), SimError> {
    let Value::Table(carriers) = carriers else { panic!("the audit gives tables") };
    let placed: Vec<_> = bodies.iter().map(|body| (*body, placed(cluster, body.entity))).collect();
    for (body, (record, solid, pose)) in &placed {
        let carrier = record.mount.as_ref().map(|mount| Value::Entity(mount.carrier));
        let wanted = carriers.get(&Key::Entity(body.entity));
        ensure(carrier.as_ref() == wanted, || {
            format!("{body:?} is on {carrier:?}, and should be on {wanted:?}")
        })?;
        if let Some(mount) = &record.mount {
            let found = placed.iter().find(|(other, _)| other.entity == mount.carrier);
            let is_aboard = found.is_some_and(|(carrier, (record, ..))| {
                let rules = cluster.servers().rules().expect("the cluster is ready");
                let seat = mount.local_pose(rules.catalog().types[&record.entity_type].dynamic.as_ref());
                carrier.node == body.node && (record.pose.then(&seat).position - body.position).norm() < 0.01
            });
            ensure(is_aboard, || format!("{body:?} is not on its carrier {:?}", found.map(|(it, _)| it)))?;
            continue;
        }
        let clearance = land.clearance(solid, pose);
        let is_vehicle = matches!(record.state, KindState::Vehicle { .. });
        let reach_m = if is_vehicle { SUSPENSION_M } else { RESTING_M };
        let others = || placed.iter().filter(|(other, _)| other.entity != body.entity).map(|(_, it)| it);
        let leans = others().any(|(other_record, other_solid, other_pose)| {
            other_record.mount.is_none() && solid.gap(pose, other_solid, other_pose, reach_m).is_some()
        });
        // Every player has let go of its keys, so only something in the way can keep one crouching.
        if !modes_of(record).is_empty() {
            let upright = solid_of(cluster, record, Modes::default());
            let risen = Pose { position: pose.position + Vector::y() * CROUCH_M, ..*pose };
            let is_pinned =
                others().any(|(_, other, at)| upright.gap(&risen, other, at, RESTING_M).is_some());
            ensure(is_pinned, || format!("{body:?} is still crouching, among {bodies:?}"))?;
        }
        // A cart or a character does not give way, so it presses whatever it is parked on into the ground.
        let deepest_m = if leans { solid.thickness_m() / 2.0 } else { RESTING_M };
        ensure(clearance > -deepest_m, || format!("{body:?} is {} m under the land", -clearance))?;
        ensure(clearance < reach_m || leans, || format!("{body:?} is {clearance} m in the air"))?;
    }
    Ok(())
}

/// Some stones have been scattered, each once and on the land.
pub(super) fn check_scatter(cluster: &Cluster, land: &Land, stones: &[EntityId]) -> Result<(), SimError> {
    const STONE_RADIUS_M: f64 = 0.4;
    let places: Vec<Vector> = stones.iter().map(|stone| placed(cluster, *stone).2.position).collect();
    ensure(!places.is_empty(), || "no stone was scattered".to_owned())?;
    for (index, place) in places.iter().enumerate() {
        ensure(places[..index].iter().all(|other| other.xz() != place.xz()), || {
            format!("a stone was scattered twice at {place:?}")
        })?;
        let height_m = place.y - STONE_RADIUS_M - land.height(place.x, place.z);
        ensure(height_m.abs() < RESTING_M, || {
            format!("the stone at {place:?} is {height_m} m above the land")
        })?;
    }
    Ok(())
}

/// A body's stored record, and its present shape with the pose of that.
fn placed(cluster: &Cluster, entity: EntityId) -> (BodyRecord, Solid, Pose) {
    let rules = cluster.servers().rules().expect("the cluster is ready");
    let record = rules.stored_record(entity).expect("it has a body");
    let (solid, pose) = (solid_of(cluster, &record, modes_of(&record)), record.pose);
    (record, solid, pose)
}

fn solid_of(cluster: &Cluster, record: &BodyRecord, modes: Modes) -> Solid {
    let catalog = cluster.servers().rules().expect("the cluster is ready").catalog();
    Solid::new(catalog.types[&record.entity_type].dynamic.as_ref().expect("it has a body").shape_in(modes))
}

fn modes_of(record: &BodyRecord) -> Modes {
    if let KindState::Character { stance, .. } = record.state { stance.modes } else { Modes::default() }
}
