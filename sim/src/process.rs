//! One simulated process.

use std::collections::BTreeMap;
use std::time::Duration;

use dee_brain::Brain;
use dee_cluster_protocol::role::Core;
use dee_conceptual::Conceptual;
use dee_dynamic::Dynamic;
use dee_gateway::Gateway;
use dee_manager::Manager;
use dee_model::ids::NodeId;
use dee_model::node::Peer;
use dee_model::time::Time;
use dee_store::Commit;

use crate::network::Packet;

/// The running processes.
pub(crate) type Processes = BTreeMap<NodeId, Process>;

pub(crate) enum Program {
    Manager(Box<Manager>),
    Conceptual(Box<Conceptual>),
    Dynamic(Box<Dynamic>),
    Gateway(Box<Gateway>),
    Brain(Box<Brain>),
}

pub(crate) struct Process {
    pub(crate) peer: Peer,
    pub(crate) program: Program,
    /// Whether something has happened to it since it last woke.
    pub(crate) needs_wake: bool,
    /// While it is frozen: when it thaws, and what has arrived for it meanwhile.
    pub(crate) frozen: Option<(Time, Vec<Packet>)>,
    /// The nodes that the manager last listed for it.
    pub(crate) roster: Vec<Peer>,
    /// The commit that the rules are writing, and when it will be synced.
    pub(crate) writing: Option<(Time, Commit)>,
    /// How far its clock is ahead of the simulation's. Links to the manager bring clocks together.
    pub(crate) clock_lead: Duration,
    /// Whether its clock is worth following: it has been set by a manager or the store or, for a manager, by a node
    /// that has no clients.
    pub(crate) clock_is_set: bool,
    /// When the handlers that it last ran will have taken their time.
    pub(crate) busy_until: Time,
}

impl Process {
    pub(crate) fn new(peer: Peer, program: Program) -> Self {
        let (frozen, roster, writing, clock_lead, clock_is_set, busy_until) = Default::default();
        Self {
            peer,
            program,
            needs_wake: true,
            frozen,
            roster,
            writing,
            clock_lead,
            clock_is_set,
            busy_until,
        }
    }

    /// The core, which will be woken after whatever call the caller makes.
    pub(crate) fn core_mut(&mut self) -> &mut dyn Core {
        self.needs_wake = true;
        match &mut self.program {
            Program::Manager(core) => &mut **core,
            Program::Conceptual(core) => &mut **core,
            Program::Dynamic(core) => &mut **core,
            Program::Gateway(core) => &mut **core,
            Program::Brain(core) => &mut **core,
        }
    }

    pub(crate) fn next_wake(&self, now: Time) -> Option<Time> {
        if let Some((thaws, _)) = &self.frozen {
            return Some(*thaws);
        }
        let wanted = match &self.program {
            _ if self.needs_wake => Some(now + self.clock_lead),
            Program::Manager(core) => core.next_wake(),
            Program::Conceptual(core) => core.next_wake(),
            Program::Dynamic(core) => core.next_wake(),
            Program::Gateway(core) => core.next_wake(),
            Program::Brain(core) => core.next_wake(),
        };
        let synced = self.writing.as_ref().map(|(synced, _)| *synced);
        let next = wanted.map(|time| time - self.clock_lead).into_iter().chain(synced).min();
        next.map(|time| time.max(self.busy_until))
    }

    pub(crate) fn ready(&self) -> bool {
        match &self.program {
            Program::Manager(core) => core.ready(),
            Program::Conceptual(core) => core.ready(),
            Program::Dynamic(core) => core.ready(),
            Program::Gateway(core) => core.ready(),
            Program::Brain(core) => core.report().ready,
        }
    }
}
