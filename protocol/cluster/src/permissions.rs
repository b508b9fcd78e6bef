//! Which messages each role may send. A node checks every message against its sender's credential before its core
//! sees it, so a core may rely on what the messages' comments say of their senders.

use dee_admin_protocol::AdminRequest;
use dee_model::node::Role;

use crate::message::{Message, ToConceptual, ToDynamic, ToGateway, ToManager};

/// Whether the holder of this role's credential may send a message.
pub fn may_send(role: Role, message: &Message) -> bool {
    match message {
        Message::Roster(..) | Message::Operator(..) => role == Role::Manager,
        Message::Manager(message) => may_tell_manager(role, message),
        Message::Conceptual(message) => may_tell_rules(role, message),
        Message::Dynamic(message) => may_tell_dynamic(role, message),
        Message::Gateway(message) => may_tell_gateway(role, message),
    }
}

fn may_command(role: Role, command: &AdminRequest) -> bool {
    match command {
        _ if role == Role::Operator => true,
        // A node checks that its name is free.
        AdminRequest::Status => true,
        // A dynamic node hands on its zones before it ends.
        AdminRequest::Drain(_) => role == Role::Dynamic,
        _ => false,
    }
}

fn may_tell_manager(role: Role, message: &ToManager) -> bool {
    use ToManager::*;
    match message {
        Command(_, command) => may_command(role, command),
        Census(..) => role == Role::Gateway,
        Need(..) | StatusReport(..) => role != Role::Operator,
        Roll(..) | Catalog(..) | ZoneContents(..) | Load(..) | Scenery(..) | BodyMessages(..)
        | Answer(..) | Stopped => role == Role::Conceptual,
        Holding(..) | Draining | Pinned(..) | Saves(..) | RollAnswered(..) | LinkLost | Quiet(..)
        | Workload(..) | Halted => role == Role::Dynamic,
    }
}

fn may_tell_rules(role: Role, message: &ToConceptual) -> bool {
    use ToConceptual::*;
    match message {
        Command(_, command) if role == Role::Gateway => command.request.is_for_players(),
        CallRoll | RollDone(..) | Opened(..) | Closed(..) | Saves(..) | Command(..) | StatusRequest(..)
        | Stop => role == Role::Manager,
        Connect(..) | Locale(..) => role == Role::Gateway,
        BrainLog(..) | ScriptDone(..) => role == Role::Brain,
        Disconnect { .. }
        | Act(..)
        | ReachUpdated(..)
        | Menu(..)
        | AckNotices(..)
        | Subscribe(..)
        | Unsubscribe(..)
        | WatchAreas(..)
        | UnwatchAreas(..)
        | Asset(..)
        | OutOfRange(..)
        | Locate(..)
        | Violation(..) => role.has_clients(),
    }
}

fn may_tell_dynamic(role: Role, message: &ToDynamic) -> bool {
    use ToDynamic::*;
    match message {
        Roll(..) | Catalog(..) | Zones(..) | ZoneContents(..) | Load(..) | Scenery(..) | BodyMessages(..)
        | StatusRequest(..) | Halt | Drained(..) | Pins(..) => role == Role::Manager,
        Watch(..) | WatchChanges { .. } | Unfollow(..) | Inputs(..) | ListGhosts | Fire(..) | Emote(..) => {
            role.has_clients()
        }
        Border(..) => role == Role::Dynamic,
    }
}

fn may_tell_gateway(role: Role, message: &ToGateway) -> bool {
    use ToGateway::*;
    match message {
        Zones(..) | StatusRequest(..) | BrainStatusRequest(..) | Regions(..) => role == Role::Manager,
        State(..) | Ghosts(..) | Overloaded(..) => role == Role::Dynamic,
        Catalog(..) | Admit(..) | AvatarLocation(..) | Evict(..) | Supersede(..) | NotResuming(..)
        | Reply(..) | Menu(..) | Notice(..) | Fields(..) | VisualState(..) | Client(..) | Asset(..)
        | WatchRange(..) | Areas(..) | Land(..) | WorldLook(..) | Brains(..) | Creatures(..)
        | Retired(..) | Team(..) | RunScript(..) => role == Role::Conceptual,
    }
}
