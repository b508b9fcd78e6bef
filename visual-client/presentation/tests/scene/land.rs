//! Terrain and its sea, in levels of detail.

use dee_model::catalog::{BodyKind, EntityType};
use dee_model::look::Visual;
use dee_model::space::Vector;
use dee_model::terrain::{DRAW_DISTANCE_M, PatchEdit, PatchId};
use dee_presentation::assets::Shader;
use dee_presentation::quality::Quality;
use glam::{Vec2, Vec3, Vec3Swizzles};
use rustc_hash::FxHashMap;

use crate::landscape::hills;
use crate::rig::*;

const FAR_OUT: (f64, f64) = (1e6 - 5000.0, -1e6 + 5000.0);

fn subject() -> EntityType {
    cube(BodyKind::Fixed, Visual::default())
}

/// Within the draw distance, each edge of a triangle must be exactly an edge of one other, the other way round.
#[track_caller]
fn assert_watertight(rig: &Rig) {
    let bits = |point: Vec3| (point + 0.0).to_array().map(f32::to_bits);
    let mut open = FxHashMap::default();
    for [a, b, c] in rig.drawn_by(Shader::Land).iter().flat_map(|chunk| rig.surface_of(chunk)) {
        for (from, to) in [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| from != to) {
            let (key, sign) = if bits(from) < bits(to) { ((from, to), 1) } else { ((to, from), -1) };
            open.entry((bits(key.0), bits(key.1))).or_insert((0, from)).0 += sign;
        }
    }
    assert!(open.len() > 50_000);
    let eye = rig.list().camera.transform.translation;
    for (_, at) in open.values().filter(|(count, _)| *count != 0) {
        assert!(
            f64::from(at.xz().distance(eye.xz())) >= DRAW_DISTANCE_M - 130.0,
            "a crack at {at}, seen from {eye}"
        );
    }
}

#[test]
fn the_land_near_the_player_is_what_bodies_collide_with_even_1000_km_out() {
    for (x, z) in [(700.0, 300.0), FAR_OUT] {
        let rig = Rig::on_hills(subject(), x, z);
        for step in (-20..=20).map(f64::from) {
            assert!(rig.error_at(x + step * 1.13, z + step * 0.71 + 0.2) < 1e-3);
        }
    }
}

#[test]
fn no_neighbours_have_a_crack_at_any_speed_or_while_the_quality_changes() {
    let (mut x, mut z) = FAR_OUT;
    let mut rig = Rig::on_hills(subject(), x, z);
    for (step_m, quality) in [(0.3, Quality::Lowest), (2.4, Quality::Lowest), (0.3, Quality::Low)] {
        rig.quality = quality;
        for frame in 0..120 {
            (x, z) = (x + step_m * 0.8, z - step_m * 0.6);
            rig.go_to(x, z);
            rig.step();
            if frame % 40 == 39 {
                assert_watertight(&rig);
            }
        }
    }
    assert!(rig.scene.is_up_to_date());
}

#[test]
fn a_chunk_has_the_shape_of_what_it_replaces() {
    let mut rig = Rig::on_hills(subject(), 900.0, 0.0);
    let mut compared = 0;
    for frame in 0..600 {
        let (before, origin) = (rig.drawn_by(Shader::Land), rig.frame.origin);
        rig.go_to(900.0 + f64::from(frame) * 0.25, f64::from(frame) * 0.1);
        // The meshes that were drawn before are kept for a while, so both can be morphed for the new focus.
        rig.step();
        let after = rig.drawn_by(Shader::Land);
        for chunk in after.iter().filter(|chunk| origin == rig.frame.origin && !before.contains(chunk)) {
            for share in [(0.11, 0.23), (0.77, 0.19), (0.31, 0.87), (0.93, 0.61)] {
                let at = chunk.transform.translation.xz() + chunk.bounds.1.xz() * Vec2::from(share);
                if let Some((old, new)) = rig.height_in(&before, at).zip(rig.height_in(&after, at)) {
                    assert!((old - new).abs() < 5e-3, "the land at {at} jumps from {old} to {new}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn the_land_is_built_nearest_first_over_several_frames_and_then_costs_nothing() {
    let mut rig = Rig::on_hills(subject(), 0.0, 0.0);
    rig.go_to(9000.0, 0.0);
    while rig.frame.avatar.unwrap().pose.position.x < 8999.9 {
        rig.step();
    }
    assert!(rig.error_at(9000.3, 0.4) < 1e-3 && !rig.scene.is_up_to_date());
    assert!((3..30).contains(&rig.finish()));
    assert_watertight(&rig);
    rig.pass(0.5);
    assert_eq!(rig.changes(), 0);
    assert!(rig.drawn_by(Shader::Land).len() < 200);
    assert_eq!(f64::from(rig.list().environment.fog.end_m), DRAW_DISTANCE_M);
}

#[test]
fn travelling_keeps_a_bounded_number_of_meshes_and_leaving_frees_them() {
    let mut rig = Rig::on_hills(subject(), 0.0, 0.0);
    for frame in 0..1500 {
        rig.go_to(f64::from(frame), 0.0);
        rig.step();
        assert!(rig.renderer.meshes.len() < 800, "{} at {frame}", rig.renderer.meshes.len());
    }
    assert!(rig.error_at(1499.5, 0.3) < 1e-3);
    rig.pass(3.0);
    assert_eq!(rig.renderer.meshes.len(), rig.renderer.instances.len());
    rig.leave();
    assert_eq!(rig.renderer.meshes.len(), 2, "the sky and the ground");
}

#[test]
fn an_edit_rebuilds_only_what_it_touches_and_a_new_terrain_everything() {
    let mut rig = Rig::on_hills(subject(), 16.0, 16.0);
    let (before, unedited) = (rig.drawn_by(Shader::Land), rig.ground(16.0, 16.0));
    let index = PatchId::index_of_sample(16, 16);
    let edit = PatchEdit {
        raised: vec![(index, 3072)],
        painted: vec![("dirt".into(), vec![index])],
        cleared: vec![],
    };
    rig.edit_patch(unedited, edit);
    assert!(rig.finish() <= 3);
    assert_eq!(rig.ground(16.0, 16.0).y, unedited.y + 3.0);
    assert!(rig.error_at(16.1, 16.2) < 1e-3 && rig.error_at(15.8, 15.9) < 1e-3);
    let rebuilt = Vec::from_iter(rig.drawn_by(Shader::Land).into_iter().filter(|it| !before.contains(it)));
    assert!((1..=32).contains(&rebuilt.len()), "{}", rebuilt.len());
    let mut colors = rebuilt.iter().flat_map(|chunk| &rig.renderer.shapes[&chunk.mesh].colors);
    assert!(colors.any(|color| color.x > 10.0 * color.y), "the paint shows");
    assert_watertight(&rig);

    rig.edit_world(|world| world.terrain = Some(hills(8).into()));
    rig.finish();
    assert!(rig.drawn_by(Shader::Land).iter().all(|new| before.iter().all(|old| old.mesh != new.mesh)));
    assert!(rig.error_at(30.3, 20.2) < 1e-3);
    assert_watertight(&rig);
}

#[test]
fn the_sea_covers_low_ground_and_has_a_short_fog_of_its_own() {
    let mut rig = Rig::on_hills(subject(), 0.0, 0.0);
    let mut points =
        (0..400).map(|index| rig.ground(f64::from(index % 20) * 250.0, f64::from(index / 20) * 250.0));
    let bed = points.find(|point| point.y < -8.0).expect("there is deep water") + Vector::new(0.3, 0.0, 0.4);
    rig.go_to(bed.x, bed.z);
    rig.pass(0.3);
    rig.finish();
    let surface = rig.frame.local(Vector::new(bed.x, 0.0, bed.z));
    let drawn = rig.height_in(&rig.drawn_by(Shader::Water), surface.xz()).unwrap();
    assert!((drawn - surface.y).abs() < 1e-3 && rig.list().environment.fog.end_m > 1000.0);
    rig.show_as(AVATAR, PLAYER, bed + Vector::y() * 3.0, Vector::zeros());
    rig.pass(0.5);
    let fog = rig.list().environment.fog;
    assert!(fog.start_m < 0.0 && fog.end_m < 50.0 && fog.color.z > 5.0 * fog.color.x, "{fog:?}");
}

#[test]
fn an_entity_grows_and_shrinks_at_the_edge_of_the_view_and_not_near_by() {
    let mut rig = Rig::on_hills(subject(), 0.0, 0.0);
    let size = |rig: &Rig| rig.meshes().first().map_or(0.0, |mesh| mesh.transform.x_axis.length());
    for (distance_m, is_gradual) in [(5.0, false), (48.0, true)] {
        rig.quality = Quality::Medium;
        rig.show(THING, rig.ground(distance_m, 0.0));
        rig.step();
        assert_eq!(size(&rig) < 0.2, is_gradual);
        rig.pass(0.5);
        assert_eq!(size(&rig), 1.0);
        rig.tell(dee_client_protocol::message::ToClient::Hide(THING));
        rig.step();
        assert_eq!(size(&rig) > 0.9, is_gradual);
        rig.pass(0.5);
        assert!(rig.meshes().is_empty());
    }
}
