//! Queries on meshes and hulls, and walking on other people's levels.

use dee_geometry::model::Model;
use dee_geometry::{Solid, cast_ray, nearest_point};
use dee_model::catalog::Shape;
use dee_model::input::Input;
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::{Bounds, Pose, Rotation, Vector};

use crate::models::{sample, samples};
use crate::walking::{CAPSULE, Scene, v};

/// A shape's surface, as a model would have it.
pub(crate) fn model_of(shape: &Shape, pose: &Pose) -> Model {
    let mut model = Model::default();
    Solid::new(shape).triangles(pose, &Bounds::point(Vector::zeros()).grown(f64::INFINITY), |corners| {
        model.triangles.push([0, 1, 2].map(|corner| model.vertices.len() as u32 + corner));
        model.vertices.extend(corners.map(|corner| <[f32; 3]>::from(corner.cast::<f32>())));
    });
    model
}

fn mesh_of(model: &Model) -> Shape {
    Shape::Mesh(Box::new(model.mesh().unwrap()))
}

#[test]
fn a_mesh_and_a_hull_answer_as_the_box_that_they_were_made_from() {
    let (block, inner) = (Shape::Box { size: v(2.0, 4.0, 6.0) }, Pose::new(v(0.0, 2.0, 0.0), 0.0));
    let (model, ball) = (model_of(&block, &inner), Solid::new(&Shape::Ball { radius: 0.5 }));
    let pose = Pose::new(v(1e6, 1.0, -1e6), 0.7);
    let at = pose.then(&inner);
    for shape in [mesh_of(&model), Shape::Hull(Box::new(model.hull().unwrap()))] {
        assert_eq!(model_of(&shape, &Pose::default()).triangles.len(), 12);
        for offset in [v(9.0, 0.3, 1.0), v(-2.0, 7.0, 3.0), v(0.5, -4.0, -8.0)] {
            let (from, toward) = (at.position + offset, -offset.normalize());
            assert!((nearest_point(&shape, &pose, from) - nearest_point(&block, &at, from)).norm() < 1e-4);
            let ray = |shape, pose| cast_ray(shape, pose, from, toward, 50.0).unwrap();
            assert!((ray(&shape, &pose) - ray(&block, &at)).abs() < 1e-4);
            let gap = |shape, pose| ball.gap(&Pose::new(from, 0.0), &Solid::new(shape), pose, 20.0).unwrap();
            assert!((gap(&shape, &pose).distance - gap(&block, &at).distance).abs() < 1e-3);
        }
        assert_eq!(nearest_point(&shape, &pose, at.position), at.position);
        assert!(ball.gap(&at, &Solid::new(&shape), &pose, -1.0).is_some(), "a ball deep inside overlaps");
    }
}

#[test]
fn a_mesh_that_is_unfetched_or_unsound_is_absent() {
    let whole = model_of(&Shape::Box { size: v(1.0, 4.0, 4.0) }, &Pose::default()).mesh().unwrap();
    let vertices = vec![[0.0; 3], [f32::NAN; 3], [0.0, 1.0, 0.0]];
    let unsound = Mesh::new(Triangles { vertices, indices: vec![[0, 1, 2], [0, 2, 9], [0, 2, 2]] });
    for mesh in
        [Mesh { triangles: None, ..whole.clone() }, Mesh { min: whole.min, max: whole.max, ..unsound }]
    {
        for shape in [Shape::Mesh(Box::new(mesh.clone())), Shape::Hull(Box::new(mesh.clone()))] {
            assert_eq!(cast_ray(&shape, &Pose::default(), v(-5.0, 0.5, 0.0), Vector::x(), 50.0), None);
            let mut scene = Scene::new(&CAPSULE, Vector::zeros());
            scene.add_shape(shape, v(2.0, 1.0, 0.0), Rotation::identity());
            scene.walk_grounded(Vector::x(), 60);
            scene.assert_at(v(4.0, 0.0, 0.0), 1e-6);
        }
    }
}

#[test]
fn a_flat_or_empty_model_is_refused_as_a_collider_that_it_cannot_be() {
    let vertices = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0]];
    let flat = Model { vertices, triangles: vec![[0, 2, 1], [1, 2, 3]], ..Model::default() };
    assert!(flat.mesh().is_ok() && flat.hull().unwrap_err().to_string().contains("use `mesh`"));
    assert!(Model::default().mesh().unwrap_err().to_string().contains("no triangles"));
    assert!(Model::default().hull().is_err());
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_each_make_a_mesh_and_each_prop_a_hull_that_holds_it() {
    let folder = samples();
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    for name in table.lines().skip(1).filter_map(|line| line.split('\t').next()) {
        let Ok(model) = sample(&folder, name) else { continue };
        assert!(!model_of(&mesh_of(&model), &Pose::default()).triangles.is_empty(), "{name}");
        if (0..3).all(|axis| model.max[axis] - model.min[axis] > 0.01) {
            let hull = Shape::Hull(Box::new(model.hull().unwrap_or_else(|error| panic!("{name}: {error}"))));
            for corner in model.vertices.iter().step_by(17).map(|at| Vector::from(at.map(f64::from))) {
                let outside_m = (nearest_point(&hull, &Pose::default(), corner) - corner).norm();
                assert!(outside_m < 0.002 * hull.reach(), "{name}: {outside_m}");
            }
        }
    }
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_of_bevelled_tiles_do_not_snag_as_a_floor_or_a_wall() {
    let folder = samples();
    let part = |name: &str| mesh_of(&sample(&folder, &format!("kaykit-dungeon/{name}.gltf.glb")).unwrap());
    let mut scene = Scene::new(&CAPSULE, Vector::zeros());
    scene.world.ground = false;
    for tile in 0..5 {
        scene.add_shape(part("floor_tile_large"), v(f64::from(tile) * 4.0, -0.05, 0.0), Rotation::identity());
        scene.add_shape(part("wall"), v(f64::from(tile) * 4.0, -0.05, -2.0), Rotation::identity());
    }
    scene.walk_grounded(Vector::x(), 225);
    scene.assert_at(v(15.0, 0.0, 0.0), 0.1);
    scene.assert_stays_still();
    scene.walk_grounded(v(-1.0, 0.0, -0.3), 225);
    assert!(scene.feet().x < 2.0 && scene.feet().z < -1.0, "{:?}", scene.feet());
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_of_stairs_are_climbed_and_descended() {
    let folder = samples();
    let mut stairs = sample(&folder, "kaykit-dungeon/stairs.gltf.glb").unwrap();
    // Its steps are 0.5 m high, which is more than a character climbs.
    stairs.vertices.iter_mut().for_each(|corner| corner[1] *= 0.65);
    let mut scene = Scene::new(&CAPSULE, Vector::zeros());
    scene.add_shape(mesh_of(&stairs), v(0.0, 0.0, -5.0), Rotation::identity());
    for _ in 0..120 {
        let throttle = if scene.feet().z > -4.7 { 1.0 } else { 0.0 };
        scene.step(Input::toward(-Vector::z(), throttle));
        assert!(scene.movement.grounded, "{:?}", scene.feet());
    }
    scene.assert_at(v(0.0, 2.6, -4.7), 0.15);
    scene.walk_grounded(Vector::z(), 80);
    assert!(scene.feet().y < 1e-3, "{:?}", scene.feet());
}

#[test]
#[ignore = "needs the sample models"]
fn sample_models_of_levels_let_nobody_sink_or_fall_through() {
    let folder = samples();
    let level = mesh_of(&sample(&folder, "avian-level/character_controller_demo.glb").unwrap());
    let (body, solid) = (Solid::new(&CAPSULE), Solid::new(&level));
    let mut scene = Scene::new(&CAPSULE, Vector::zeros());
    (scene.world.ground, scene.movement.position.y, scene.movement.grounded) = (false, 3.0, false);
    scene.add_shape(level, Vector::zeros(), Rotation::identity());
    let mut highest = 0.0_f64;
    for leg in 0..60 {
        let goal = v(6.0 * (f64::from(leg) * 2.4).sin(), 0.0, 9.0 * (f64::from(leg) * 1.7).cos());
        for tick in 0..100 {
            scene.step(Input { jump: leg % 3 == 0 && tick == 50, ..Input::toward(goal - scene.feet(), 1.0) });
            let sunk = body.gap(&Pose::new(scene.movement.position, 0.0), &solid, &Pose::default(), -0.01);
            assert!(sunk.is_none() && scene.feet().y > -0.01, "leg {leg}: {:?}, {sunk:?}", scene.feet());
            highest = highest.max(if scene.movement.grounded { scene.feet().y } else { 0.0 });
        }
    }
    assert!(highest > 0.9, "it never got onto anything: {highest}");
}
