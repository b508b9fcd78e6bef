//! Reads how a vehicle moves, its wheels, and the seats of any body.

use std::ops::RangeInclusive;
use std::sync::Arc;

use dee_model::catalog::{BodyKind, Shape};
use dee_model::mount::{MAX_MOUNT_OFFSET_M, MAX_SEATS, Seat};
use dee_model::space::{Pose, Vector};
use dee_model::vehicle::{MAX_WHEELS, Propulsion, Wheel};

use crate::tree::node::ValueNode;
use crate::tree::report::Report;

const PROPULSIONS: [(&str, Propulsion); 4] = [
    ("wheels", Propulsion::Wheels),
    ("boat", Propulsion::Boat),
    ("air", Propulsion::Air),
    ("submarine", Propulsion::Submarine),
];
const WHEEL_RADIUS_M: RangeInclusive<f64> = 0.02..=10.0;
/// A wheel's radius, unless it is given, for each metre of the vehicle's length: 0.4 m on a cart of 3 m.
const WHEEL_RADIUS_PER_M: f64 = 0.4 / 3.0;

pub(crate) fn read_propulsion(dynamic: &ValueNode, report: &Report) -> Propulsion {
    dynamic.get("moves").and_then(|moves| moves.choice(report, &PROPULSIONS)).unwrap_or(Propulsion::Wheels)
}

/// A vehicle that moves on wheels and lists none has one at each lower corner, and the front two steer.
pub(crate) fn read_wheels(
    dynamic: &ValueNode,
    moves: Propulsion,
    shape: &Shape,
    report: &Report,
) -> Arc<[Wheel]> {
    let bounds = shape.bounds(&Pose::default());
    let (min, max) = (bounds.min, bounds.max);
    let radius = ((max.z - min.z) * WHEEL_RADIUS_PER_M).clamp(*WHEEL_RADIUS_M.start(), *WHEEL_RADIUS_M.end());
    let listed = dynamic.items(report, "wheels", MAX_WHEELS);
    if listed.is_empty() && moves == Propulsion::Wheels {
        let corners =
            [(min.x, min.z, true), (max.x, min.z, true), (min.x, max.z, false), (max.x, max.z, false)];
        return corners.map(|(x, z, steers)| Wheel { at: Vector::new(x, min.y, z), radius, steers }).into();
    }
    let wheel = |node: &ValueNode| {
        node.keys(report, &["at", "radius", "steers"])?;
        Some(Wheel {
            radius: node.number_or(report, "radius", WHEEL_RADIUS_M, radius),
            steers: node.boolean_or(report, "steers", false),
            at: node.required(report, "at")?.vector(report, MAX_MOUNT_OFFSET_M)?,
        })
    };
    listed.into_iter().filter_map(wheel).collect()
}

/// The seats in `merged`, in order of name. A wreck may extend a cart, so only its `own` seats must not steer.
pub(crate) fn read_seats(
    merged: &ValueNode,
    own: Option<&ValueNode>,
    kind: BodyKind,
    report: &Report,
) -> Arc<[Seat]> {
    let can_be_steered = matches!(kind, BodyKind::Vehicle(_) | BodyKind::Character { .. });
    let mut seats = Vec::<Seat>::new();
    for (name, node) in merged.entries(report, "seats", MAX_SEATS) {
        let Some(seat) = read_seat(name, node, report) else { continue };
        let own_steers = || own?.get("seats")?.get(name)?.given("steers");
        match seats.iter().find(|other| other.steers) {
            _ if !seat.steers => {}
            Some(driver) => report.note(
                &node.key_path,
                format!("{} steers, and so does {:?}; only one seat may", node.key_path, driver.name),
            ),
            None if !can_be_steered && let Some(steers) = own_steers() => report.note(
                &steers.key_path,
                format!("{} needs a body whose kind is \"vehicle\" or \"character\"", steers.key_path),
            ),
            None => {}
        }
        seats.push(Seat { steers: seat.steers && can_be_steered, ..seat });
    }
    seats.into()
}

fn read_seat(name: &str, node: &ValueNode, report: &Report) -> Option<Seat> {
    node.keys(report, &["at", "yaw", "steers"])?;
    let yaw = node.get("yaw").and_then(|yaw| yaw.radians(report)).unwrap_or(0.0);
    let steers = node.boolean_or(report, "steers", false);
    let at = node.required(report, "at")?.vector(report, MAX_MOUNT_OFFSET_M)?;
    Some(Seat { name: name.to_owned(), pose: Pose::new(at, yaw), steers })
}
