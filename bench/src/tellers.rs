//! Real clients that make transfers through a gateway, for `dee bench rules --through-gateway`.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use dee_connection::{ClientEndpoint, Connection, Gateways, Server, Stopwatch, Transport, temporary_guest};
use dee_model::ids::{ConnectionId, EntityId, SessionId};
use dee_model::value::Value;
use dee_replica::{Detail, Event, Replica};

use crate::bank::two_of;

/// A client may use only 30 verbs a second, so it takes this many to offer more than the rules can run.
const CLIENTS: usize = 5000;
const TRANSFERS_AT_ONCE: usize = 10;
/// The least time between one client's batches, which keeps it under its limit.
const BATCH_INTERVAL: Duration = Duration::from_millis(350);
/// The most transfers that await replies, from all the clients.
const MAX_IN_FLIGHT: usize = 4000;
const MAX_JOINING: usize = 64;
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

pub(crate) struct Tellers {
    endpoint: ClientEndpoint,
    clock: Stopwatch,
    connections: Vec<Connection>,
    indices: HashMap<ConnectionId, usize>,
}

impl Tellers {
    pub(crate) fn sign_in(servers: &[Server]) -> Result<Self> {
        let gateways = Gateways::new(servers).context("the world has no gateway")?;
        let endpoint = ClientEndpoint::new(&Transport::default(), gateways.current().address, None)?;
        let mut tellers =
            Self { endpoint, clock: Stopwatch::start(), connections: Vec::new(), indices: HashMap::new() };
        while tellers.connections.len() < CLIENTS {
            let first = tellers.connections.len();
            for index in first..CLIENTS.min(first + MAX_JOINING) {
                let mut replica =
                    Replica::new(&format!("teller{index}"), SessionId(rand::random()), Detail::Light);
                replica.set_credential(temporary_guest());
                let mut connection = Connection::new(replica, gateways.skipping(0));
                let id = connection.dial_if_due(tellers.clock.now(), &mut tellers.endpoint);
                tellers.indices.insert(id.context("a teller could not dial")?, index);
                tellers.connections.push(connection);
            }
            let began = Instant::now();
            while !tellers.connections[first..].iter().all(|connection| connection.replica.is_admitted()) {
                ensure!(began.elapsed() < STALL_TIMEOUT, "only {first} of {CLIENTS} tellers were let in");
                tellers.exchange()?;
            }
        }
        Ok(tellers)
    }

    /// Has each client in turn send a batch while there is room, until the time is up, and counts the transfers.
    pub(crate) fn transfer_for(&mut self, accounts: &[EntityId], duration: Duration) -> Result<u64> {
        let (started, mut sent, mut answered) = (Instant::now(), 0, 0);
        let mut turns = VecDeque::from_iter((0..CLIENTS).map(|index| (index, started)));
        while started.elapsed() < duration || answered < sent {
            ensure!(
                started.elapsed() < duration + STALL_TIMEOUT,
                "{} transfers were never answered",
                sent - answered
            );
            let now = Instant::now();
            while now < started + duration
                && sent - answered < MAX_IN_FLIGHT
                && let Some((index, _)) = turns.pop_front_if(|(_, due)| *due <= now)
            {
                let connection = &mut self.connections[index];
                for _ in 0..TRANSFERS_AT_ONCE {
                    let [from, to] = two_of(accounts);
                    connection.replica.act(from, "pay", vec![("to".to_owned(), Value::Entity(to))]);
                }
                connection.pump(self.clock.now(), &mut self.endpoint);
                sent += TRANSFERS_AT_ONCE;
                turns.push_back((index, now + BATCH_INTERVAL));
            }
            answered += self.exchange()?;
        }
        Ok(answered as u64)
    }

    /// Sends what is waiting, pauses, and takes in what has come. Returns how many verbs were answered.
    fn exchange(&mut self) -> Result<usize> {
        self.endpoint.flush();
        std::thread::sleep(POLL_INTERVAL);
        self.endpoint.receive();
        let (now, mut answered) = (self.clock.now(), 0);
        while let Some(event) = self.endpoint.poll() {
            let Some(&index) = self.indices.get(&Connection::subject(&event)) else { continue };
            let connection = &mut self.connections[index];
            connection.handle(now, &mut self.endpoint, event);
            connection.pump(now, &mut self.endpoint);
            while let Some(event) = connection.replica.poll_event() {
                let Event::Reply(reply) = event else { continue };
                if let Some(reason) = reply.refusal {
                    bail!("a transfer was refused: {reason}");
                }
                answered += 1;
            }
        }
        Ok(answered)
    }
}
