//! Rays, overlaps and ground height, also into other nodes' zones and zones that are not loaded.

use std::time::Duration;

use dee_cluster_protocol::record::{Action, Probe, QueryHit, SpatialQuery};
use dee_dynamic::Settings;
use dee_model::ids::EntityId;
use dee_model::space::Vector;

use crate::cluster::{Cluster, assert_near, v};
use crate::scenes::{block, cube, fixed};

fn delayed() -> Cluster {
    Cluster::with(4, Duration::from_millis(5), Settings::default())
}

fn find(cluster: &mut Cluster, asker: EntityId, from: Option<Vector>, probe: Probe) -> Vec<QueryHit> {
    let answer = cluster.ask(asker, Action::Query(SpatialQuery { from, probe }));
    assert_eq!(answer.refusal, None);
    answer.found
}

#[test]
fn a_ray_finds_the_first_body_in_a_zone_that_was_not_loaded() {
    let mut cluster = delayed();
    let asker = cluster.spawn(&cube(), v(-5.0, 0.5, 9.0));
    let [first, _] = [110.0, 150.0].map(|x| cluster.spawn(&cube(), v(x, 0.5, 9.0)));
    cluster.run(2.0);
    cluster.restart();
    let ray = |max_m| Probe::Ray { direction: v(2.0, 0.0, 0.0), max_m };
    assert_eq!(find(&mut cluster, asker, None, ray(100.0)), []);
    let [hit] = find(&mut cluster, asker, None, ray(256.0))[..] else { panic!() };
    assert!(hit.entity == Some(first) && (hit.distance - 114.5).abs() < 0.01);
    assert_near(hit.normal, -Vector::x(), 0.01);
}

#[test]
fn an_overlap_on_a_corner_finds_each_body_once_nearest_first() {
    let mut cluster = delayed();
    let asker = cluster.spawn(&fixed(block(0.2, 0.2, 0.2)), v(0.0, 0.5, 0.0));
    let places = [(1.5, 1.0), (-3.0, 1.0), (5.0, -6.0), (-9.0, -9.0), (12.0, 12.0)];
    let bodies = places.map(|(x, z)| Some(cluster.spawn(&cube(), v(x, 0.5, z))));
    let found = find(&mut cluster, asker, None, Probe::Overlap { radius_m: 14.0, arc: None, sight: false });
    assert_eq!(found.iter().map(|found| found.entity).collect::<Vec<_>>(), bodies[..4]);
}

#[test]
fn ground_height_is_that_of_scenery_or_the_floor_and_never_of_a_crate() {
    let mut cluster = delayed();
    let asker = cluster.spawn(&cube(), v(-5.0, 0.5, 9.0));
    let plinth = cluster.spawn(&fixed(block(4.0, 3.0, 4.0)), v(80.0, 1.5, 9.0));
    cluster.spawn(&cube(), v(80.0, 3.5, 9.0));
    for (x, entity, height) in [(80.0, Some(plinth), 3.0), (90.0, None, 0.0)] {
        let [ground] = find(&mut cluster, asker, Some(v(x, 50.0, 9.0)), Probe::Ground)[..] else { panic!() };
        assert_eq!(ground.entity, entity);
        assert_near(ground.position, v(x, height, 9.0), 1e-3);
    }
}
