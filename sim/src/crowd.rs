//! A crowd of wandering bots on a simulated cluster, with each process's processor time metered.
//!
//! A process is charged for its core, for encoding and decoding its messages and, for the rules, for the store. It has
//! no sockets, encryption or disk to be charged for.

use std::time::Duration;

use dee_brain::Wanderer;
use dee_client_protocol::message::Credential;
use dee_compiler::Folder;
use dee_model::ids::SessionId;
use dee_model::node::Peer;
use dee_replica::{Detail, Replica};

use crate::cluster::Cluster;
use crate::error::SimError;
use crate::meter::Meter;
use crate::options::Options;

/// Players who set out in each tick. They all appear at the spawn point, and see each other until they are moved.
const JOINS_PER_TICK: usize = 50;
/// As a synced write to a local disk takes, so that commits are grouped as they really are.
const COMMIT_DELAY: Duration = Duration::from_millis(4);
/// As between two hosts of one data centre.
const BORDER_DELAY: Duration = Duration::from_micros(500);
const JOIN_TIMEOUT_S: f64 = 120.0;
/// The manager draws regions within this long, so if nobody has moved in it, all are at their gateways.
const SETTLING_S: f64 = 4.0;

pub struct CrowdPlan {
    pub players: usize,
    pub gateways: usize,
    pub dynamic_nodes: usize,
    /// What each player uses on itself every five seconds.
    pub verb: String,
}

/// What a stretch of walking took.
pub struct CrowdCosts {
    pub cpu: Vec<(Peer, Duration)>,
    /// Players who were in at its end.
    pub playing: usize,
    /// Verbs that were answered.
    pub verbs: usize,
    pub refusals: usize,
    /// Between gateways.
    pub moves: usize,
    pub down_bytes: u64,
}

pub struct MeteredCrowd(Cluster);

impl MeteredCrowd {
    /// Starts the cluster, and lets everyone in and move to the gateway of their region. `clock` reads this thread's processor time.
    pub fn join(folder: Folder, plan: &CrowdPlan, clock: fn() -> Duration) -> Result<Self, SimError> {
        let options = Options {
            dynamic_nodes: plan.dynamic_nodes,
            gateways: plan.gateways,
            checkerboard: false,
            border_delay: BORDER_DELAY,
            commit_delay: COMMIT_DELAY,
            folds_often: false,
            ..Options::default()
        };
        let mut cluster = Cluster::start(folder, options)?;
        for index in 0..plan.players {
            let name = format!("bot{index}");
            let mut replica = Replica::new(&name, SessionId(index as u64 + 1), Detail::Light);
            replica.set_credential(Credential::guest(&format!("{name:-<64}")));
            cluster.players().add(replica, plan.gateways);
            if index % JOINS_PER_TICK == 0 {
                cluster.advance(dee_model::time::TICK_SECONDS);
            }
        }
        let all_in =
            |cluster: &mut Cluster| cluster.players().iter().all(|it| it.replica.movement().is_some());
        if !cluster.advance_until(JOIN_TIMEOUT_S, all_in) {
            return Err(SimError::Stuck("every player to be let in"));
        }
        let (mut moves, give_up_at) = (None, cluster.now() + Duration::from_secs_f64(JOIN_TIMEOUT_S));
        while moves.replace(moves_in(&mut cluster)) != moves {
            if cluster.now() > give_up_at {
                return Err(SimError::Stuck("the players to stop moving between gateways"));
            }
            cluster.advance(SETTLING_S);
        }
        for (seed, player) in (0..).zip(cluster.players().iter_mut()) {
            player.wanderer = Some(Wanderer::new(seed, Some(plan.verb.clone())));
        }
        cluster.servers_mut().meter = Some(Meter::new(clock));
        Ok(Self(cluster))
    }

    pub fn walk(&mut self, duration: Duration) -> CrowdCosts {
        let moves_before = moves_in(&mut self.0);
        self.0.advance(duration.as_secs_f64());
        let moves = moves_in(&mut self.0) - moves_before;
        let totals = self.0.servers_mut().meter.as_mut().map(Meter::take).unwrap_or_default();
        let cpu = self
            .0
            .servers()
            .processes()
            .map(|it| (it.peer.clone(), totals.get(&it.peer.id).copied().unwrap_or_default()));
        let mut costs =
            CrowdCosts { cpu: cpu.collect(), playing: 0, verbs: 0, refusals: 0, moves, down_bytes: 0 };
        for player in self.0.players().iter_mut() {
            let inbox = std::mem::take(&mut player.inbox);
            costs.playing += usize::from(player.replica.is_admitted());
            costs.verbs += inbox.replies.len();
            costs.refusals += inbox.replies.values().flatten().count();
            costs.down_bytes += inbox.received_bytes;
        }
        costs
    }
}

fn moves_in(cluster: &mut Cluster) -> usize {
    cluster.players().iter().map(|player| player.moves).sum()
}
