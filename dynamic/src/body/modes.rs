//! A character's modes in its record. They are stored as bits, which a reload can renumber, and as the names that
//! the rules have been told.

use dee_cluster_protocol::record::{BodyRecord, Event, KindState};
use dee_model::body::{Modes, Stance};
use dee_model::input::HeldKeys;

use super::def::BodyDef;
use super::record::{MAX_UNACKNOWLEDGED_EVENTS, push_event};

#[inline]
pub(crate) fn stance_of(record: &BodyRecord) -> Stance {
    if let KindState::Character { stance, .. } = record.state { stance } else { Stance::default() }
}

/// Gives a ghost's record the modes that decide its shape.
pub(crate) fn set_ghost_modes(record: &mut BodyRecord, modes: Modes) {
    record.state = KindState::Character {
        input: Default::default(),
        momentum: record.velocity,
        grounded: false,
        stance: Stance { modes, medium: None },
        held: HeldKeys::default(),
        relocations: 0,
    };
}

/// Makes a record's bits stand for the modes that it names, as `def` numbers them. A rider is in none.
pub(crate) fn renumber(record: &mut BodyRecord, def: &BodyDef) {
    let KindState::Character { stance, held, .. } = &mut record.state else { return };
    if record.mount.is_some() {
        (*stance, *held) = Default::default();
    } else if !record.modes.is_empty() {
        let indexes = record.modes.iter().filter_map(|name| def.dynamic.mode_index(name));
        let named = indexes.fold(Modes::default(), |modes, index| modes.with(index, true));
        if named != stance.modes {
            (stance.modes, held.modes) = (named, named);
        }
    }
}

/// Reports the modes that have ended, and then those that have begun. True if that added an event.
pub(crate) fn report(record: &mut BodyRecord, def: &BodyDef) -> bool {
    let stance = if def.is_character() { stance_of(record) } else { Stance::default() };
    let names = || stance.names(&def.dynamic.modes);
    let unchanged = names().eq(record.modes.iter().map(String::as_str));
    if unchanged || record.events.len() >= MAX_UNACKNOWLEDGED_EVENTS {
        return false;
    }
    replace_names(record, names().map(str::to_owned).collect(), def)
}

/// Ends every mode of a character that is leaving the world. It keeps its shape, since it may have no room to stand.
pub(crate) fn end_all(record: &mut BodyRecord, def: &BodyDef) {
    if let KindState::Character { stance, held, .. } = &mut record.state {
        let shaped = |index: &usize| stance.modes.has(*index) && def.dynamic.modes[*index].shape.is_some();
        let kept = (0..def.dynamic.modes.len()).filter(shaped);
        let modes = kept.fold(Modes::default(), |modes, index| modes.with(index, true));
        (*stance, *held) = (Stance { modes, medium: None }, HeldKeys::default());
    }
    replace_names(record, Vec::new(), def);
}

fn replace_names(record: &mut BodyRecord, names: Vec<String>, def: &BodyDef) -> bool {
    let (before, last_event) = (std::mem::take(&mut record.modes), record.last_event);
    if def.interest.mode {
        let ended = before.iter().filter(|name| !names.contains(name)).map(|name| (name, false));
        let begun = names.iter().filter(|name| !before.contains(name)).map(|name| (name, true));
        ended.chain(begun).for_each(|(name, on)| push_event(record, Event::Mode(name.clone(), on)));
    }
    record.modes = names;
    record.last_event != last_event
}
