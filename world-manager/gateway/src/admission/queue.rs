//! The clients that wait for room, in order of arrival, with those that resume a session first.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_client_protocol::message::ToClient;
use dee_model::ids::ConnectionId;
use dee_model::time::Time;
use dee_model::wire;
use rustc_hash::FxHashMap;

use crate::applicant::Applicant;
use crate::output::{ClientOutput, Outputs};

/// Past this, a newcomer is refused. It leaves room for players among an endpoint's connections.
const MAX_QUEUED: usize = 40_000;
const ANNOUNCEMENT_INTERVAL: Duration = Duration::from_secs(1);
/// A shorter wait is only the pace of admission, and the client is not told of it.
const QUIET_WAIT: Duration = Duration::from_millis(500);
/// These hear of each change of place. The rest take turns, about so many each time.
const FRONT_PLACES: u32 = 100;
const OTHERS_TOLD: u64 = 400;

/// Whether it is new, and its serial number.
type Turn = (bool, u64);

#[derive(Debug)]
struct Entry {
    applicant: Box<Applicant>,
    since: Time,
    told_place: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    entries: BTreeMap<Turn, Entry>,
    turns: FxHashMap<ConnectionId, Turn>,
    serial: u64,
    announcements: u64,
    announced_at: Time,
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn has_resuming(&self) -> bool {
        self.entries.first_key_value().is_some_and(|((is_new, _), _)| !is_new)
    }

    /// False if the queue is full.
    pub(super) fn push(&mut self, now: Time, applicant: Applicant) -> bool {
        let has_room = self.len() < MAX_QUEUED || applicant.is_resuming;
        if has_room {
            self.serial += 1;
            let turn = (!applicant.is_resuming, self.serial);
            self.turns.insert(applicant.connection, turn);
            self.entries.insert(turn, Entry { applicant: applicant.into(), since: now, told_place: None });
        }
        has_room
    }

    pub(super) fn pop(&mut self) -> Option<Applicant> {
        let (_, Entry { applicant, .. }) = self.entries.pop_first()?;
        self.turns.remove(&applicant.connection);
        Some(*applicant)
    }

    pub(super) fn contains(&self, connection: ConnectionId) -> bool {
        self.turns.contains_key(&connection)
    }

    pub(super) fn get_mut(&mut self, connection: ConnectionId) -> Option<&mut Applicant> {
        Some(&mut self.entries.get_mut(self.turns.get(&connection)?)?.applicant)
    }

    pub(super) fn remove(&mut self, connection: ConnectionId) {
        if let Some(turn) = self.turns.remove(&connection) {
            self.entries.remove(&turn);
        }
    }

    pub(super) fn announce_places(&mut self, now: Time, outputs: &mut Outputs) {
        if self.entries.is_empty() || now.since(self.announced_at) < ANNOUNCEMENT_INTERVAL {
            return;
        }
        (self.announced_at, self.announcements) = (now, self.announcements + 1);
        let stride = self.len() as u64 / OTHERS_TOLD + 1;
        for (place, ((_, serial), entry)) in (1..).zip(&mut self.entries) {
            let is_its_turn = place <= FRONT_PLACES || (serial + self.announcements).is_multiple_of(stride);
            let is_due = match entry.told_place {
                None => now.since(entry.since) >= QUIET_WAIT,
                Some(told) => told != place && is_its_turn,
            };
            if is_due {
                entry.told_place = Some(place);
                let message = wire::encode(&ToClient::Queued(place));
                outputs.clients.push((entry.applicant.connection, ClientOutput::Message(message)));
            }
        }
    }
}
