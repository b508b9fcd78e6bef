//! Swimming, driving and riding, with the hints and the buttons for each.

use dee_model::catalog::{BodyKind, Dynamic, EntityType, Shape};
use dee_model::ids::{EntityId, TypeId};
use dee_model::input::{Control, MovementState};
use dee_model::interface::Range;
use dee_model::look::Visual;
use dee_model::mount::{Mount, MountPoint, Seat};
use dee_model::space::{Pose, Vector, yaw_of};
use dee_model::vehicle::{Handling, Propulsion, Wheel};
use dee_presentation::input::{Device, InputEvent, KeyCode, MouseButton, PadAxis};
use glam::Vec2;

use super::fair::verb;
use super::{controls, name, shown};
use crate::rig::{AVATAR, CHEST, DESKTOP, PHONE, PLAYER, Rig, STANDING, assert_near};

const CARRIER: TypeId = TypeId(9);
const HORSE: BodyKind = BodyKind::Character { speed: 9.0, jump: 5.0, solid: false };

fn vehicle(moves: Propulsion) -> BodyKind {
    BodyKind::Vehicle(Handling { moves, ..Handling::DEFAULT })
}

/// The avatar steers something 6 m long, which faces -Z.
fn aboard(kind: BodyKind, viewport: Vec2) -> (Rig, EntityId) {
    let mut rig = Rig::new(viewport);
    let wheel = |(x, z)| Wheel { at: Vector::new(x, -0.3, z), radius: 0.4, steers: z < 0.0 };
    let dynamic = Dynamic {
        seats: [Seat { name: "driver".into(), pose: Pose::new(Vector::y() * 1.2, 0.0), steers: true }].into(),
        wheels: [(-1.0, -2.0), (1.0, -2.0), (-1.0, 2.0), (1.0, 2.0)].map(wheel).into(),
        ..Dynamic::new(kind, Shape::Box { size: Vector::new(2.0, 0.6, 6.0) })
    };
    let carrier = EntityType {
        name: "wagon".into(),
        dynamic: Some(dynamic),
        visual: Some(Visual::default()),
        verbs: [verb("Alight", Range::Within(3.0), Some("F"), Vec::new())].into(),
        ..EntityType::default()
    };
    rig.reload(|catalog| drop(catalog.types.insert(CARRIER, carrier)));
    let position = Vector::y() * 0.7;
    let carrier = rig.spawn(CARRIER, position);
    let mount = Mount { carrier, point: MountPoint::Seat("driver".into()) };
    rig.show(AVATAR, PLAYER, STANDING, |it| it.mount = Some(mount.into()));
    rig.place(MovementState { position, ..MovementState::default() }, Control::Steers(carrier));
    rig.frames(60);
    (rig, carrier)
}

impl Rig {
    fn pose_of(&self, id: EntityId) -> Pose {
        self.presentation.frame().body(id).unwrap().pose
    }

    fn says(&self, words: &str) -> bool {
        shown(self.ui()).any(|view| name(view) == words)
    }

    fn has_button(&self, wanted: &str) -> bool {
        controls(self.ui()).any(|view| name(view) == wanted)
    }
}

#[test]
fn keys_drive_and_the_camera_backs_away_and_swings_in_behind() {
    let (mut rig, wagon) = aboard(vehicle(Propulsion::Wheels), DESKTOP);
    assert!(rig.eye().z > 10.0 && rig.says("W S drive") && rig.says("A D steer"), "{:?}", rig.eye());
    rig.key(KeyCode::KeyW, true);
    rig.key(KeyCode::ArrowLeft, true);
    rig.frames(90);
    rig.key(KeyCode::ArrowLeft, false);
    rig.frames(120);
    let (pose, left) = (rig.pose_of(wagon), f64::from(-rig.turn_radians()));
    let yaw = yaw_of(pose.rotation);
    assert!(yaw > 0.3 && pose.position.x < -3.0 && (left - yaw).abs() < 0.05, "{pose:?}, {left}");

    rig.drag(MouseButton::Left, &[Vec2::splat(100.0), Vec2::new(300.0, 100.0)]);
    let aside = [30, 240].map(|frames| {
        rig.frames(frames);
        (f64::from(rig.turn_radians()) + yaw).round()
    });
    assert_eq!(aside, [1.0, 0.0], "it waits before it swings back");
}

#[test]
fn a_stick_half_way_gives_less_than_full_throttle() {
    let metres = [0.5, 1.0].map(|value| {
        let (mut rig, wagon) = aboard(vehicle(Propulsion::Wheels), DESKTOP);
        rig.send(InputEvent::PadAxis { pad: 0, axis: PadAxis::LeftY, value });
        rig.frames(200);
        -rig.pose_of(wagon).position.z
    });
    assert!(metres[0] > 2.0 && metres[0] < metres[1] * 0.8, "{metres:?}");
}

#[test]
fn a_rider_has_the_carriers_keys_and_menu_whatever_is_near() {
    let (mut rig, wagon) = aboard(vehicle(Propulsion::Wheels), DESKTOP);
    rig.spawn(CHEST, Vector::new(1.6, 1.5, 0.0));
    rig.press(&[KeyCode::KeyF]);
    assert_eq!(rig.acts(), ["alight"]);
    rig.press(&[KeyCode::KeyE]);
    assert_eq!(rig.ui().pie_target(), Some(wagon));
}

#[test]
fn a_phone_has_buttons_for_going_up_and_down_only_where_that_can_be_done() {
    let buttons = [Propulsion::Wheels, Propulsion::Air].map(|moves| {
        let (mut rig, craft) = aboard(vehicle(moves), PHONE);
        rig.send(InputEvent::DeviceUsed(Device::Touch));
        rig.frames(1);
        if moves == Propulsion::Air {
            rig.click("Up");
            rig.frames(90);
            assert!(rig.pose_of(craft).position.y > 2.0);
        }
        ["Jump", "Up", "Down", "Alight"].map(|label| rig.has_button(label))
    });
    assert_eq!(buttons, [[false, false, false, true], [false, true, true, true]]);
}

#[test]
fn a_mount_goes_the_way_that_the_camera_faces() {
    let (mut rig, horse) = aboard(HORSE, DESKTOP);
    rig.key(KeyCode::KeyD, true);
    rig.frames(20);
    let from = rig.pose_of(horse).position;
    rig.frames(20);
    assert_near(rig.pose_of(horse).position - from, Vector::x() * 3.0);
    assert!(rig.turn_radians() == 0.0 && rig.says("W A S D ride"));
}

#[test]
fn a_swimmer_is_told_how_to_dive_and_does() {
    let mut rig = Rig::new(DESKTOP);
    rig.shape_land(Some(0.0), |_, _| -20.0);
    rig.press(&[KeyCode::Space]);
    rig.frames(1800);
    let floating = rig.position().y;
    let hints = ["W A S D swim", "C dive", "Space jump"].map(|hint| rig.says(hint));
    assert_eq!(hints, [true, true, false], "{:?}", rig.movement());
    rig.key(KeyCode::KeyC, true);
    rig.frames(60);
    assert!(rig.position().y < floating - 1.0);
}
