//! Modes, riders, wheels and falling shots.

use dee_client_protocol::message::{ShownEntity, ToClient};
use dee_model::body::{Medium, Mode, Modes, Stance};
use dee_model::catalog::{BodyKind, EntityType, Setting, Shape};
use dee_model::ids::{EntityId, TypeId};
use dee_model::look::{Look, LookState, StateCondition, Visual};
use dee_model::mount::{Mount, MountPoint, Seat};
use dee_model::space::{Pose, Vector};
use dee_model::vehicle::{Handling, Wheel};
use dee_model::weapon::{Signal, SignalKind};
use dee_presentation::draw_list::{Instance, Paint};
use glam::Vec3;

use crate::files::{puppet, puppet_buffer};
use crate::rig::*;

const OTHER: TypeId = TypeId(3);
const CARRIER: EntityId = EntityId(3);
const IN_MODE: Stance = Stance { modes: Modes(1), medium: None };
/// Where a puppet's hand is when it stands, walks and waves.
const HANDS: [[f32; 3]; 3] = [[0.0, 1.0, 0.0], [0.0, 1.0, -2.0], [0.0, 3.0, 0.0]];

/// The subject is a puppet with one mode, whose waving clip has this name.
fn puppets(clip: &str, mode: Mode, states: Vec<LookState>) -> Rig {
    let look = Look { model: Some("puppet.gltf".into()), ..Look::default() };
    let mut subject = cube(CHARACTER, Visual { states, ..looking(look) });
    subject.dynamic.as_mut().unwrap().modes = [mode].into();
    let mut rig = Rig::new(subject);
    rig.save("puppet.bin", puppet_buffer());
    rig.save("puppet.gltf", puppet(1.0).replace("wave", clip));
    rig
}

fn mode(name: &str, shape: Option<Shape>, speed: f64) -> Mode {
    Mode {
        name: name.into(),
        key: None,
        toggle: false,
        shape,
        settings: vec![Setting::Speed(speed)],
        allowed: true,
    }
}

fn crouch() -> Mode {
    mode("crouch", Some(Shape::Box { size: Vector::new(1.0, 0.4, 1.0) }), 1.0)
}

fn show_in(rig: &mut Rig, stance: Stance, speed: f64) {
    let mut shown = rig.shown(THING, SUBJECT, AHEAD, Vector::x() * speed);
    shown.motion.stance = stance;
    rig.tell(ToClient::Show(shown));
    rig.pass(0.9);
}

fn mount(rig: &mut Rig, entity_type: TypeId, point: MountPoint) {
    let mount = Some(Mount { carrier: CARRIER, point }.into());
    rig.tell(ToClient::Show(ShownEntity { mount, ..rig.shown(THING, entity_type, AHEAD, Vector::zeros()) }));
}

fn add_type(rig: &mut Rig, entity_type: EntityType) {
    rig.edit_catalog(|catalog| drop(catalog.types.insert(OTHER, entity_type)));
}

fn skinned(rig: &Rig) -> &Instance {
    rig.meshes().into_iter().find(|mesh| !mesh.joints.is_empty()).unwrap()
}

fn blue(rig: &Rig) -> &Instance {
    rig.meshes().into_iter().find(|mesh| mesh.paint == Paint::tinted(BLUE)).unwrap()
}

fn hand(rig: &Rig) -> Vec3 {
    rig.list().joints[0].transform_point3(Vec3::ZERO) - place(skinned(rig))
}

#[test]
fn a_state_follows_a_mode_and_brings_its_own_gaits() {
    let (when, gaits) = (StateCondition::Mode("crouch".into()), vec![("wave".into(), 0.0)]);
    let mut rig = puppets(
        "wave",
        crouch(),
        vec![LookState { when, look: colored(BLUE), clip: None, play: None, gaits }],
    );
    for (stance, pose, paint) in
        [(IN_MODE, HANDS[2], Paint::tinted(BLUE)), (Stance::default(), HANDS[1], Paint::PLAIN)]
    {
        show_in(&mut rig, stance, 2.0);
        assert_near(hand(&rig), pose);
        assert_eq!(rig.mesh().paint, paint);
    }
}

#[test]
fn a_clip_named_after_a_mode_plays_in_it_but_nobody_sprints_on_the_spot() {
    let swimming = Stance { medium: Some(Medium::Water), ..Stance::default() };
    let cases = [
        ("swim", swimming, 0.0, 2),
        ("sprint", IN_MODE, 0.0, 0),
        ("sprint", IN_MODE, 8.0, 2),
        ("swim", IN_MODE, 0.0, 0),
    ];
    for (clip, stance, speed, pose) in cases {
        let mut rig = puppets(clip, mode("sprint", None, 7.0), Vec::new());
        show_in(&mut rig, stance, speed);
        assert_near(hand(&rig), HANDS[pose]);
    }
}

#[test]
fn the_feet_stay_on_the_ground_in_a_mode_with_a_lower_shape() {
    let mut rig = puppets("wave", crouch(), Vec::new());
    show_in(&mut rig, IN_MODE, 0.0);
    assert_near(place(rig.mesh()), [0.0, 0.3, -5.0]);
    rig.edit_catalog(|catalog| catalog.types.get_mut(&SUBJECT).unwrap().visual = Some(Visual::default()));
    rig.step();
    let (min, max) = rig.frame.extents[&THING];
    assert!((min.y + 0.2).abs() < 0.02 && (max.y - 0.2).abs() < 0.02, "a plain shape is squashed");
}

#[test]
fn a_rider_keeps_to_its_seat_and_sits_or_at_least_does_not_walk() {
    for (clip, pose) in [("sit", HANDS[2]), ("wave", HANDS[0])] {
        let mut rig = puppets(clip, crouch(), Vec::new());
        let mut cart = cube(BodyKind::Vehicle(Handling::DEFAULT), looking(colored(BLUE)));
        let seat = Seat { name: "back".into(), pose: Pose::new(Vector::y(), 0.0), steers: false };
        cart.dynamic.as_mut().unwrap().seats = [seat].into();
        add_type(&mut rig, cart);
        rig.show_as(CARRIER, OTHER, AHEAD, Vector::x() * 3.0);
        mount(&mut rig, SUBJECT, MountPoint::Seat("back".into()));
        rig.pass(0.9);
        assert!(place(blue(&rig)).x > 1.0);
        assert_near(place(skinned(&rig)) - place(blue(&rig)), [0.0, 1.0, 0.0]);
        assert_near(hand(&rig), pose);
    }
}

#[test]
fn what_is_attached_to_a_bone_is_drawn_on_it_as_it_moves() {
    let mut rig = puppets("wave", crouch(), Vec::new());
    add_type(&mut rig, cube(BodyKind::Mobile { mass: 1.0, ccd: false }, looking(colored(BLUE))));
    mount(&mut rig, OTHER, MountPoint::Attached { offset: Vector::x(), yaw: 0.0, bone: Some("hand".into()) });
    for (speed, pose) in [(0.0, HANDS[0]), (2.0, HANDS[1])] {
        rig.show_as(CARRIER, SUBJECT, AHEAD, Vector::x() * speed);
        rig.pass(0.9);
        assert_near(place(blue(&rig)) - place(skinned(&rig)), pose);
    }
}

#[test]
fn plain_wheels_roll_as_far_as_the_vehicle_goes_and_the_front_ones_steer() {
    let mut cart = cube(BodyKind::Vehicle(Handling::DEFAULT), looking(colored(BLUE)));
    let wheel = |z: f64| Wheel { at: Vector::new(1.0, 0.0, z), radius: 0.5, steers: z < 0.0 };
    cart.dynamic.as_mut().unwrap().wheels = [wheel(-1.0), wheel(1.0)].into();
    let mut rig = Rig::new(cart);
    // A wheel's own y is its axle.
    let tyres = |rig: &Rig| {
        let tyres = rig.meshes().into_iter().filter(|mesh| mesh.paint.tint == [52, 52, 56]);
        <[_; 2]>::try_from(Vec::from_iter(tyres.map(|mesh| mesh.transform.matrix3 * 2.0))).unwrap()
    };
    rig.show(THING, AHEAD);
    rig.step();
    rig.show_as(THING, SUBJECT, AHEAD, -Vector::z());
    rig.pass(0.7);
    let radians = (-5.0 - place(blue(&rig)).z) / 0.5;
    assert!(radians > 0.5);
    assert_near(tyres(&rig)[1].x_axis.into(), [0.0, radians.cos(), -radians.sin()]);

    let mut turning = rig.shown(THING, SUBJECT, AHEAD - Vector::z() * 0.7, -Vector::z() * 3.0);
    turning.motion.spin = Vector::y() * 0.6;
    rig.tell(ToClient::Show(turning));
    rig.pass(0.7);
    let right = Vec3::from(blue(&rig).transform.x_axis);
    let [front, back] = tyres(&rig).map(|tyre| right.cross(-Vec3::from(tyre.y_axis)).y);
    assert!(front > 0.2 && back.abs() < 1e-3, "{front} and {back}");
}

#[test]
fn a_shot_that_falls_points_along_its_flight() {
    let mut arrow = cube(BodyKind::Projectile { lifetime: 5.0 }, looking(colored(BLUE)));
    arrow.dynamic.as_mut().unwrap().gravity = 1.0;
    let mut rig = Rig::new(arrow);
    rig.step();
    let kind = SignalKind::Shot { projectile: SUBJECT, velocity: -Vector::z() * 9.81, sound: None };
    let (world, time) = (rig.frame.world.as_ref().unwrap().id, rig.frame.now);
    rig.tell(ToClient::Signal(Signal { source: AVATAR, world, position: Vector::y() * 20.0, time, kind }));
    rig.pass(1.0);
    assert_near(place(rig.mesh()), [0.0, 20.0 - 9.81 / 2.0, -9.81]);
    assert_near((-rig.mesh().transform.z_axis).into(), [0.0, -0.7, -0.7]);
}
