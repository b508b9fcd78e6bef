//! The game's keys that are down or toggled on, and what letting go of each will do.

use dee_model::body::{Mode, Modes};
use dee_model::ids::EntityId;
use dee_model::time::Time;

use super::verb_call::VerbCall;
use super::view::ViewId;
use crate::avatar::Situation;
use crate::input::Control;

/// What is holding a key down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Control(Control),
    /// A button on the screen.
    View(ViewId),
}

pub(super) enum Held {
    /// The mode of this name.
    Mode(String),
    /// A verb that runs when it is let go, and when it was pressed.
    Charge(VerbCall, Time),
    /// A verb that runs when the mouse's button is let go, unless that has been dragged to look round.
    Click(VerbCall),
}

#[derive(Default)]
pub(super) struct HeldKeys {
    down: Vec<(Source, Held)>,
    /// The names of the modes that stay on with no key down.
    toggled: Vec<String>,
    /// Whose modes those are.
    moved: Option<EntityId>,
}

impl HeldKeys {
    pub(super) fn hold(&mut self, source: Source, held: Held) {
        self.down.push((source, held));
    }

    /// Without a source that can be let go, any mode is toggled.
    pub(super) fn press_mode(&mut self, mode: &Mode, source: Option<Source>) {
        if !mode.allowed {
            return;
        }
        let was_toggled = self.toggled.extract_if(.., |name| *name == mode.name).count() > 0;
        match source.filter(|_| !mode.toggle) {
            Some(source) => self.hold(source, Held::Mode(mode.name.clone())),
            None if was_toggled => {}
            None => self.toggled.push(mode.name.clone()),
        }
    }

    pub(super) fn release(&mut self, is_released: impl Fn(Source) -> bool) -> Vec<Held> {
        self.down.extract_if(.., |(source, _)| is_released(*source)).map(|(_, held)| held).collect()
    }

    /// A toggled mode ends when it is forbidden, or when the controls pass to another body.
    pub(super) fn follow(&mut self, situation: &Situation) {
        // The avatar is out of view for a moment after a reconnection, and should not fall from the sky for that.
        if situation.moved.is_none() && situation.carrier.is_none() {
            return;
        }
        let is_same_body = std::mem::replace(&mut self.moved, situation.moved) == situation.moved;
        let is_allowed = |name: &String| situation.modes.iter().any(|it| it.name == *name && it.allowed);
        self.toggled.retain(|name| is_same_body && is_allowed(name));
    }

    pub(super) fn holds(&self, mode: &Mode) -> bool {
        let is_its_key = |(_, held): &(Source, Held)| matches!(held, Held::Mode(name) if *name == mode.name);
        mode.allowed && (self.toggled.contains(&mode.name) || self.down.iter().any(is_its_key))
    }

    pub(super) fn modes(&self, declared: &[Mode]) -> Modes {
        declared.iter().enumerate().fold(Modes::default(), |modes, (bit, it)| modes.with(bit, self.holds(it)))
    }

    /// The held verbs, each with when it was pressed.
    pub(super) fn charges(&self) -> impl Iterator<Item = (&VerbCall, Time)> {
        self.down.iter().filter_map(|(_, held)| match held {
            Held::Charge(call, began) => Some((call, *began)),
            Held::Mode(_) | Held::Click(_) => None,
        })
    }
}
