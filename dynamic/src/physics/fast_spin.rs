//! Balls that spin too fast for rapier.
//!
//! Rapier turns a contact's point with its body during a step, so a ball that turns far seems to have left the
//! floor, sinks into it and is braked. A ball is the same shape however it is turned. So rapier steps such a one
//! with no spin and no friction, and both are applied here afterwards.

use rapier3d::prelude::{CoefficientCombineRule, PhysicsWorld, RigidBodyHandle, Rotation, Vector};

/// A solid ball's effective mass for a tangential impulse at its surface is its mass divided by this.
const SURFACE_MOBILITY: f32 = 3.5;

/// The spin and friction that have been taken from a ball for one step.
pub(crate) struct SuspendedSpin {
    handle: RigidBodyHandle,
    radius: f32,
    spin: Vector,
    friction: f32,
}

impl SuspendedSpin {
    /// `None` unless the body is a dynamic ball.
    pub(crate) fn take(world: &mut PhysicsWorld, handle: RigidBodyHandle) -> Option<Self> {
        let body = world.bodies.get_mut(handle).filter(|body| body.is_dynamic())?;
        let collider = &mut world.colliders[body.colliders()[0]];
        let radius = collider.shape().as_ball()?.radius;
        let suspended = Self { handle, radius, spin: body.angvel(), friction: collider.friction() };
        body.set_angvel(Vector::ZERO, false);
        collider.set_friction(0.0);
        collider.set_friction_combine_rule(CoefficientCombineRule::Min);
        Some(suspended)
    }

    /// Gives the ball back its spin and its friction, and turns it as far as it would have.
    pub(crate) fn restore(&self, world: &mut PhysicsWorld) {
        let body = &mut world.bodies[self.handle];
        let collider = &mut world.colliders[body.colliders()[0]];
        collider.set_friction(self.friction);
        collider.set_friction_combine_rule(CoefficientCombineRule::Average);
        if !body.is_sleeping() {
            let turn = Rotation::from_scaled_axis(self.spin * world.integration_parameters.dt);
            body.set_rotation((turn * *body.rotation()).normalize(), false);
            body.set_angvel(self.spin, false);
        }
    }

    /// Applies the friction of each contact that pressed on the ball in the step.
    pub(crate) fn apply_friction(&self, world: &mut PhysicsWorld) {
        let own = world.bodies[self.handle].colliders()[0];
        for pair in world.narrow_phase.contact_pairs_with(own).filter(|it| it.has_any_active_contact()) {
            let (other, sign) =
                if pair.collider1 == own { (pair.collider2, 1.0) } else { (pair.collider1, -1.0) };
            let (pressure, other) = (pair.total_impulse() * sign, &world.colliders[other]);
            let Some(toward) = pressure.try_normalize() else { continue };
            let (ball, theirs) = (&world.bodies[self.handle], other.parent().map(|it| &world.bodies[it]));
            let point = ball.translation() + toward * self.radius;
            let own_velocity = ball.linvel() + ball.angvel().cross(toward * self.radius);
            let slip = own_velocity - theirs.map_or(Vector::ZERO, |it| it.velocity_at_point(point));
            let their_inverse_mass = theirs.filter(|it| it.is_dynamic()).map_or(0.0, |it| 1.0 / it.mass());
            let mass = 1.0 / (SURFACE_MOBILITY * (1.0 / ball.mass() + their_inverse_mass));
            let grip = self.friction.midpoint(other.friction()) * pressure.length();
            let impulse = (-slip.reject_from_normalized(toward) * mass).clamp_length_max(grip);
            let ball = &mut world.bodies[self.handle];
            // The arm is not taken from the point, which 32 bits place too coarsely for a small ball.
            ball.apply_impulse(impulse, false);
            ball.apply_torque_impulse((toward * self.radius).cross(impulse), false);
            if let Some(other) = other.parent().filter(|_| their_inverse_mass > 0.0) {
                world.bodies[other].apply_impulse_at_point(-impulse, point, false);
            }
        }
    }
}
