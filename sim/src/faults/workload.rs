//! The simulator's players, who walk and ride over a corner, dig and pay each other, and the checks made of them as they do.

use std::collections::{BTreeMap, BTreeSet};

use dee_admin_protocol::AdminRequest;
use dee_admin_protocol::entities::BodyView;
use dee_model::body::Modes;
use dee_model::ids::EntityId;
use dee_model::input::{Control, Input};
use dee_model::space::Vector;
use dee_model::value::Value;
use rand::RngExt;
use rand_pcg::Pcg64;

use super::game::DYNAMIC_NODES;
use super::report::{SeedReport, ensure};
use crate::{Cluster, SimError};

/// Players walk to places this near the origin, where four zones meet.
const RANGE_M: f64 = 6.0;

pub(super) struct Payer {
    pub(super) name: String,
    pub(super) avatar: EntityId,
    /// The number of its latest payment.
    last_payment: i64,
    /// Payments with no reply yet, by the verb's number.
    pub(super) unanswered: BTreeMap<u64, i64>,
    /// Payments that it was told had happened, and that it was told had not.
    pub(super) confirmed: Vec<i64>,
    pub(super) refused: Vec<i64>,
    /// The numbers of its digs that have no reply yet.
    digs: BTreeSet<u64>,
    node: Option<String>,
}

pub(super) struct Workload {
    payers: Vec<Payer>,
}

impl Workload {
    pub(super) fn join(cluster: &mut Cluster, players: usize) -> Result<Self, SimError> {
        let payer = |number| {
            let name = format!("player{number}");
            let (avatar, (unanswered, confirmed, refused)) = (cluster.join(&name)?, Default::default());
            Ok(Payer {
                name,
                avatar,
                last_payment: 0,
                unanswered,
                confirmed,
                refused,
                digs: BTreeSet::new(),
                node: None,
            })
        };
        Ok(Self { payers: (1..=players).map(payer).collect::<Result<_, SimError>>()? })
    }

    pub(super) fn payers(&self) -> &[Payer] {
        &self.payers
    }

    pub(super) fn play(&mut self, cluster: &mut Cluster, random: &mut Pcg64) {
        for payer in &mut self.payers {
            let replica = cluster.replica(&payer.name);
            let position = replica.movement().map(|movement| movement.position).unwrap_or_default();
            let goal = Vector::new(
                random.random_range(-RANGE_M..RANGE_M),
                0.0,
                random.random_range(-RANGE_M..RANGE_M),
            );
            if random.random_bool(0.08) || position.xz().norm() > 2.0 * RANGE_M {
                let goes = random.random_bool(if replica.control() == Control::Itself { 0.4 } else { 0.8 });
                let modes = Modes(if random.random_bool(0.2) { random.random_range(1..4) } else { 0 });
                replica
                    .set_input(Input { modes, ..Input::toward(goal - position, f64::from(u8::from(goes))) });
            }
            match random.random_range(0..150) {
                0 | 1 => _ = replica.act(payer.avatar, "ride", Vec::new()),
                2 => _ = replica.act(payer.avatar, "alight", Vec::new()),
                3 => _ = payer.digs.insert(replica.act(payer.avatar, "dig", Vec::new())),
                _ => {}
            }
            if random.random_bool(0.1) {
                payer.last_payment += 1;
                let number = replica.act(
                    payer.avatar,
                    "pay",
                    vec![("number".to_owned(), Value::Integer(payer.last_payment))],
                );
                payer.unanswered.insert(number, payer.last_payment);
            }
        }
    }

    /// Moves the zone of one player, for a run in which none has happened to change node.
    pub(super) fn force_handoff(&self, cluster: &mut Cluster, random: &mut Pcg64) {
        let node = Some(format!("dynamic-{}", random.random_range(1..=DYNAMIC_NODES)));
        if let Some(body) = cluster.body(self.payers[0].avatar).filter(|_| random.random_bool(0.2)) {
            cluster.send_command(AdminRequest::MoveZone { zone: body.zone_name, node });
        }
    }

    pub(super) fn stand_still(&self, cluster: &mut Cluster) {
        self.payers.iter().for_each(|payer| cluster.replica(&payer.name).set_input(Input::default()));
    }

    /// Notes replies and handoffs, and checks that each client is still in and has nothing that it may not see.
    pub(super) fn check(&mut self, cluster: &mut Cluster, run: &mut SeedReport) -> Result<(), SimError> {
        for payer in &mut self.payers {
            let player = cluster.players().get_mut(&payer.name);
            ensure(!player.has_ended(), || {
                format!("{} was disconnected for good: {:?}", payer.name, player.end_reason())
            })?;
            for (number, refusal) in std::mem::take(&mut player.inbox.replies) {
                run.digs += u64::from(payer.digs.remove(&number) && refusal.is_none());
                let Some(payment) = payer.unanswered.remove(&number) else { continue };
                run.confirmed += u64::from(refusal.is_none());
                if refusal.is_none() { &mut payer.confirmed } else { &mut payer.refused }.push(payment);
            }
            for (id, entity) in player.replica.entities() {
                let leaked = entity.fields.contains_key("pin")
                    || id != payer.avatar && entity.fields.contains_key("coins");
                ensure(!leaked, || format!("{} was sent fields of {id} that it may not see", payer.name))?;
            }
            let is_riding = player.replica.control() != Control::Itself;
            if let [BodyView { node, .. }] = &cluster.body_copies(payer.avatar)[..] {
                let has_moved = payer.node.is_some() && payer.node != *node;
                run.handoffs += u64::from(has_moved);
                run.riding_handoffs += u64::from(has_moved && is_riding);
                payer.node.clone_from(node);
            }
        }
        Ok(())
    }
}
