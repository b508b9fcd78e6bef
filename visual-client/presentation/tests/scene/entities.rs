//! Plain shapes that come, go, move and change their looks.

use dee_client_protocol::message::ToClient;
use dee_model::catalog::{BodyKind, Shape};
use dee_model::ids::{EntityId, TypeId};
use dee_model::look::{FieldTest, Look, LookState, Part, StateCondition, Visual, VisualState};
use dee_model::space::Vector;
use dee_model::value::{Drift, Value};
use dee_presentation::draw_list::Paint;
use dee_presentation::quality::Quality;
use glam::Vec3;

use crate::rig::*;

fn red_cube() -> Rig {
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(colored(RED))));
    rig.show(THING, AHEAD);
    rig.step();
    rig
}

/// A red cube that is blue while its field `heat` passes a test.
fn blue_when(test: FieldTest) -> Rig {
    let when = StateCondition::Field("heat".into(), test);
    let state = LookState { when, look: colored(BLUE), clip: None, play: None, gaits: Vec::new() };
    let mut rig = Rig::new(cube(BodyKind::Fixed, Visual { states: vec![state], ..looking(colored(RED)) }));
    rig.show(THING, AHEAD);
    rig.step();
    rig
}

#[test]
fn an_entity_appears_moves_and_leaves() {
    let mut rig = red_cube();
    assert_eq!((place(rig.mesh()), rig.mesh().paint), (Vec3::NEG_Z * 5.0, Paint::tinted(RED)));
    assert_eq!(rig.frame.extents[&THING], (Vec3::splat(-0.5), Vec3::splat(0.5)));
    rig.show(THING, AHEAD + Vector::x());
    rig.pass(1.0);
    assert_near(place(rig.mesh()), [1.0, 0.0, -5.0]);
    rig.tell(ToClient::Hide(THING));
    rig.step();
    assert!(rig.meshes().is_empty() && rig.frame.extents.is_empty());
}

#[test]
fn only_what_moves_costs_the_renderer_anything() {
    let mut rig = red_cube();
    (10..60).for_each(|id| rig.show(EntityId(id), AHEAD));
    rig.pass(0.1);
    assert_eq!((rig.meshes().len(), rig.changes()), (51, 0));
    rig.show_as(THING, SUBJECT, AHEAD, Vector::x());
    rig.pass(0.5);
    assert_eq!(rig.changes(), 1);
}

#[test]
fn a_crowd_is_built_over_several_frames_from_the_nearest() {
    let mut rig = Rig::new(cube(BodyKind::Fixed, Visual::default()));
    (0..500_u32).for_each(|n| rig.show(EntityId(u64::from(n) + 10), -Vector::z() * f64::from(n) / 50.0));
    rig.step();
    assert_eq!((rig.meshes().len(), rig.scene.is_up_to_date()), (400, false));
    assert!(rig.meshes().iter().all(|mesh| place(mesh).z > -8.0));
    rig.step();
    assert_eq!((rig.meshes().len(), rig.scene.is_up_to_date()), (500, true));
}

#[test]
fn the_rules_change_a_look_and_add_and_remove_a_part() {
    let mut rig = red_cube();
    let (shape, scale) = (Some(Shape::Ball { radius: 0.1 }), Vector::repeat(1.0));
    let hat = Part { model: None, shape, color: Some(RED), bone: None, offset: Vector::y(), yaw: 0.0, scale };
    let look = Look { parts: [("hat".into(), Some(hat))].into(), scale: Some(scale * 2.0), ..colored(BLUE) };
    rig.set_visual_state(THING, VisualState { look, ..VisualState::default() });
    rig.step();
    let mut meshes = Vec::from_iter(rig.meshes().iter().map(|mesh| (place(mesh).y, mesh.paint)));
    meshes.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_eq!(meshes, [(0.0, Paint::tinted(BLUE)), (2.0, Paint::tinted(RED))]);
    rig.set_visual_state(THING, VisualState::default());
    rig.step();
    assert_eq!(rig.mesh().paint, Paint::tinted(RED));
}

#[test]
fn a_state_follows_its_field_and_other_fields_change_nothing() {
    let mut rig = blue_when(FieldTest::Truthy);
    rig.set_field(THING, "weight", Value::Integer(3));
    rig.step();
    assert_eq!(rig.changes(), 0);
    for (heat, color) in [(Value::Boolean(true), BLUE), (Value::Nil, RED)] {
        rig.set_field(THING, "heat", heat);
        rig.step();
        assert_eq!(rig.mesh().paint, Paint::tinted(color));
    }
}

#[test]
fn a_drifting_field_begins_a_state_with_no_message() {
    let mut rig = blue_when(FieldTest::Between(Some(1.0), None));
    let drift = Drift { value: 0.0, since: rig.frame.now, rate: 1.0, min: 0.0, max: 9.0, whole: false };
    rig.set_field(THING, "heat", Value::Drift(drift.into()));
    for color in [RED, BLUE] {
        rig.pass(0.6);
        assert_eq!(rig.mesh().paint, Paint::tinted(color));
    }
}

#[test]
fn a_type_that_changes_or_is_exchanged_is_drawn_anew() {
    let mut rig = red_cube();
    let old = rig.mesh().mesh;
    let ball = Visual { shape: Some(Shape::Ball { radius: 2.0 }), ..looking(colored(BLUE)) };
    rig.edit_catalog(|catalog| {
        catalog.types.insert(TypeId(9), catalog.types[&SUBJECT].clone());
        catalog.types.insert(SUBJECT, cube(BodyKind::Fixed, ball));
    });
    rig.step();
    assert_eq!((rig.mesh().paint, rig.mesh().bounds.1.y), (Paint::tinted(BLUE), 2.0));
    assert!(!rig.renderer.meshes.contains(&old));
    for (entity_type, paints) in [(TypeId(9), &[Paint::tinted(RED)][..]), (PLAYER, &[])] {
        rig.show_as(THING, entity_type, AHEAD, Vector::zeros());
        rig.step();
        assert_eq!(Vec::from_iter(rig.meshes().iter().map(|mesh| mesh.paint)), paints);
    }
}

#[test]
fn what_is_pointed_at_glows() {
    let mut rig = red_cube();
    for (pointed, glow) in [(Some(THING), 56), (None, 0)] {
        rig.highlight.pointed = pointed;
        rig.step();
        assert_eq!(rig.mesh().paint, Paint { glow, ..Paint::tinted(RED) });
    }
}

#[test]
fn the_avatar_tries_on_a_look_and_is_hidden_from_inside() {
    let mut rig = Rig::new(cube(BodyKind::Fixed, looking(colored(RED))));
    rig.show(AVATAR, Vector::zeros());
    for (preview, color) in [(Some(colored(BLUE)), BLUE), (None, RED)] {
        rig.highlight.look_preview = preview;
        rig.step();
        assert_eq!(rig.mesh().paint, Paint::tinted(color));
    }
    rig.hides_avatar = true;
    rig.step();
    assert!(rig.meshes().is_empty());
}

#[test]
fn fog_hides_everything_and_lower_qualities_hide_small_scenery() {
    let drawn = |kind, quality, distance_m: f64| {
        let mut rig = Rig::new(cube(kind, Visual::default()));
        rig.quality = quality;
        rig.show(THING, Vector::z() * distance_m);
        rig.step();
        !rig.meshes().is_empty()
    };
    let lift = BodyKind::Slider { axis: Vector::y() };
    assert!(drawn(BodyKind::Fixed, Quality::Lowest, 25.0) && !drawn(BodyKind::Fixed, Quality::Lowest, 40.0));
    assert!(drawn(BodyKind::Fixed, Quality::High, 40.0) && drawn(lift, Quality::Lowest, 40.0));
    assert!(!drawn(lift, Quality::High, 1000.0));
}

#[test]
fn still_scenery_comes_and_goes_as_the_camera_moves() {
    let mut rig = red_cube();
    rig.quality = Quality::Lowest;
    for (avatar_m, count) in [(40.0, 0), (10.0, 1)] {
        rig.show_as(AVATAR, PLAYER, Vector::x() * avatar_m, Vector::zeros());
        rig.pass(0.5);
        assert_eq!(rig.meshes().len(), count);
    }
}

#[test]
fn what_is_still_stays_in_its_place_when_the_origin_moves() {
    let mut rig = Rig::new(cube(BodyKind::Fixed, Visual::default()));
    rig.show(THING, Vector::x() * 50.0);
    rig.step();
    rig.show_as(AVATAR, PLAYER, Vector::x() * 70.0, Vector::zeros());
    rig.pass(1.0);
    assert_eq!((rig.frame.origin.x, place(rig.mesh()).x), (64.0, -14.0));
}

#[test]
fn a_plain_character_swings_its_limbs_only_while_it_walks() {
    let mut rig = Rig::new(cube(CHARACTER, Visual::default()));
    let swung = |rig: &Rig| rig.meshes().iter().filter(|mesh| mesh.transform.x_axis.z.abs() > 0.01).count();
    rig.show_as(THING, SUBJECT, AHEAD, Vector::x() * 2.0);
    rig.pass(0.5);
    assert_eq!((rig.meshes().len(), swung(&rig)), (3, 2));
    rig.show(THING, AHEAD + Vector::x());
    rig.pass(2.0);
    assert_eq!((swung(&rig), rig.changes()), (0, 0));
}

#[test]
fn leaving_a_world_frees_its_meshes() {
    let mut rig = red_cube();
    rig.leave();
    assert_eq!((rig.renderer.instances.len(), rig.renderer.meshes.len()), (2, 2), "the sky and the ground");
}
