//! Checks a request's arguments, whatever state its body is in. One bad number would stop a whole stack.

use dee_cluster_protocol::record::{Action, Join, JointKind, MAX_OVERLAP_M, MAX_RAY_M, Probe, SpatialQuery};
use dee_model::catalog::{BodyKind, Setting};
use dee_model::limits::{MAX_COORDINATE_M, MAX_SPEED_M_S};
use dee_model::space::{Vector, in_range};

use crate::refusal::Refusal;

/// Checks a request to a body of this kind, or to an entity that is only drawn.
pub(crate) fn validate(action: &Action, kind: Option<&BodyKind>) -> Result<(), Refusal> {
    let (mobile, character) =
        (matches!(kind, Some(BodyKind::Mobile { .. })), matches!(kind, Some(BodyKind::Character { .. })));
    let vehicle = matches!(kind, Some(BodyKind::Vehicle(_)));
    match action {
        Action::Locate | Action::Withdraw | Action::Unjoin(_) => Ok(()),
        // The rules have checked these, and rely on their taking effect.
        Action::Mount(_) | Action::Dismount(_) | Action::Refuse(_) => Ok(()),
        Action::MoveTo(place) => {
            vector("the place", place.position)?;
            place.anchor.map_or(Ok(()), |(_, offset)| vector("the offset", offset))?;
            [("yaw", place.yaw), ("pitch", place.pitch), ("roll", place.roll)].into_iter().try_for_each(
                |(name, angle)| number(name, angle.unwrap_or_default(), -MAX_COORDINATE_M, MAX_COORDINATE_M),
            )
        }
        Action::Impulse(impulse) => {
            require(
                mobile || character || vehicle,
                "only a mobile body, a vehicle or a character takes an impulse",
            )?;
            vector("the impulse", *impulse)
        }
        Action::SetVelocity(velocity) => {
            let moves = mobile || character || vehicle || matches!(kind, Some(BodyKind::Projectile { .. }));
            require(moves, "only a mobile body, a vehicle, a character or a projectile takes a velocity")?;
            vector("the velocity", *velocity)
        }
        Action::Torque(impulse) => {
            require(mobile || vehicle, "only a mobile body or a vehicle takes a torque")?;
            vector("the torque", *impulse)
        }
        Action::SetSpin(spin) => {
            require(mobile || vehicle, "only a mobile body or a vehicle takes a spin")?;
            vector("the spin", *spin)
        }
        Action::Drive { target, seconds } => {
            let driven = matches!(kind, Some(BodyKind::Hinge { .. } | BodyKind::Slider { .. }));
            require(driven, "only a hinge or a slider can be driven")?;
            number("the target", *target, -MAX_COORDINATE_M, MAX_COORDINATE_M)?;
            number("seconds", *seconds, 0.0, MAX_COORDINATE_M)
        }
        Action::Set(settings) => {
            require(kind.is_some(), "it has no dynamic representative")?;
            settings.iter().try_for_each(setting)
        }
        Action::Join(join) => {
            require(mobile, "only a mobile body can ask for a joint").and_then(|()| joint(join))
        }
        Action::Query(asked) => question(asked),
        Action::Arm(None) => Ok(()),
        Action::Arm(Some(weapon)) => {
            require(character, "only a character can be armed")?;
            number("speed", weapon.speed, 0.0, MAX_SPEED_M_S)?;
            number("interval", weapon.interval, 0.0, MAX_COORDINATE_M)?;
            number("loudness", weapon.loudness, 0.0, MAX_COORDINATE_M)
        }
        Action::Noise(_, loudness) => number("loudness", *loudness, 0.0, MAX_COORDINATE_M),
    }
}

fn setting(setting: &Setting) -> Result<(), Refusal> {
    match *setting {
        Setting::Friction(value) => number("friction", value, 0.0, MAX_COORDINATE_M),
        Setting::Restitution(value) => number("restitution", value, 0.0, MAX_COORDINATE_M),
        Setting::Mass(value) => number("mass", value, 1e-6, 1e12),
        Setting::Speed(value) => number("speed", value, 0.0, MAX_SPEED_M_S),
        Setting::Jump(value) => number("jump", value, 0.0, MAX_SPEED_M_S),
        Setting::Lifetime(value) => number("lifetime", value, 0.0, MAX_COORDINATE_M),
        Setting::Gravity(value) => number("gravity", value, -MAX_COORDINATE_M, MAX_COORDINATE_M),
        Setting::Step(value) => number("step", value, 0.0, MAX_COORDINATE_M),
        Setting::Slope(value) => number("slope", value, 0.0, 90.0),
        Setting::Swim(value) => number("swim", value, 0.0, MAX_SPEED_M_S),
        Setting::Climb(value) => number("climb", value, 0.0, MAX_SPEED_M_S),
        Setting::Acceleration(value) => number("acceleration", value, 0.0, MAX_COORDINATE_M),
        Setting::Turn(value) => number("turn", value, 0.0, MAX_COORDINATE_M),
        Setting::Push(value) => vector("push", value),
        Setting::Ccd(_) | Setting::Solid(_) | Setting::AirJumps(_) | Setting::Fly(_) | Setting::Face(_) => {
            Ok(())
        }
        Setting::Medium(_) | Setting::Allow(..) => Ok(()),
    }
}

fn joint(join: &Join) -> Result<(), Refusal> {
    vector("anchor", join.anchor)?;
    join.other_anchor.map_or(Ok(()), |anchor| vector("other_anchor", anchor))?;
    join.length.map_or(Ok(()), |length| number("length", length, 0.0, MAX_COORDINATE_M))?;
    match join.kind {
        JointKind::Hinge { axis } => direction("axis", axis),
        JointKind::Spring { stiffness, damping } => {
            number("stiffness", stiffness, 0.0, 1e12).and_then(|()| number("damping", damping, 0.0, 1e12))
        }
        JointKind::Rope | JointKind::Weld => Ok(()),
    }
}

fn question(question: &SpatialQuery) -> Result<(), Refusal> {
    question.from.map_or(Ok(()), |from| vector("from", from))?;
    match question.probe {
        Probe::Ray { direction: along, max_m } => {
            direction("direction", along).and_then(|()| number("max", max_m, 0.0, MAX_RAY_M))
        }
        Probe::Overlap { radius_m, arc, .. } => {
            number("radius", radius_m, 0.0, MAX_OVERLAP_M)?;
            arc.map_or(Ok(()), |arc| number("arc", arc.width.to_degrees(), 0.0, MAX_COORDINATE_M))
        }
        Probe::Ground => Ok(()),
    }
}

fn require(holds: bool, reason: &'static str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::WrongKind(reason)) }
}

fn number(name: &'static str, value: f64, min: f64, max: f64) -> Result<(), Refusal> {
    if (min..=max).contains(&value) {
        Ok(())
    } else {
        Err(Refusal::NumberOutOfRange { name, value, min, max })
    }
}

fn vector(name: &'static str, value: Vector) -> Result<(), Refusal> {
    if in_range(value) { Ok(()) } else { Err(Refusal::VectorOutOfRange { name, value }) }
}

fn direction(name: &'static str, value: Vector) -> Result<(), Refusal> {
    vector(name, value)?;
    if value.norm() > 1e-9 { Ok(()) } else { Err(Refusal::ZeroDirection { name }) }
}
