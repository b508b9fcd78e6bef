//! One tile's rapier world, behind an interface in 64-bit world coordinates.

use dee_cluster_protocol::record::{Joint, JointKind};
use dee_geometry::terrain::Land;
use dee_geometry::{Category, precision};
use dee_model::catalog::{BodyKind, World};
use dee_model::ids::EntityId;
use dee_model::space::{Bounds, Pose, Rotation, Vector};
use dee_model::time::TICK_SECONDS;
use rapier3d::prelude as rapier;
use rapier3d::prelude::{ColliderHandle, ImpulseJointHandle, RigidBodyHandle, RigidBodyType};

use super::fast_spin::SuspendedSpin;
use super::forces::Forces;
use super::land_colliders::LandColliders;
use crate::body::{BodyDef, BodyState};
use crate::threads::Threads;

/// Stiffer than rapier's 30 Hz, at which ten stacked boxes sink 23 mm. The damping is raised with it, since two
/// sites that solve a stiff stack in different orders keep it swaying.
const CONTACT_SPRING: rapier::SpringCoefficients<f32> =
    rapier::SpringCoefficients { natural_frequency: 45.0, damping_ratio: 20.0 };

/// With fewer bodies awake, a step is over too soon for other threads to help.
const MIN_BODIES_FOR_THREADS: usize = 200;

pub(crate) struct Physics {
    world: rapier::PhysicsWorld,
    origin: Vector,
    ground: Option<ColliderHandle>,
    land: LandColliders,
    /// Whether something has been done that rapier acts on only in its next step.
    changed: bool,
    spinning: Vec<RigidBodyHandle>,
}

impl Physics {
    pub(crate) fn new(settings: &World, origin: Vector) -> Self {
        let mut physics = Self {
            world: rapier::PhysicsWorld::new(),
            origin,
            ground: None,
            land: LandColliders::default(),
            changed: false,
            spinning: Vec::new(),
        };
        physics.world.integration_parameters.dt = TICK_SECONDS as f32;
        physics.world.integration_parameters.contact_softness = CONTACT_SPRING;
        physics.configure(settings);
        physics
    }

    /// The point from which rapier's 32-bit positions are measured.
    pub(crate) fn origin(&self) -> Vector {
        self.origin
    }

    pub(crate) fn configure(&mut self, settings: &World) {
        self.world.gravity = precision::narrow(settings.gravity);
        // Merging the contacts of triangles that are nearly in one plane keeps a box on uneven land rocking.
        self.world.integration_parameters.contact_clustering = settings.terrain.is_none();
        if settings.ground && self.ground.is_none() {
            // A half-space has no seams to trip a rolling ball, and is the same in every tile.
            let floor = rapier::ColliderBuilder::new(rapier::SharedShape::halfspace(rapier::Vector::Y));
            self.ground = Some(self.world.insert_collider(floor.friction(0.5), None));
        } else if let Some(ground) = self.ground.take_if(|_| !settings.ground) {
            self.world.remove_collider(ground);
        }
    }

    /// Gives colliders to the land under a box.
    pub(crate) fn cover_land(&mut self, land: &Land, bounds: &Bounds) {
        self.land.cover(&mut self.world, self.origin, land, bounds);
    }

    /// Removes the land's colliders for whose columns of space `keep` is false.
    pub(crate) fn retain_land(&mut self, keep: impl FnMut(&Bounds) -> bool) {
        self.changed |= self.land.retain(&mut self.world, keep);
    }

    pub(crate) fn land_colliders(&self) -> usize {
        self.land.len()
    }

    /// Adds a body that is fixed until it is first written.
    ///
    /// Rapier cannot be given one that is asleep: it has no contacts yet, so it sinks when it wakes.
    pub(crate) fn insert(&mut self, entity: EntityId, def: &BodyDef, pose: &Pose) -> RigidBodyHandle {
        let (mass, ccd) = match def.dynamic.kind {
            BodyKind::Mobile { mass, ccd } => (mass, ccd),
            _ => (0.0, false),
        };
        let layers = def.dynamic.layers;
        let groups = rapier::InteractionGroups::new(
            rapier::Group::from_bits_retain(1 << layers.layer),
            rapier::Group::from_bits_retain(!layers.ignores),
            rapier::InteractionTestMode::And,
        );
        let collider = rapier::ColliderBuilder::new(def.collider.clone());
        // Rapier would add up a mesh's triangles to find the inertia of a mass of zero.
        let collider = match def.category {
            Category::Mobile => collider.mass(mass as f32),
            _ => collider.mass_properties(rapier::MassProperties::default()),
        };
        let collider = collider
            .friction(def.dynamic.friction as f32)
            .restitution(def.dynamic.restitution as f32)
            .collision_groups(groups);
        let body = rapier::RigidBodyBuilder::fixed()
            .pose(precision::narrow_pose(&def.shape_pose(pose), self.origin))
            .ccd_enabled(ccd)
            .gravity_scale(def.dynamic.gravity as f32)
            .allow_fast_rotation(def.rolls())
            .user_data(if def.category == Category::Fixed { 0 } else { u128::from(entity.0) + 1 });
        self.changed = true;
        self.world.insert(body, collider).0
    }

    pub(crate) fn remove(&mut self, handle: RigidBodyHandle) {
        self.changed = true;
        self.world.remove_body(handle);
    }

    /// Sets a body's state, and whether forces move it. This wakes it and all that it touches.
    ///
    /// One that is not simulated is kinematic, since rapier leaves a body that is made fixed in its active set.
    pub(crate) fn write(&mut self, handle: RigidBodyHandle, state: &BodyState, simulated: bool) {
        let body = &mut self.world.bodies[handle];
        body.set_body_type(
            if simulated { RigidBodyType::Dynamic } else { RigidBodyType::KinematicVelocityBased },
            true,
        );
        body.set_position(precision::narrow_pose(&state.pose, self.origin), true);
        body.set_linvel(precision::narrow(state.velocity), true);
        body.set_angvel(precision::narrow(state.spin), true);
        body.wake_up(true);
        self.changed = true;
    }

    /// Sets the forces that act on a dynamic body until they are next set. This does not wake it.
    pub(crate) fn set_forces(&mut self, handle: RigidBodyHandle, forces: &Forces) {
        let body = &mut self.world.bodies[handle];
        let centre_of_mass = body.mass_properties().local_mprops.local_com;
        let arm = *body.rotation() * (precision::narrow(forces.centre_of_buoyancy) - centre_of_mass);
        body.reset_forces(false);
        body.reset_torques(false);
        body.add_force(precision::narrow(forces.push + forces.buoyancy), false);
        body.add_torque(arm.cross(precision::narrow(forces.buoyancy)), false);
        body.set_linear_damping(forces.drag_per_s as f32);
        body.set_angular_damping(forces.drag_per_s as f32);
    }

    /// Sets whether continuous collision detection covers moving bodies as well as scenery.
    pub(crate) fn set_ccd(&mut self, handle: RigidBodyHandle, enabled: bool) {
        self.world.bodies[handle].enable_ccd(enabled);
    }

    /// Has the next step treat a body as a ball that spins fast, if it is a ball.
    pub(crate) fn note_spinning(&mut self, handle: RigidBodyHandle) {
        self.spinning.push(handle);
    }

    /// Joins the body that asked for a joint to the other.
    pub(crate) fn join(
        &mut self,
        asker: RigidBodyHandle,
        other: RigidBodyHandle,
        joint: &Joint,
    ) -> ImpulseJointHandle {
        let frame =
            |position, rotation| precision::narrow_pose(&Pose { position, rotation }, Vector::zeros());
        let locked = |axes, turn: Rotation| {
            let mut locked = rapier::GenericJoint::new(axes);
            locked.set_local_frame1(frame(joint.anchor, turn));
            locked.set_local_frame2(frame(joint.other_anchor, joint.turn * turn));
            *locked.set_contacts_enabled(false)
        };
        let mut data = match joint.kind {
            JointKind::Weld => locked(rapier::JointAxesMask::LOCKED_FIXED_AXES, Rotation::identity()),
            JointKind::Hinge { axis } => {
                let half_turn = Rotation::from_axis_angle(&Vector::y_axis(), std::f64::consts::PI);
                let onto_axis = Rotation::rotation_between(&Vector::x(), &axis).unwrap_or(half_turn);
                locked(rapier::JointAxesMask::LOCKED_REVOLUTE_AXES, onto_axis)
            }
            JointKind::Rope => rapier::RopeJoint::new(joint.length as f32).data,
            JointKind::Spring { stiffness, damping } => {
                rapier::SpringJoint::new(joint.length as f32, stiffness as f32, damping as f32).data
            }
        };
        data.set_local_anchor1(precision::narrow(joint.anchor));
        data.set_local_anchor2(precision::narrow(joint.other_anchor));
        self.changed = true;
        self.world.insert_impulse_joint(asker, other, data)
    }

    pub(crate) fn unjoin(&mut self, joint: ImpulseJointHandle) {
        self.changed = true;
        self.world.remove_impulse_joint(joint);
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.changed || self.world.islands.num_active_bodies() > 0
    }

    /// Steps, and returns the bodies whose state is no longer finite.
    pub(crate) fn step(&mut self, threads: &Threads) -> Vec<EntityId> {
        self.changed = false;
        let balls = self.spinning.drain(..).filter_map(|handle| SuspendedSpin::take(&mut self.world, handle));
        let balls: Vec<_> = balls.collect();
        threads.run(self.world.islands.num_active_bodies() >= MIN_BODIES_FOR_THREADS, |_| self.world.step());
        balls.iter().for_each(|ball| ball.restore(&mut self.world));
        balls.iter().for_each(|ball| ball.apply_friction(&mut self.world));
        let broken = self.world.quarantine().bodies().iter();
        broken.filter_map(|handle| entity_of(self.world.bodies.get(*handle)?)).collect()
    }

    /// Every awake body, dynamic or kinematic.
    pub(crate) fn awake(&self) -> Vec<RigidBodyHandle> {
        self.world.islands.active_bodies().collect()
    }

    /// The number of a body's slot in rapier, its entity and its state. `None` for scenery.
    #[inline]
    pub(crate) fn read(&self, handle: RigidBodyHandle) -> Option<(usize, EntityId, BodyState)> {
        let body = &self.world.bodies[handle];
        Some((handle.into_raw_parts().0 as usize, entity_of(body)?, self.state_of(body)))
    }

    pub(crate) fn state(&self, handle: RigidBodyHandle) -> BodyState {
        self.state_of(&self.world.bodies[handle])
    }

    #[inline]
    fn state_of(&self, body: &rapier::RigidBody) -> BodyState {
        BodyState {
            pose: precision::widen_pose(body.position(), self.origin),
            velocity: precision::widen(body.linvel()),
            spin: precision::widen(body.angvel()),
        }
    }

    /// Whether two bodies pressed on each other in the last step, even if they have since bounced apart.
    pub(crate) fn pressed(&self, a: RigidBodyHandle, b: RigidBodyHandle) -> bool {
        let pair = self.world.narrow_phase.contact_pair(self.collider(a), self.collider(b));
        pair.is_some_and(|pair| pair.has_any_active_contact() && pair.total_impulse_magnitude() > 0.0)
    }

    /// The bodies that share an island with this one by touching it.
    pub(crate) fn touching(&self, handle: RigidBodyHandle) -> impl Iterator<Item = EntityId> {
        let (collider, world) = (self.collider(handle), &self.world);
        let pairs =
            world.narrow_phase.contact_pairs_with(collider).filter(|pair| pair.has_any_active_contact());
        pairs.filter_map(move |pair| {
            let other = if pair.collider1 == collider { pair.collider2 } else { pair.collider1 };
            entity_of(
                world.bodies.get(world.colliders.get(other)?.parent()?).filter(|body| !body.is_fixed())?,
            )
        })
    }

    /// Sets how many times faster than usual a body may move and still fall asleep.
    pub(crate) fn set_sleep_tolerance(&mut self, handle: RigidBodyHandle, times: f64) {
        self.world.bodies[handle].activation_mut().normalized_linear_threshold =
            rapier::RigidBodyActivation::default_normalized_linear_threshold() * times as f32;
    }

    /// Tells rapier that a body has been slow for long enough to sleep.
    pub(crate) fn allow_sleep(&mut self, handle: RigidBodyHandle) {
        let activation = self.world.bodies[handle].activation_mut();
        activation.time_since_can_sleep = activation.time_until_sleep;
    }

    pub(crate) fn contacts(&self, handle: RigidBodyHandle) -> usize {
        let pairs = self.world.narrow_phase.contact_pairs_with(self.collider(handle));
        pairs.filter(|pair| pair.has_any_active_contact()).count()
    }

    fn collider(&self, handle: RigidBodyHandle) -> ColliderHandle {
        self.world.bodies[handle].colliders()[0]
    }
}

/// The spin that a body gains from an angular impulse. Both are about the world's axes.
pub(crate) fn spin_from(def: &BodyDef, rotation: Rotation, impulse: Vector) -> Vector {
    let (Some(mass_kg), unit) = (def.mass_kg(), def.collider.mass_properties(1.0)) else {
        return Vector::zeros();
    };
    let axes = rapier3d::math::Pose::from_rotation(unit.principal_inertia_local_frame);
    let axes = rotation * precision::widen_pose(&axes, Vector::zeros()).rotation;
    let inverse_inertia = precision::widen(unit.inv_principal_inertia) * (f64::from(unit.mass()) / mass_kg);
    axes * (axes.inverse() * impulse).component_mul(&inverse_inertia)
}

fn entity_of(body: &rapier::RigidBody) -> Option<EntityId> {
    body.user_data.checked_sub(1).map(|id| EntityId(id as u64))
}
