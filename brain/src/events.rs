//! What a brain is told between thoughts.

use dee_model::ids::EntityId;
use dee_model::space::Vector;
use dee_replica::Event;

/// Something for one of a brain's handlers.
#[derive(Debug)]
pub(crate) enum BrainEvent {
    Noise { position: Vector, loudness: f64, tag: String, source: EntityId },
    Reply { entity: EntityId, verb: String, refusal: Option<String> },
    Message(String),
}

impl BrainEvent {
    /// A line that it is told, or that is said aloud or on a channel, as a player would read it.
    pub(crate) fn from_line(event: &Event) -> Option<Self> {
        match event {
            Event::Told(line) => Some(Self::Message(line.clone())),
            Event::Chat(chat) => Some(Self::Message(chat.to_string())),
            _ => None,
        }
    }
}
