//! What a gateway does twenty times a second: follow each avatar, update its view, and send it a snapshot.

use std::time::Duration;

use dee_cluster_protocol::message::ToConceptual;
use dee_cluster_protocol::role::Outbox;
use dee_model::ids::{EntityId, WorldId};
use dee_model::space::{Bounds, Vector};
use dee_model::time::{TICKS_PER_ROUND, Time};

use crate::client::reach::Observer;
use crate::client::stream::Outputs;
use crate::client::view::Eye;
use crate::client::{Client, Mind};
use crate::mirror::Mirror;
use crate::{ClientOutput, Gateway};

/// While things move, each client's view is searched again once in this many rounds.
const ROUNDS_PER_SEARCH: u64 = 5;
const ROUNDS_PER_OVERLAY: u64 = 10;
/// With more arrivals than this in a round, every view is searched without asking which are near.
const MAX_ARRIVALS_CHECKED: usize = 64;
/// How long the rules' word on an avatar's place is kept, in case its zone is about to hand it far away.
const HINT_LIFE: Duration = Duration::from_secs(1);

/// An avatar that no zone has offered for this long is not in a handoff. Its last motion has led the gateway to watch
/// the wrong zones, as it does when its node stalls or the clock jumps.
const MISSING_GRACE: Duration = Duration::from_secs(1);
/// After a round this late, either the clock has jumped or every client has given up already.
const CLOCK_JUMP: Duration = Duration::from_secs(10);

/// A round this many ticks late means that the gateway was kept from running.
const STALL_TICKS: u64 = 3;

/// What is the same for every client in one round.
struct Round {
    now: Time,
    number: u64,
    /// Where something has turned up since the last.
    arrivals: Vec<(WorldId, Bounds)>,
}

impl Gateway {
    /// Keeps a stall of the gateway's own from being taken for a slow line to every client.
    pub(crate) fn notice_stall(&mut self, now: Time) {
        let late = now.tick().since(self.next_round) >= STALL_TICKS;
        if late && self.stalled_round.replace(self.next_round) != Some(self.next_round) {
            self.clients
                .all
                .iter_mut()
                .map(|(_, it)| it)
                .for_each(|client| client.view.feed.excuse_until(now));
        }
    }

    /// Has players connect again after a jump of the clock. Snapshots carry only the low bits of the time.
    pub(crate) fn notice_clock_jump(&mut self, now: Time, out: &mut Outbox) {
        if self.next_round != Default::default() && now.since(self.next_round.start()) > CLOCK_JUMP {
            for (_, connection) in Vec::from_iter(self.players()) {
                self.hang_up(connection, "the server's clock has jumped", out);
            }
        }
    }

    pub(crate) fn round(&mut self, now: Time, out: &mut Outbox) {
        self.watch.expire(now);
        for entity in self.mirror.advance(now) {
            self.remove(entity);
        }
        self.mirror.take_moved(|body| {
            body.viewers.iter().for_each(|viewer| self.clients.all[*viewer].view.feed.mark_moved(body.slot));
        });
        let round =
            Round { now, number: now.tick().0 / TICKS_PER_ROUND, arrivals: self.mirror.take_arrivals() };
        let (mut deaf, mut overlaid) = (Vec::new(), Vec::new());
        for client in self.clients.all.iter_mut().map(|(_, it)| it) {
            let connection = client.line.connection;
            deaf.extend(client.line.is_deaf().then_some(connection));
            overlaid.extend(client.overlay.then_some(client.slot));
            let Some(avatar) = client.avatar else { continue };
            if let Some((world, position)) = locate(client, avatar, &self.mirror, now) {
                self.watch.stand(&mut client.post, self.mirror.catalog(), world, position);
                client.located_at = Some(now);
            } else if client.located_at.take_if(|then| now.since(*then) > MISSING_GRACE).is_some()
                && let Some(rules) = self.rules
            {
                out.send(rules, ToConceptual::Locate(connection));
            }
            if let Some(tether) = client.tether.take_if(|tether| tether.is_broken(now, avatar, &self.mirror))
                && let Some(rules) = self.rules
            {
                out.send(rules, ToConceptual::Strayed(connection, tether.target));
            }
            if let Some(rules) = self.rules.filter(|_| client.admitted) {
                let observer =
                    Observer { mirror: &self.mirror, now, actor: client.avatar, view: &client.view };
                for (number, vantage) in client.unanswered.remeasure(observer) {
                    out.send(rules, ToConceptual::Remeasured(connection, number, vantage));
                }
            }
            match &mut client.mind {
                Mind::Player(_) => round.inform(client, avatar, &mut self.mirror, &mut self.outputs),
                Mind::Creature(strings) => self.inputs.extend(strings.pull(now, avatar, &mut client.helm)),
            }
        }
        if round.number.is_multiple_of(ROUNDS_PER_OVERLAY) {
            self.send_overlays(&overlaid, out);
        }
        deaf.into_iter().for_each(|connection| self.hang_up(connection, "the connection is too slow", out));
        self.dismiss_strangers(now, out);
    }
}

impl Round {
    fn inform(&self, client: &mut Client, avatar: EntityId, mirror: &mut Mirror, outputs: &mut Outputs) {
        client.line.flush(outputs);
        client.line.round_bytes = 0;
        if let Some((world, position)) = client.place
            && let Some(range_m) = mirror.view_distance_m(world)
        {
            let eye = Eye { client: client.slot, avatar, world, position, range_m };
            let its_turn = (self.number + client.slot.index() as u64).is_multiple_of(ROUNDS_PER_SEARCH);
            if client.view.needs_search(&eye, its_turn, mirror) || self.has_arrival_near(&eye) {
                client.view.search(self.now, eye, &mut client.line, mirror, outputs);
            }
        }
        client.view.pay(&mut client.line, mirror, outputs);
        if let Some(snapshot) = client.view.snapshot(self.now, client.helm.steering(), mirror) {
            outputs.clients.push((client.line.connection, ClientOutput::Datagram(snapshot)));
        }
    }

    fn has_arrival_near(&self, eye: &Eye) -> bool {
        self.arrivals.len() > MAX_ARRIVALS_CHECKED
            || self.arrivals.iter().any(|(world, bounds)| eye.keeps(*world, bounds))
    }
}

/// Where a client's avatar is, by a zone's word or, failing that, the rules'.
fn locate(client: &mut Client, avatar: EntityId, mirror: &Mirror, now: Time) -> Option<(WorldId, Vector)> {
    let body = mirror.get(avatar).filter(|body| !body.offers.is_empty());
    client.place = body.map(|body| (body.world, body.motion.position_at(now)));
    client.hint.take_if(|(at, ..)| body.is_some() && now.since(*at) > HINT_LIFE);
    client.place.or(client.hint.map(|(_, world, position)| (world, position)))
}
