//! Where zones go.

use dee_admin_protocol::AdminRequest;
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::{NodeId, ZoneId};
use dee_model::node::{Peer, Role};

use crate::bench::{Bench, RULES, square, zone};

fn even(_: ZoneId) -> (f32, [f32; 4]) {
    (100.0, [5.0; 4])
}

fn borders(bench: &Bench, zones: &[ZoneId]) -> usize {
    let pairs = zones.iter().flat_map(|zone| [(*zone, zone.offset(1, 0)), (*zone, zone.offset(0, 1))]);
    pairs.filter(|(a, b)| zones.contains(b) && bench.holder(*a) != bench.holder(*b)).count()
}

fn loaded(nodes: u64, zones: &[ZoneId]) -> Bench {
    let mut bench = Bench::new(nodes);
    bench.say(RULES, ToManager::Need(zones.to_vec()));
    bench
}

#[test]
fn every_node_gets_some_of_even_an_empty_world() {
    for nodes in 1..=4 {
        let shares = Bench::new(nodes).shares(&square(2));
        assert_eq!(Vec::from_iter(shares.into_keys()), Vec::from_iter(1..=nodes));
    }
}

#[test]
fn even_work_is_spread_evenly_in_compact_groups() {
    let zones = square(8);
    let mut bench = loaded(8, &zones);
    bench.work(30, &zones, even);
    let shares = bench.shares(&zones);
    assert!(shares.values().all(|share| (7..=9).contains(share)), "{shares:?}");
    assert!(borders(&bench, &zones) <= 32, "{} of 112 edges are borders", borders(&bench, &zones));
}

#[test]
fn a_node_that_joins_takes_its_share_in_one_piece() {
    let zones = square(6);
    let mut bench = loaded(1, &zones);
    bench.work(5, &zones, even);
    bench.join(2);
    bench.work(5, &zones, even);
    assert!((16..=20).contains(&bench.shares(&zones)[&2]), "{:?}", bench.shares(&zones));
    assert!(borders(&bench, &zones) <= 12, "{} of 60 edges are borders", borders(&bench, &zones));
}

#[test]
fn a_border_goes_round_a_busy_place_when_it_can() {
    // Two piles, each across the edge between two zones.
    let zones = [zone(4, 0), zone(5, 0), zone(4, 1), zone(5, 1)];
    let mut bench = loaded(1, &zones);
    bench.join(2);
    bench.work(60, &zones, |zone| {
        (200.0, if zone.x == 4 { [0.0, 200.0, 0.0, 0.0] } else { [200.0, 0.0, 0.0, 0.0] })
    });
    let holders = zones.map(|zone| bench.holder(zone));
    assert!(holders[0] == holders[1] && holders[2] == holders[3] && holders[0] != holders[2], "{holders:?}");
}

#[test]
fn a_split_of_three_to_two_is_evened_out() {
    let zones = square(8);
    let mut bench = loaded(2, &zones);
    bench.work(30, &zones, even);
    let heavy = Vec::from_iter(zones.iter().copied().filter(|zone| bench.holder(*zone) == 1));
    let work = |zone: ZoneId| if heavy.contains(&zone) { 120.0 } else { 80.0 };
    bench.work(30, &zones, |zone| (work(zone), [5.0; 4]));
    let on_first: f32 = zones.iter().filter(|zone| bench.holder(**zone) == 1).map(|zone| work(*zone)).sum();
    assert!((0.47..0.53).contains(&(on_first / 6400.0)), "{on_first}");
}

#[test]
fn noisy_load_does_not_make_zones_flap() {
    let zones = square(4);
    let mut bench = loaded(2, &zones);
    bench.work(30, &zones, even);
    let before: Vec<_> = zones.iter().map(|zone| bench.holder(*zone)).collect();
    let mut noise = [60.0, 140.0, 90.0, 120.0, 75.0, 135.0, 80.0].into_iter().cycle();
    for _ in 0..120 {
        bench.work(1, &zones, |_| (noise.next().unwrap(), [5.0; 4]));
        assert_eq!(zones.iter().map(|zone| bench.holder(*zone)).collect::<Vec<_>>(), before);
    }
}

#[test]
fn zones_whose_bodies_are_still_on_their_way_do_not_draw_more_after_them() {
    let zones = square(6);
    let mut bench = loaded(1, &zones);
    bench.work(5, &zones, even);
    bench.join(2);
    bench.work(3, &zones, even);
    let moved = Vec::from_iter(zones.iter().copied().filter(|zone| bench.holder(*zone) == 2));
    assert_eq!(moved.len(), 18);
    bench.work(6, &zones, |zone| if moved.contains(&zone) { (1.0, [0.0; 4]) } else { even(zone) });
    assert_eq!(bench.shares(&zones)[&2], 18);
}

#[test]
fn a_moved_zone_stays_pinned_until_it_is_let_go() {
    let zones = square(4);
    let mut bench = loaded(2, &zones);
    let move_all = |bench: &mut Bench, node: Option<&str>| {
        for zone in &zones {
            let zone = format!("main:{}:{}", zone.x, zone.z);
            bench.command(AdminRequest::MoveZone { zone, node: node.map(str::to_owned) }).unwrap();
        }
        bench.work(40, &zones, even);
    };
    move_all(&mut bench, Some("2"));
    assert_eq!(bench.shares(&zones), [(2, 16)].into());
    move_all(&mut bench, None);
    assert!((7..=9).contains(&bench.shares(&zones)[&1]), "{:?}", bench.shares(&zones));
}

#[test]
fn a_drained_node_is_given_nothing_and_the_last_cannot_be_drained() {
    let zones = square(4);
    let mut bench = loaded(2, &zones);
    bench.command(AdminRequest::Drain("1".into())).unwrap();
    bench.work(40, &zones, even);
    assert_eq!(bench.shares(&zones), [(2, 16)].into());
    assert!(bench.command(AdminRequest::Drain("2".into())).unwrap_err().contains("no other dynamic node"));
    assert!(bench.command(AdminRequest::Drain("3".into())).unwrap_err().contains("there are: 1, 2"));
    let nowhere = AdminRequest::MoveZone { zone: "attic:0:0".into(), node: Some("2".into()) };
    assert!(bench.command(nowhere).unwrap_err().contains("main:-1:0"));
}

#[test]
fn an_undrained_node_takes_its_share_again() {
    let zones = square(4);
    let mut bench = loaded(2, &zones);
    bench.command(AdminRequest::Drain("1".into())).unwrap();
    bench.work(40, &zones, even);
    bench.command(AdminRequest::Undrain("1".into())).unwrap();
    bench.work(40, &zones, even);
    assert_eq!(bench.shares(&zones), [(1, 8), (2, 8)].into());
    assert!(bench.command(AdminRequest::Undrain("3".into())).unwrap_err().contains("there are: 1, 2"));
}

#[test]
fn a_name_that_two_nodes_have_drains_neither() {
    let mut bench = loaded(2, &square(4));
    bench.link(&Peer::new(NodeId(7), "2", Role::Dynamic));
    assert!(bench.command(AdminRequest::Drain("2".into())).unwrap_err().contains("more than one"));
}

#[test]
fn a_lost_node_s_zones_go_to_the_others_under_a_new_term() {
    let zones = square(4);
    let mut bench = loaded(3, &zones);
    let term = bench.term;
    bench.lose(2);
    assert!(bench.term > term);
    assert_eq!(bench.shares(&zones), [(1, 8), (3, 8)].into());
}

#[test]
fn a_quiet_zone_unloads_unless_it_is_at_the_spawn_point() {
    let mut bench = loaded(1, &[zone(9, 9)]);
    bench.say(NodeId(1), ToManager::Quiet(vec![zone(9, 9), zone(0, 0)]));
    assert_eq!([bench.holder(zone(9, 9)), bench.holder(zone(0, 0))], [0, 1]);
}
