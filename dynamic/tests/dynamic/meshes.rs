//! Colliders that are made from models, and worlds that are instances.

use dee_cluster_protocol::record::{Action, BodyRecord, Event, Probe, SpatialQuery};
use dee_cluster_protocol::role::Core;
use dee_model::catalog::{BodyKind, Dynamic, HandledEvents, Shape};
use dee_model::ids::{EntityId, WorldId, ZoneId};
use dee_model::mesh::{Mesh, Triangles};
use dee_model::space::{Pose, Vector};

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{ball, cube, exactly, fixed, mobile, person};

/// A floor of metre squares, 20 m across, that shares no vertices.
fn tiled_floor() -> Shape {
    let corners = |(x, z): (f32, f32)| [(x, z), (x, z + 1.0), (x + 1.0, z), (x + 1.0, z + 1.0)];
    let squares = (-10..10_i16).flat_map(|x| (-10..10_i16).map(move |z| (x.into(), z.into())));
    let vertices: Vec<_> = squares.flat_map(corners).map(|(x, z)| [x, 0.0, z]).collect();
    let indices =
        (0..vertices.len() as u32).step_by(4).flat_map(|i| [[i, i + 1, i + 2], [i + 2, i + 1, i + 3]]);
    Shape::Mesh(Box::new(Mesh::new(Triangles { indices: indices.collect(), vertices })))
}

/// A cube with its origin in the middle of its underside.
fn block_model(side: f32) -> Box<Mesh> {
    let corner =
        |n: u8| [f32::from(n & 1) - 0.5, f32::from(n >> 1 & 1), f32::from(n >> 2) - 0.5].map(|it| it * side);
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let indices = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Box::new(Mesh::new(Triangles { vertices: (0..8).map(corner).collect(), indices }))
}

fn loaded() -> Cluster {
    let mut cluster = Cluster::new(2);
    cluster.preload(Vector::zeros());
    cluster
}

#[test]
fn a_crate_and_a_ball_cross_a_mesh_floor_without_tripping_on_its_inner_edges() {
    let mut cluster = loaded();
    cluster.spawn(&Dynamic { friction: 0.0, ..fixed(tiled_floor()) }, v(0.0, 2.0, 12.0));
    let bodies = [(cube(), 9.3), (ball(0.5, 1.0), 14.0)].map(|(body, z)| {
        (cluster.throw(&Dynamic { friction: 0.0, ..body }, v(-8.0, 2.5, z), v(5.0, 0.0, 0.0)), z)
    });
    for _ in 0..180 {
        cluster.run_ticks(1);
        assert!(bodies.iter().all(|(body, _)| (cluster.position(*body).y - 2.5).abs() < 0.01));
    }
    bodies.into_iter().for_each(|(body, z)| assert_near(cluster.position(body), v(7.0, 2.5, z), 0.15));
}

#[test]
fn moving_hulls_and_meshes_keep_their_origins_and_come_to_rest() {
    let mut cluster = loaded();
    cluster.spawn(&fixed(tiled_floor()), v(0.0, 2.0, 12.0));
    let pair = Shape::Compound(vec![(Pose::default(), Shape::Mesh(block_model(1.0)))]);
    let shapes = [(Shape::Hull(block_model(1.0)), 0.1), (Shape::Mesh(block_model(1.0)), 4.0), (pair, 7.0)];
    let bodies = shapes.clone().map(|(shape, x)| cluster.spawn(&mobile(shape, 10.0), v(x, 3.0, 9.0)));
    cluster.run_until(4.0, |cluster| cluster.all_asleep(&bodies));
    for (body, (_, x)) in bodies.into_iter().zip(shapes) {
        assert_near(cluster.position(body), v(x, 2.0, 9.0), 0.02);
    }
}

#[test]
fn the_inside_of_a_closed_mesh_is_occupied_and_is_sensed() {
    let mut cluster = loaded();
    cluster.spawn(&fixed(Shape::Mesh(block_model(4.0))), v(9.0, 0.0, 9.0));
    let sensor =
        cluster.listener(&Dynamic::new(BodyKind::Sensor, Shape::Mesh(block_model(4.0))), v(20.0, 0.0, 9.0));
    let walker = cluster.spawn_near(&person(), v(9.0, 1.0, 9.0));
    cluster.run(1.0);
    let spot = cluster.position(walker) - v(9.0, 0.0, 9.0);
    assert!((2.35..3.0).contains(&spot.xz().amax()), "{spot}");
    assert!(cluster.ask(walker, Action::MoveTo(exactly(v(9.0, 2.0, 9.0)))).refusal.is_some());
    cluster.tell(walker, Action::MoveTo(exactly(v(20.0, 2.0, 9.0))));
    cluster.run_ticks(2);
    assert_eq!(cluster.count_events(walker, |event| *event == Event::Entered(sensor)), 1);
    let ground = SpatialQuery { from: Some(v(9.0, 9.0, 9.0)), probe: Probe::Ground };
    assert_near(cluster.ask(walker, Action::Query(ground)).found[0].position, v(9.0, 4.0, 9.0), 1e-4);
}

#[test]
fn instances_do_not_meet_and_leave_nothing_behind() {
    let mut cluster = Cluster::new(2);
    let entity_type = cluster.declare(&cube(), HandledEvents::default());
    let crates = [1, 2].map(|serial| {
        let pose = Pose::new(v(0.1, 2.0, 9.0), 0.0);
        cluster.rules.add(BodyRecord::new(EntityId(0), entity_type, WorldId::MAIN.instance(serial), pose))
    });
    cluster.run_until(3.0, |cluster| cluster.all_asleep(&crates));
    crates.iter().for_each(|body| assert_near(cluster.position(*body), v(0.1, 0.5, 9.0), 0.01));
    assert_eq!(cluster.view(crates[1]).map(|view| view.zone_name), Some("main#2:0:0".to_owned()));
    crates.into_iter().for_each(|body| cluster.rules.destroy(body));
    cluster.run(62.0);
    let quiet: Vec<ZoneId> = cluster.rules.quiet.clone();
    assert_eq!(quiet.len(), cluster.rules.map.len());
    quiet.into_iter().for_each(|zone| cluster.rules.place(zone, None));
    cluster.run(2.0);
    assert!(cluster.nodes.iter().all(|node| node.tiles() == 0 && node.next_wake().is_none()));
}
