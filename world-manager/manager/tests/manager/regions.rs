//! How the worlds are divided between gateways.

use std::time::Duration;

use dee_cluster_protocol::message::{Message, ToGateway, ToManager};
use dee_cluster_protocol::regions::{Cell, Census, Region};
use dee_model::ids::NodeId;
use dee_model::node::{Peer, Role};

use crate::rig::Rig;

fn with_gateways(ports: &[u16]) -> Rig {
    let mut rig = Rig::new(1);
    for (number, port) in (10..).zip(ports) {
        let play = Some(([192, 0, 2, 1], *port).into());
        rig.link(&Peer { play, ..Peer::new(NodeId(number), "gateway", Role::Gateway) });
    }
    rig
}

fn square(world: i64, side: i64, players: u32) -> Vec<(Cell, u32)> {
    (0..side * side).map(|index| ([world, index / side - 3, index % side], players)).collect()
}

/// The regions that were last sent, if any have been since the last call.
fn sent(rig: &mut Rig) -> Option<Vec<Region>> {
    let regions =
        |(_, message)| if let Message::Gateway(ToGateway::Regions(it)) = message { Some(it) } else { None };
    rig.sent.drain(..).rev().find_map(regions)
}

fn report(rig: &mut Rig, gateway: u64, census: Census) -> Option<Vec<Region>> {
    rig.advance(Duration::from_secs(11));
    rig.receive(NodeId(gateway), ToManager::Census(census));
    sent(rig)
}

fn census(cells: &[(Cell, u32)]) -> Census {
    Census { cells: cells.to_vec(), ..Census::default() }
}

fn players_in(regions: &[Region], cells: &[(Cell, u32)]) -> Vec<u32> {
    let within = |region: &Region| cells.iter().filter(|it| region.contains(it.0)).map(|it| it.1).sum();
    regions.iter().map(within).collect()
}

#[test]
fn a_wide_crowd_is_shared_evenly_and_noise_moves_no_border() {
    let (mut rig, mut cells) = (with_gateways(&[1, 2, 3, 4]), square(0, 18, 10));
    let regions = report(&mut rig, 10, census(&cells)).unwrap();
    assert_eq!(players_in(&regions, &cells), [810; 4]);
    assert_eq!(regions.iter().filter(|region| region.contains([7, -900, 900])).count(), 1);
    cells[..30].iter_mut().for_each(|cell| cell.1 += 3);
    assert_eq!(report(&mut rig, 10, census(&cells)), None);
    rig.lose(13);
    let shares = players_in(&sent(&mut rig).unwrap(), &cells);
    assert!(shares.len() == 3 && shares.iter().all(|share| (1000..1200).contains(share)), "{shares:?}");
}

#[test]
fn few_players_a_dense_crowd_and_gateways_at_one_address_get_no_regions() {
    for (ports, cells) in
        [([1, 2], square(0, 12, 1)), ([1, 2], square(0, 3, 100)), ([1, 1], square(0, 18, 10))]
    {
        assert_eq!(report(&mut with_gateways(&ports), 10, census(&cells)), None);
    }
}

#[test]
fn worlds_are_kept_whole_where_that_is_even() {
    let cells = [square(0, 3, 50), square(1, 3, 50)].concat();
    let regions = report(&mut with_gateways(&[1, 2]), 10, census(&cells)).unwrap();
    assert_eq!(players_in(&regions, &square(0, 3, 1)), [9, 0]);
}

#[test]
fn a_gateway_with_dearer_players_or_some_that_cannot_move_gets_a_smaller_region() {
    let cells = square(0, 20, 5);
    let regions = report(&mut with_gateways(&[1, 2]), 10, Census { fixed: 1000, ..census(&cells) }).unwrap();
    assert_eq!(players_in(&regions, &cells), [500, 1500]);

    let (mut rig, (west, east)) = (with_gateways(&[1, 2]), cells.split_at(200));
    rig.receive(NodeId(10), ToManager::Census(Census { load: 0.8, ..census(west) }));
    let regions = report(&mut rig, 11, Census { load: 0.4, ..census(east) }).unwrap();
    assert!(players_in(&regions, &cells)[0] <= 800);
}
