//! Which messages each role may send. A node checks every message against its sender's credential before its core
//! sees it, so a core may rely on what the messages' comments say of their senders.

use crate::console::Ask;
use crate::idempotency::KeyedStep;
use crate::message::{Message, ToConceptual, ToDynamic, ToGateway, ToManager};
use crate::operator::{Command, RulesCommand};
use crate::role::Role;

impl Role {
    /// Whether the holder of this role's credential may send a message.
    pub fn may_send(self, message: &Message) -> bool {
        match message {
            Message::Roster(..) | Message::Operator(..) => self == Self::Manager,
            Message::Manager(message) => self.may_tell_manager(message),
            Message::Conceptual(message) => self.may_tell_rules(message),
            Message::Dynamic(message) => self.may_tell_dynamic(message),
            Message::Gateway(message) => self.may_tell_gateway(message),
        }
    }

    fn may_command(self, command: &Command) -> bool {
        match command {
            _ if self == Self::Operator => true,
            // A node checks that its name is free.
            Command::Status => true,
            // A dynamic node hands on its zones before it ends.
            Command::Drain(_) => self == Self::Dynamic,
            _ => false,
        }
    }

    fn may_tell_manager(self, message: &ToManager) -> bool {
        use ToManager::*;
        match message {
            Command(_, command) => self.may_command(command),
            Need(..) | Surveyed(..) => self != Self::Operator,
            Roll(..) | Catalog(..) | Fill(..) | Load(..) | Scenery(..) | Mail(..) | Answer(..) | Stopped => {
                self == Self::Conceptual
            }
            Holding(..) | Draining | Pinned(..) | Saves(..) | RollAnswered(..) | LinkLost | Quiet(..)
            | Workload(..) | Halted => self == Self::Dynamic,
        }
    }

    fn may_tell_rules(self, message: &ToConceptual) -> bool {
        use ToConceptual::*;
        match message {
            Command(_, command) if self == Self::Gateway => command.is_for_players(),
            CallRoll | RollDone(..) | Opened(..) | Closed(..) | Saves(..) | Command(..) | Survey(..)
            | Stop => self == Self::Manager,
            Connect(..) => self == Self::Gateway,
            BrainLog(..) => self == Self::Brain,
            Disconnect { .. }
            | Act(..)
            | Remeasured(..)
            | Menu(..)
            | Heard(..)
            | Subscribe(..)
            | Unsubscribe(..)
            | Asset(..)
            | Strayed(..)
            | Locate(..)
            | Violation(..) => self.has_clients(),
        }
    }

    fn may_tell_dynamic(self, message: &ToDynamic) -> bool {
        use ToDynamic::*;
        match message {
            Roll(..) | Catalog(..) | Zones(..) | Fill(..) | Load(..) | Scenery(..) | Mail(..)
            | Survey(..) | Halt | Drained(..) | Pins(..) => self == Self::Manager,
            Watch(..) | Inputs(..) | ListGhosts | Fire(..) | Emote(..) => self.has_clients(),
            Border(..) => self == Self::Dynamic,
        }
    }

    fn may_tell_gateway(self, message: &ToGateway) -> bool {
        use ToGateway::*;
        match message {
            Zones(..) | Survey(..) | SurveyMind(..) => self == Self::Manager,
            State(..) | Ghosts(..) => self == Self::Dynamic,
            Catalog(..) | Admit(..) | Whereabouts(..) | Evict(..) | Supersede(..) | Reply(..) | Menu(..)
            | Notice(..) | Fields(..) | Outward(..) | Client(..) | Asset(..) | Tether(..) | Brains(..)
            | Creatures(..) | Retired(..) => self == Self::Conceptual,
        }
    }
}

impl RulesCommand {
    /// Whether a gateway may ask this for a player. Each is public, or carries the player's own password or token,
    /// which the rules check, so none rests on the gateway's word.
    pub fn is_for_players(&self) -> bool {
        match self {
            Self::Console(_, ask) => {
                matches!(
                    ask,
                    Ask::Game | Ask::SignUp(..) | Ask::SignIn(..) | Ask::SignOut(..) | Ask::Whose(..)
                )
            }
            Self::Keyed(keyed) => match &keyed.step {
                KeyedStep::Run(_, command) => command.is_for_players(),
                KeyedStep::Recall | KeyedStep::Finish(..) => true,
            },
            _ => false,
        }
    }
}
