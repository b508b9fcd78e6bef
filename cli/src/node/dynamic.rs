//! A dynamic node's shell, which needs only to know when its world has stopped.

use dee_dynamic::Dynamic;
use dee_protocol::ids::NodeId;
use dee_protocol::message::{Message, ToDynamic};
use dee_protocol::role::Core;

use super::drive::Shell;
use crate::link::LinkEvent;

pub(super) struct DynamicShell {
    core: Dynamic,
    /// The manager that has halted this node, which never steps again.
    halted_by: Option<NodeId>,
    spent: bool,
}

impl DynamicShell {
    pub(super) fn new(core: Dynamic) -> Self {
        Self { core, halted_by: None, spent: false }
    }
}

impl Shell for DynamicShell {
    fn core(&mut self) -> &mut dyn Core {
        &mut self.core
    }

    fn observe(&mut self, event: &LinkEvent) {
        match event {
            LinkEvent::Message(from, Message::Dynamic(ToDynamic::Halt)) => self.halted_by = Some(*from),
            LinkEvent::Down(peer) => self.spent |= self.halted_by == Some(*peer),
            _ => {}
        }
    }

    fn is_spent(&self) -> bool {
        self.spent
    }
}
