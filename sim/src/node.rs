//! One simulated process.

use dee_brain::Brain;
use dee_conceptual::{Commit, Conceptual};
use dee_dynamic::Dynamic;
use dee_protocol::role::{Core, Peer};
use dee_protocol::time::Time;
use dee_world_manager::{Gateway, Manager};

use crate::network::Packet;

pub(crate) enum Program {
    Manager(Box<Manager>),
    Conceptual(Box<Conceptual>),
    Dynamic(Box<Dynamic>),
    Gateway(Box<Gateway>),
    Brain(Box<Brain>),
}

pub(crate) struct Node {
    pub(crate) peer: Peer,
    pub(crate) program: Program,
    /// Whether something has happened to it since it last woke.
    pub(crate) stirred: bool,
    /// While it is frozen: when it thaws, and what has arrived for it meanwhile.
    pub(crate) frozen: Option<(Time, Vec<Packet>)>,
    /// The nodes that the manager last told it of.
    pub(crate) roster: Vec<Peer>,
    /// The commit that the rules are writing, and when it will be synced.
    pub(crate) writing: Option<(Time, Commit)>,
}

impl Node {
    pub(crate) fn new(peer: Peer, program: Program) -> Self {
        Self { peer, program, stirred: true, frozen: None, roster: Vec::new(), writing: None }
    }

    /// The core, for a call that it will want to wake after.
    pub(crate) fn stir(&mut self) -> &mut dyn Core {
        self.stirred = true;
        match &mut self.program {
            Program::Manager(core) => &mut **core,
            Program::Conceptual(core) => &mut **core,
            Program::Dynamic(core) => &mut **core,
            Program::Gateway(core) => &mut **core,
            Program::Brain(core) => &mut **core,
        }
    }

    pub(crate) fn next_wake(&self, now: Time) -> Option<Time> {
        match (&self.frozen, &self.program) {
            (Some((thaws, _)), _) => Some(*thaws),
            _ if self.stirred => Some(now),
            (_, Program::Manager(core)) => core.next_wake(),
            (_, Program::Conceptual(core)) => {
                core.next_wake().into_iter().chain(self.writing.as_ref().map(|(synced, _)| *synced)).min()
            }
            (_, Program::Dynamic(core)) => core.next_wake(),
            (_, Program::Gateway(core)) => core.next_wake(),
            (_, Program::Brain(core)) => core.next_wake(),
        }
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
