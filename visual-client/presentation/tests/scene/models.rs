//! Models that load, change, break and are posed.

use dee_client_protocol::message::ToClient;
use dee_model::catalog::{BodyKind, Shape};
use dee_model::ids::EntityId;
use dee_model::look::{FieldTest, Look, LookState, Part, StateCondition, Visual};
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_presentation::draw_list::{Instance, Paint};
use dee_presentation::quality::Quality;
use glam::Vec3;

use crate::files::{puppet, puppet_buffer};
use crate::rig::*;

/// A game whose subject is a puppet, which waves while its field `glad` is set.
fn puppets(look: Look) -> Rig {
    let (when, clip) = (StateCondition::Field("glad".into(), FieldTest::Truthy), Some("wave".into()));
    let glad = LookState { when, look: Look::default(), clip, play: None, gaits: Vec::new() };
    let look = Look { model: Some("puppet.gltf".into()), ..look };
    let mut rig = Rig::new(cube(CHARACTER, Visual { states: vec![glad], ..looking(look) }));
    rig.save("puppet.bin", puppet_buffer());
    rig.save("puppet.gltf", puppet(1.0));
    rig
}

/// Where a puppet's hand is, from its body.
fn hand(rig: &Rig, mesh: &Instance) -> Vec3 {
    assert_eq!(mesh.joints.len(), 1);
    rig.list().joints[mesh.joints.start as usize].transform_point3(Vec3::ZERO) - place(mesh)
}

#[test]
fn a_shape_stands_in_for_a_model_and_the_old_model_for_a_changed_one() {
    let mut rig = puppets(colored(RED));
    rig.show(THING, AHEAD);
    rig.serves_files = false;
    rig.pass(0.5);
    assert!(rig.meshes().iter().all(|mesh| mesh.joints.is_empty() && mesh.paint == Paint::tinted(RED)));
    assert_eq!(rig.frame.extents[&THING].1.y, 0.5);
    rig.serves_files = true;
    rig.pass(0.5);
    assert_near(hand(&rig, rig.mesh()), [0.0, 1.0, 0.0]);

    let old = rig.mesh().mesh;
    rig.serves_files = false;
    rig.save("puppet.gltf", puppet(2.0));
    rig.pass(0.5);
    assert_eq!(rig.mesh().mesh, old);
    rig.serves_files = true;
    rig.pass(0.5);
    assert_near(hand(&rig, rig.mesh()), [0.0, 2.0, 0.0]);
    assert!(!rig.renderer.meshes.contains(&old));
}

#[test]
fn still_scenery_takes_its_model_when_that_arrives() {
    let mut rig = puppets(Look::default());
    let visual = looking(Look { model: Some("puppet.gltf".into()), ..Look::default() });
    rig.edit_catalog(|catalog| drop(catalog.types.insert(SUBJECT, cube(BodyKind::Fixed, visual))));
    rig.show(THING, AHEAD);
    rig.pass(0.5);
    assert_near(hand(&rig, rig.mesh()), [0.0, 1.0, 0.0]);
}

#[test]
fn a_broken_model_is_a_magenta_shape() {
    let mut rig = puppets(colored(RED));
    rig.save("puppet.gltf", "nonsense");
    rig.show(THING, AHEAD);
    rig.pass(0.5);
    assert_eq!(rig.meshes()[0].paint.tint, [255, 0, 200]);
}

#[test]
fn a_gait_and_then_a_state_pose_the_bones_and_morphs() {
    let mut rig = puppets(Look::default());
    rig.show_as(THING, SUBJECT, AHEAD, Vector::x() * 2.0);
    rig.pass(1.5);
    assert_near(hand(&rig, rig.mesh()), [0.0, 1.0, -2.0]);
    assert_eq!((rig.mesh().morph_weights.clone(), &*rig.list().morph_weights), (0..1, &[0.0][..]));
    rig.set_field(THING, "glad", Value::Boolean(true));
    rig.step();
    assert_near(hand(&rig, rig.mesh()), [0.0, 3.0, 0.0]);
    assert_eq!(rig.list().morph_weights, [0.75]);
}

#[test]
fn a_part_waits_for_its_bone_and_then_follows_it() {
    let (shape, bone) = (Some(Shape::Ball { radius: 0.1 }), Some("hand".into()));
    let scale = Vector::repeat(1.0);
    let ball = Part { model: None, shape, color: Some(BLUE), bone, offset: Vector::x(), yaw: 0.0, scale };
    let mut rig = puppets(Look { parts: [("ball".into(), Some(ball))].into(), ..Look::default() });
    let ball = |rig: &Rig| rig.meshes().into_iter().find(|mesh| mesh.paint == Paint::tinted(BLUE)).map(place);
    rig.show(THING, AHEAD);
    rig.step();
    assert_eq!(ball(&rig), None);
    rig.pass(0.5);
    assert_near(ball(&rig).unwrap(), [1.0, 1.0, -5.0]);
    rig.set_field(THING, "glad", Value::Boolean(true));
    rig.step();
    assert_near(ball(&rig).unwrap(), [1.0, 3.0, -5.0]);
}

#[test]
fn only_the_nearest_models_are_posed() {
    let mut rig = puppets(Look::default());
    rig.quality = Quality::Lowest;
    (1..=20_u32).for_each(|n| rig.show(EntityId(u64::from(n) + 10), -Vector::z() * f64::from(n)));
    rig.pass(0.5);
    let (posed, idle): (Vec<_>, Vec<_>) = rig.meshes().into_iter().partition(|mesh| !mesh.joints.is_empty());
    assert_eq!((posed.len(), idle.len(), rig.list().joints.len()), (16, 4, 16));
    assert!(idle.iter().all(|mesh| place(mesh).z < -16.5));
    posed.iter().for_each(|mesh| assert_near(hand(&rig, mesh), [0.0, 1.0, 0.0]));
}

#[test]
fn a_model_is_kept_while_it_is_in_view_and_freed_some_time_after() {
    let mut rig = puppets(Look::default());
    rig.show(THING, AHEAD);
    rig.pass(0.5);
    let mesh = rig.mesh().mesh;
    rig.pass(35.0);
    assert_eq!(rig.mesh().mesh, mesh);
    rig.tell(ToClient::Hide(THING));
    rig.pass(31.0);
    assert!(!rig.renderer.meshes.contains(&mesh));
}
