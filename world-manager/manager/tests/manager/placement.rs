//! Where zones go.

use dee_admin_protocol::AdminRequest;
use dee_cluster_protocol::message::ToManager;
use dee_model::ids::{NodeId, ZoneId};
use dee_model::node::{Peer, Role};

use crate::rig::{RULES, Rig, square, zone};

fn even(_: ZoneId) -> (f32, [f32; 4]) {
    (100.0, [5.0; 4])
}

fn borders(rig: &Rig, zones: &[ZoneId]) -> usize {
    let pairs = zones.iter().flat_map(|zone| [(*zone, zone.offset(1, 0)), (*zone, zone.offset(0, 1))]);
    pairs.filter(|(a, b)| zones.contains(b) && rig.holder(*a) != rig.holder(*b)).count()
}

fn loaded(nodes: u64, zones: &[ZoneId]) -> Rig {
    let mut rig = Rig::new(nodes);
    rig.receive(RULES, ToManager::Need(zones.to_vec()));
    rig
}

#[test]
fn every_node_gets_some_of_even_an_empty_world() {
    for nodes in 1..=4 {
        let shares = Rig::new(nodes).shares(&square(2));
        assert_eq!(Vec::from_iter(shares.into_keys()), Vec::from_iter(1..=nodes));
    }
}

#[test]
fn even_work_is_spread_evenly_in_compact_groups() {
    let zones = square(8);
    let mut rig = loaded(8, &zones);
    rig.work(30, &zones, even);
    let shares = rig.shares(&zones);
    assert!(shares.values().all(|share| (7..=9).contains(share)), "{shares:?}");
    assert!(borders(&rig, &zones) <= 32, "{} of 112 edges are borders", borders(&rig, &zones));
}

#[test]
fn a_node_that_joins_takes_its_share_in_one_piece() {
    let zones = square(6);
    let mut rig = loaded(1, &zones);
    rig.work(5, &zones, even);
    rig.join(2);
    rig.work(5, &zones, even);
    assert!((16..=20).contains(&rig.shares(&zones)[&2]), "{:?}", rig.shares(&zones));
    assert!(borders(&rig, &zones) <= 12, "{} of 60 edges are borders", borders(&rig, &zones));
}

#[test]
fn a_border_goes_round_a_busy_place_when_it_can() {
    // Two piles, each across the edge between two zones.
    let zones = [zone(4, 0), zone(5, 0), zone(4, 1), zone(5, 1)];
    let mut rig = loaded(1, &zones);
    rig.join(2);
    rig.work(60, &zones, |zone| {
        (200.0, if zone.x == 4 { [0.0, 200.0, 0.0, 0.0] } else { [200.0, 0.0, 0.0, 0.0] })
    });
    let holders = zones.map(|zone| rig.holder(zone));
    assert!(holders[0] == holders[1] && holders[2] == holders[3] && holders[0] != holders[2], "{holders:?}");
}

#[test]
fn a_split_of_three_to_two_is_evened_out() {
    let zones = square(8);
    let mut rig = loaded(2, &zones);
    rig.work(30, &zones, even);
    let heavy = Vec::from_iter(zones.iter().copied().filter(|zone| rig.holder(*zone) == 1));
    let work = |zone: ZoneId| if heavy.contains(&zone) { 120.0 } else { 80.0 };
    rig.work(30, &zones, |zone| (work(zone), [5.0; 4]));
    let on_first: f32 = zones.iter().filter(|zone| rig.holder(**zone) == 1).map(|zone| work(*zone)).sum();
    assert!((0.47..0.53).contains(&(on_first / 6400.0)), "{on_first}");
}

#[test]
fn noisy_load_does_not_make_zones_flap() {
    let zones = square(4);
    let mut rig = loaded(2, &zones);
    rig.work(30, &zones, even);
    let before: Vec<_> = zones.iter().map(|zone| rig.holder(*zone)).collect();
    let mut noise = [60.0, 140.0, 90.0, 120.0, 75.0, 135.0, 80.0].into_iter().cycle();
    for _ in 0..120 {
        rig.work(1, &zones, |_| (noise.next().unwrap(), [5.0; 4]));
        assert_eq!(zones.iter().map(|zone| rig.holder(*zone)).collect::<Vec<_>>(), before);
    }
}

#[test]
fn zones_whose_bodies_are_still_on_their_way_do_not_draw_more_after_them() {
    let zones = square(6);
    let mut rig = loaded(1, &zones);
    rig.work(5, &zones, even);
    rig.join(2);
    rig.work(3, &zones, even);
    let moved = Vec::from_iter(zones.iter().copied().filter(|zone| rig.holder(*zone) == 2));
    assert_eq!(moved.len(), 18);
    rig.work(6, &zones, |zone| if moved.contains(&zone) { (1.0, [0.0; 4]) } else { even(zone) });
    assert_eq!(rig.shares(&zones)[&2], 18);
}

#[test]
fn a_moved_zone_stays_pinned_until_it_is_let_go() {
    let zones = square(4);
    let mut rig = loaded(2, &zones);
    let move_all = |rig: &mut Rig, node: Option<&str>| {
        for zone in &zones {
            let zone = format!("main:{}:{}", zone.x, zone.z);
            rig.command(AdminRequest::MoveZone { zone, node: node.map(str::to_owned) }).unwrap();
        }
        rig.work(40, &zones, even);
    };
    move_all(&mut rig, Some("2"));
    assert_eq!(rig.shares(&zones), [(2, 16)].into());
    move_all(&mut rig, None);
    assert!((7..=9).contains(&rig.shares(&zones)[&1]), "{:?}", rig.shares(&zones));
}

#[test]
fn a_drained_node_is_given_nothing_and_the_last_cannot_be_drained() {
    let zones = square(4);
    let mut rig = loaded(2, &zones);
    rig.command(AdminRequest::Drain("1".into())).unwrap();
    rig.work(40, &zones, even);
    assert_eq!(rig.shares(&zones), [(2, 16)].into());
    assert!(rig.command(AdminRequest::Drain("2".into())).unwrap_err().contains("no other dynamic node"));
    assert!(rig.command(AdminRequest::Drain("3".into())).unwrap_err().contains("there are: 1, 2"));
    let nowhere = AdminRequest::MoveZone { zone: "attic:0:0".into(), node: Some("2".into()) };
    assert!(rig.command(nowhere).unwrap_err().contains("main:-1:0"));
}

#[test]
fn an_undrained_node_takes_its_share_again() {
    let zones = square(4);
    let mut rig = loaded(2, &zones);
    rig.command(AdminRequest::Drain("1".into())).unwrap();
    rig.work(40, &zones, even);
    rig.command(AdminRequest::Undrain("1".into())).unwrap();
    rig.work(40, &zones, even);
    assert_eq!(rig.shares(&zones), [(1, 8), (2, 8)].into());
    assert!(rig.command(AdminRequest::Undrain("3".into())).unwrap_err().contains("there are: 1, 2"));
}

#[test]
fn a_name_that_two_nodes_have_drains_neither() {
    let mut rig = loaded(2, &square(4));
    rig.link(&Peer::new(NodeId(7), "2", Role::Dynamic));
    assert!(rig.command(AdminRequest::Drain("2".into())).unwrap_err().contains("more than one"));
}

#[test]
fn a_lost_node_s_zones_go_to_the_others_under_a_new_term() {
    let zones = square(4);
    let mut rig = loaded(3, &zones);
    let term = rig.term;
    rig.lose(2);
    assert!(rig.term > term);
    assert_eq!(rig.shares(&zones), [(1, 8), (3, 8)].into());
}

#[test]
fn a_quiet_zone_unloads_unless_it_is_at_the_spawn_point() {
    let mut rig = loaded(1, &[zone(9, 9)]);
    rig.receive(NodeId(1), ToManager::Quiet(vec![zone(9, 9), zone(0, 0)]));
    assert_eq!([rig.holder(zone(9, 9)), rig.holder(zone(0, 0))], [0, 1]);
}
