//! Small changes to a body's record.

use dee_cluster_protocol::record::{BodyRecord, Event, KindState, QueryHit};

/// Events that one body may have waiting to be stored. Past it, entries, contacts and modes are reported late or,
/// if they have ended by then, not at all.
pub(crate) const MAX_UNACKNOWLEDGED_EVENTS: usize = 1024;

/// Adds an event to a record, from which the rules will hear of it.
pub(crate) fn push_event(record: &mut BodyRecord, event: Event) {
    record.last_event += 1;
    record.events.push(event);
}

/// Answers the request that a record has just applied.
pub(crate) fn push_answer(record: &mut BodyRecord, refusal: Option<String>, found: Vec<QueryHit>) {
    let BodyRecord { applied: request, pose, velocity, .. } = *record;
    let (position, rotation) = (pose.position, pose.rotation);
    push_event(record, Event::Answered { request, refusal, position, velocity, found, rotation });
}

/// Counts a move that a character's client could not have predicted, and should not take for a correction.
pub(crate) fn count_relocation(record: &mut BodyRecord) {
    if let KindState::Character { relocations, .. } = &mut record.state {
        *relocations = relocations.wrapping_add(1);
    }
}
