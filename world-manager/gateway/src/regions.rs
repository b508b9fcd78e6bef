//! Sends each player to the gateway of its region, and tells the manager where players are so that it can draw them.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use dee_cluster_protocol::message::ToManager;
use dee_cluster_protocol::regions::{Census, Region, cell_at};
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{NodeId, WorldId};
use dee_model::rate::{Rate, RateLimiter};
use dee_model::space::Vector;
use dee_model::time::Time;

use crate::clients::Clients;
use crate::output::Outputs;

const REVIEW_INTERVAL: Duration = Duration::from_millis(500);
const CENSUS_INTERVAL: Duration = Duration::from_secs(2);
/// With fewer players, a gateway sends no census.
const MIN_COUNTED: usize = 16;
/// How far into another region an avatar goes before it moves, so that walking along a border moves nobody.
const MARGIN_M: f64 = 24.0;
/// A move costs the other gateway a handshake and a whole view.
const MOVE_RATE: Rate = Rate::per_second(150, 75);

#[derive(Debug, Default)]
pub(crate) struct Regions {
    /// Where players reach this gateway.
    address: Option<SocketAddr>,
    all: Vec<Region>,
    reviewed_at: Time,
    counted_at: Time,
    /// Whether the manager has a census that counts anyone.
    is_counted: bool,
    moves: RateLimiter,
}

impl Regions {
    pub(crate) fn set_address(&mut self, address: SocketAddr) {
        self.address = Some(address);
    }

    pub(crate) fn set(&mut self, regions: Vec<Region>) {
        self.all = regions;
    }

    /// Whether a client that dialled this can probably reach the gateways at their own addresses: those are public,
    /// or it has come straight to this one's.
    pub(crate) fn is_reachable_from(&self, dialled: &str) -> bool {
        let Some((own, dialled)) = self.address.zip(dialled.parse::<SocketAddr>().ok()) else { return false };
        is_public(own.ip()) && !dialled.ip().is_loopback()
            || own.port() == dialled.port() && (own.ip().is_unspecified() || own.ip() == dialled.ip())
    }

    pub(crate) fn owes_census(&self) -> bool {
        self.is_counted
    }

    pub(crate) fn offer_moves(&mut self, now: Time, clients: &mut Clients, outputs: &mut Outputs) {
        let Some(own) = self.all.iter().find(|region| Some(region.address) == self.address) else { return };
        if now.since(self.reviewed_at) < REVIEW_INTERVAL {
            return;
        }
        self.reviewed_at = now;
        for client in clients.iter_mut() {
            if let Some((world, position)) = client.position()
                && !is_near(own, world, position)
                && client.is_free_to_move(now)
                && let Some(region) = self.all.iter().find(|region| region.contains(cell_at(world, position)))
                && self.moves.try_take(MOVE_RATE, now)
            {
                client.offer_move(now, region.address, outputs);
            }
        }
    }

    pub(crate) fn send_census(
        &mut self,
        now: Time,
        clients: &Clients,
        load: f32,
        manager: Option<NodeId>,
        out: &mut Outbox,
    ) {
        if self.address.is_none() || now.since(self.counted_at) < CENSUS_INTERVAL {
            return;
        }
        self.counted_at = now;
        let (mut cells, mut fixed) = (BTreeMap::<_, u32>::new(), 0);
        let is_counted = clients.len() >= MIN_COUNTED;
        for client in clients.iter().filter(|_| is_counted) {
            match client.position() {
                Some((world, position)) if client.can_move() => {
                    *cells.entry(cell_at(world, position)).or_default() += 1
                }
                Some(_) => fixed += 1,
                None => {}
            }
        }
        if let Some(manager) = manager.filter(|_| is_counted || self.is_counted) {
            out.send(manager, ToManager::Census(Census { cells: cells.into_iter().collect(), fixed, load }));
        }
        self.is_counted = is_counted;
    }
}

fn is_near(region: &Region, world: WorldId, position: Vector) -> bool {
    let margin = Vector::repeat(MARGIN_M);
    region.overlaps(cell_at(world, position - margin), cell_at(world, position + margin))
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        // Clusters also use the range of carriers' address translation, 100.64.0.0/10.
        IpAddr::V4(v4) if matches!(v4.octets(), [100, 64..128, ..]) => false,
        IpAddr::V4(v4) => !(v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_unspecified()),
        IpAddr::V6(v6) => matches!(v6.segments()[0], 0x2000..0x4000),
    }
}
