//! Decides when each client is let in, so that newcomers never starve those who are playing.
//!
//! A client waits in the queue until the gateway's own load leaves room, the rules and the zones are keeping up, and
//! the rules have answered most of those before it.

mod load;
mod queue;
mod strain;

use std::time::Duration;

use dee_client_protocol::message::FromClient;
use dee_model::ids::{ConnectionId, NodeId};
use dee_model::locale;
use dee_model::time::Time;
use rustc_hash::FxHashSet;

pub(crate) use self::load::Shedding;
use self::load::{ADMISSION_CEILINGS, LoadGauge};
use self::queue::Queue;
use self::strain::Strain;
use crate::applicant::Applicant;
use crate::clients::Clients;
use crate::error::ClientError;
use crate::output::Outputs;

/// Clients that the rules may have been asked about and not yet have answered for.
const MAX_JOINING: usize = 96;
/// So few clients are not the cause of any overload. They are admitted, and shown everything, whatever the load.
const MIN_CAPACITY: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Admission {
    queue: Queue,
    joining: FxHashSet<ConnectionId>,
    gauge: LoadGauge,
    strain: Strain,
}

impl Admission {
    pub(crate) fn queued(&self) -> usize {
        self.queue.len()
    }

    pub(crate) fn load(&self) -> f32 {
        self.gauge.load()
    }

    pub(crate) fn shedding(&self, clients: &Clients) -> Shedding {
        if clients.len() < MIN_CAPACITY { Shedding::None } else { self.gauge.shedding() }
    }

    /// Whether a player may move here from another gateway, which adds no work for the rules or the zones.
    pub(crate) fn takes_arrivals(&self) -> bool {
        self.load() < ADMISSION_CEILINGS[0]
    }

    pub(crate) fn record_load(&mut self, now: Time, busy_share: f32) {
        self.gauge.record(now, busy_share, self.ceiling());
    }

    /// The load up to which the first in the queue is admitted.
    fn ceiling(&self) -> f32 {
        ADMISSION_CEILINGS[usize::from(self.queue.has_resuming())]
    }

    pub(crate) fn record_reply(&mut self, wait: Duration) {
        self.strain.record_reply(wait);
    }

    pub(crate) fn set_overloaded(&mut self, node: NodeId, is_overloaded: bool) {
        self.strain.set_overloaded(node, is_overloaded);
    }

    pub(crate) fn enqueue(&mut self, now: Time, applicant: Applicant) -> Result<(), ClientError> {
        self.queue.push(now, applicant).then_some(()).ok_or(ClientError::QueueFull)
    }

    pub(crate) fn is_queued(&self, connection: ConnectionId) -> bool {
        self.queue.contains(connection)
    }

    /// Takes a message from a client in the queue.
    pub(crate) fn receive(
        &mut self,
        connection: ConnectionId,
        message: FromClient,
    ) -> Result<(), ClientError> {
        let (FromClient::Locale(tag), Some(Applicant { hello, .. })) =
            (message, self.queue.get_mut(connection))
        else {
            return Err(ClientError::NotYetIn);
        };
        hello.locale = locale::normalise(&tag).or(hello.locale.take());
        Ok(())
    }

    /// The next client to put to the rules, if there is room for one. A resuming session's avatar is in the world
    /// already, so strain does not keep it out.
    pub(crate) fn next(&mut self, clients: &Clients) -> Option<Applicant> {
        if self.queue.len() == 0 || self.joining.len() >= MAX_JOINING {
            return None;
        }
        let is_barred = self.strain.is_strained() && !self.queue.has_resuming();
        if clients.len() >= MIN_CAPACITY && (is_barred || !self.gauge.try_admit(self.ceiling())) {
            return None;
        }
        self.queue.pop().inspect(|applicant| _ = self.joining.insert(applicant.connection))
    }

    /// A client is in, or has gone.
    pub(crate) fn forget(&mut self, connection: ConnectionId) {
        self.joining.remove(&connection);
        self.queue.remove(connection);
    }

    pub(crate) fn run_round(&mut self, now: Time, clients: &Clients, outputs: &mut Outputs) {
        self.strain.judge(now, clients);
        self.queue.announce_places(now, outputs);
    }
}
