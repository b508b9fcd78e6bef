//! Scattered scenery that is drawn from its seed.

use dee_client_protocol::message::ToClient;
use dee_geometry::terrain::scattered;
use dee_model::catalog::{BodyKind, EntityType, Shape};
use dee_model::look::Visual;
use dee_model::space::Vector;
use dee_model::terrain::{LandFilter, PatchEdit, Scatter};
use dee_presentation::assets::Shader;
use glam::{Vec3, Vec3Swizzles};

use crate::rig::*;

fn wood(spacing: f64) -> Scatter {
    let (name, entity_type, filter) = ("wood".into(), "tree".into(), LandFilter::default());
    Scatter { name, entity_type, spacing, seed: 3, filter, area: None, clumps: None }
}

/// Trees that are 10 m tall, whose positions are half a metre above their feet.
fn planted(kind: BodyKind, scatter: Scatter) -> Rig {
    let visual =
        Visual { shape: Some(Shape::Cylinder { radius: 2.0, height: 19.0 }), ..looking(colored(RED)) };
    let mut rig = Rig::on_hills(EntityType { name: "tree".into(), ..cube(kind, visual) }, 0.0, 0.0);
    rig.edit_world(|world| world.scatters = [scatter].into());
    rig.finish();
    rig
}

/// Where the rules put a cell's tree.
fn tree_at(rig: &Rig, scatter: &Scatter, cell: (i32, i32)) -> Vector {
    let spot = scattered(scatter, rig.replica.land(), cell).unwrap();
    rig.ground(spot.x, spot.z) + Vector::y() * 0.5
}

fn models_at(rig: &Rig, position: Vector) -> usize {
    rig.meshes().iter().filter(|mesh| place(mesh).distance(rig.frame.local(position)) < 0.02).count()
}

/// The feet of the cutouts that have any size, each with the distance within which it gives way to a model.
fn cutouts(rig: &Rig) -> Vec<(Vec3, f32)> {
    let mut feet = Vec::new();
    for chunk in rig.drawn_by(Shader::Land) {
        let mesh = &rig.renderer.shapes[&chunk.mesh];
        let is_shown =
            |&it: &usize| mesh.coarser[0][it].w > 0.0 && chunk.paint.glow & mesh.uvs[it].y as u8 == 0;
        let foot = |it: usize| (chunk.transform.transform_point3(mesh.positions[it]), mesh.coarser[0][it].w);
        feet.extend((0..mesh.positions.len()).filter(is_shown).map(foot));
    }
    feet.dedup();
    feet
}

fn cutouts_at(rig: &Rig, position: Vector) -> usize {
    cutouts(rig).iter().filter(|(foot, _)| foot.xz().distance(rig.frame.local(position).xz()) < 0.02).count()
}

#[test]
fn exactly_one_model_is_drawn_while_an_entity_takes_over_and_goes_out_of_view() {
    let mut rig = planted(BodyKind::Fixed, wood(10.0));
    let position = tree_at(&rig, &wood(10.0), (5, 0));
    assert_eq!(models_at(&rig, position), 1);
    for is_in_view in [true, false] {
        if is_in_view {
            rig.show(THING, position)
        } else {
            rig.tell(ToClient::Hide(THING))
        }
        for _ in 0..40 {
            rig.step();
            assert_eq!((models_at(&rig, position), rig.frame.extents.contains_key(&THING)), (1, is_in_view));
        }
    }
}

#[test]
fn a_felled_tree_does_not_come_back_before_or_after_its_cell_is_cleared() {
    let mut rig = planted(BodyKind::Fixed, wood(10.0));
    let position = tree_at(&rig, &wood(10.0), (1, 1));
    rig.show(THING, position);
    rig.step();
    rig.tell(ToClient::Hide(THING));
    rig.step();
    assert_eq!(models_at(&rig, position), 0);
    rig.edit_patch(
        position,
        PatchEdit { cleared: vec![("wood".into(), vec![(1, 1)])], ..PatchEdit::default() },
    );
    for x in [0.0, 70.0, 150.0, 0.0] {
        rig.go_to(x, 0.0);
        rig.pass(1.5);
        assert_eq!((models_at(&rig, position), cutouts_at(&rig, position)), (0, 0));
    }
}

#[test]
fn each_tree_is_a_model_or_a_cutout_and_woods_reach_the_distant_hills() {
    let rig = planted(BodyKind::Fixed, wood(10.0));
    let (eye, cutouts) = (rig.list().camera.transform.translation, cutouts(&rig));
    for cell in 0..25 {
        let position = tree_at(&rig, &wood(10.0), (cell, 2));
        let foot = rig.frame.local(position) - Vec3::Y * 0.5;
        let is_cutout = |(at, nearest_m): &(Vec3, f32)| {
            at.xz().distance(foot.xz()) < 0.02 && foot.distance(eye) > *nearest_m
        };
        assert_eq!(
            models_at(&rig, position) + cutouts.iter().filter(|it| is_cutout(it)).count(),
            1,
            "cell {cell}"
        );
    }
    assert!(cutouts.iter().filter(|(foot, _)| foot.distance(eye) > 1000.0).count() > 300);
    assert!(rig.meshes().len() < 300 && cutouts.len() < 20_000);
}

#[test]
fn a_landmark_keeps_its_model_far_away_and_creatures_have_no_stand_ins() {
    let landmark = Scatter { area: Some([(600.0, 0.0), (620.0, 20.0)]), ..wood(20.0) };
    let rig = planted(BodyKind::Fixed, landmark.clone());
    assert_eq!((rig.meshes().len(), models_at(&rig, tree_at(&rig, &landmark, (30, 0)))), (1, 1));
    let rig = planted(CHARACTER, wood(10.0));
    assert!(rig.meshes().is_empty() && cutouts(&rig).is_empty());
}
