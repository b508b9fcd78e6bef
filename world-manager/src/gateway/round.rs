//! What a gateway does twenty times a second: follow each avatar, update its view, and send it a snapshot.

use std::time::Duration;

use dee_protocol::ids::WorldId;
use dee_protocol::role::Outbox;
use dee_protocol::space::{Bounds, Vector};
use dee_protocol::time::{TICKS_PER_ROUND, Time};

use super::client::Client;
use super::mirror::Mirror;
use super::view::Eye;
use super::{ClientOutput, Gateway};

/// While things move, each client's view is searched again once in this many rounds.
const ROUNDS_PER_SEARCH: u64 = 5;
const ROUNDS_PER_OVERLAY: u64 = 10;
/// With more arrivals than this in a round, every view is searched without asking which are near.
const MAX_ARRIVALS_CHECKED: usize = 64;
/// How long the rules' word on an avatar's place is kept, in case its zone is about to hand it far away.
const HINT_LIFE: Duration = Duration::from_secs(1);

impl Gateway {
    pub(super) fn round(&mut self, now: Time, out: &mut Outbox) {
        self.close_laggards(now, out);
        self.watch.expire(now);
        for entity in self.mirror.advance(now) {
            self.remove(entity);
        }
        let arrivals = self.mirror.take_arrivals();
        let catalog = self.mirror.catalog().clone();
        let number = now.tick().0 / TICKS_PER_ROUND;
        for (connection, client) in &mut self.clients {
            client.line.round_bytes = 0;
            let Some(avatar) = client.avatar else { continue };
            if let Some((world, position, seen)) = locate(client, &self.mirror, now)
                && let Some(world) = catalog.worlds.get(&world)
            {
                self.watch.stand(&mut client.post, world, position);
                let eye = Eye { avatar, world: world.id, position, range_m: world.view_distance };
                let turn = (number + connection.0).is_multiple_of(ROUNDS_PER_SEARCH);
                if seen && (client.view.needs_search(&eye, turn, &self.mirror) || is_near(&arrivals, &eye)) {
                    client.view.search(now, eye, &mut client.line, &mut self.mirror, &mut self.outputs);
                }
            }
            client.view.pay_fields(avatar, &mut client.line, &self.mirror, &mut self.outputs);
            if let Some(snapshot) = client.view.snapshot(now, client.helm.steering(), &self.mirror) {
                self.outputs.push(*connection, ClientOutput::Datagram(snapshot));
            }
        }
        if number.is_multiple_of(ROUNDS_PER_OVERLAY) {
            self.send_overlays(out);
        }
    }
}

/// Where a client's avatar is, and whether that is a zone's word and not only the rules'.
fn locate(client: &mut Client, mirror: &Mirror, now: Time) -> Option<(WorldId, Vector, bool)> {
    match mirror.get(client.avatar?).filter(|body| !body.offers.is_empty()) {
        Some(body) => {
            client.hint.take_if(|(at, ..)| now.since(*at) > HINT_LIFE);
            Some((body.world, body.motion.position_at(now), true))
        }
        None => client.hint.map(|(_, world, position)| (world, position, false)),
    }
}

fn is_near(arrivals: &[(WorldId, Bounds)], eye: &Eye) -> bool {
    arrivals.len() > MAX_ARRIVALS_CHECKED || arrivals.iter().any(|(world, bounds)| eye.keeps(*world, bounds))
}
