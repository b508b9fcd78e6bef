//! The game's keys: which verb or mode each stands for just now, and which button of a gamepad.

use dee_model::body::Mode;
use dee_model::ids::EntityId;
use dee_model::interface::{Range, Verb};
use dee_replica::Replica;

use super::offers::Offers;
use super::verb_call::VerbCall;
use crate::avatar::Situation;
use crate::input::{Control, KeyPress, PadButton};
use crate::sort;

/// A verb with this key is used by whichever control is bound to chat.
pub(super) const CHAT_KEY: &str = "Enter";
pub(super) const PRIMARY_KEY: &str = "MouseLeft";
/// It does what Ctrl does, since a browser closes its tab at Ctrl and W.
pub(super) const CTRL_STAND_IN: &str = "C";
/// For the keys that have no button of their own. If there are too many, the last button lists them.
const SPARE_BUTTONS: [PadButton; 4] =
    [PadButton::DPadUp, PadButton::DPadLeft, PadButton::DPadRight, LIST_BUTTON];
pub(super) const LIST_BUTTON: PadButton = PadButton::DPadDown;

#[derive(Clone)]
pub(super) enum Effect {
    Mode(Mode),
    Verb(VerbCall),
}

#[derive(Clone)]
pub(super) struct Hotkey {
    pub(super) key: String,
    pub(super) effect: Effect,
    pub(super) button: Option<PadButton>,
    /// False if the rules are known to refuse it.
    pub(super) is_offered: bool,
    owner: Owner,
}

/// Whose key it is. Where two have one key, the earlier wins, unless it is not on offer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// The avatar or its mount, whose mode it is.
    Mover,
    Carrier,
    Avatar,
    Held,
    Pointed,
}

impl Owner {
    fn reaches(self, verb: &Verb) -> bool {
        match verb.range {
            Range::Any => true,
            Range::Within(_) => matches!(self, Self::Carrier | Self::Pointed),
            Range::Own => self == Self::Avatar,
            Range::Holder => self == Self::Held,
        }
    }
}

impl Hotkey {
    pub(super) fn verb(&self) -> Option<&Verb> {
        if let Effect::Verb(call) = &self.effect { Some(&call.verb) } else { None }
    }

    /// Whether it is used in the midst of things, so that it should be at hand and not in a list.
    pub(super) fn is_urgent(&self) -> bool {
        self.owner == Owner::Carrier || self.verb().is_none_or(|verb| verb.aim || verb.hold)
    }
}

/// One for each key.
#[derive(Default)]
pub(super) struct Hotkeys {
    all: Vec<Hotkey>,
    has_ctrl_stand_in: bool,
    overflows_pad: bool,
}

/// Every verb with a key that the avatar can reach, in order of precedence.
fn keyed_verbs<'a>(
    replica: &'a Replica,
    situation: &Situation,
    pointed: Option<EntityId>,
) -> impl Iterator<Item = (Owner, EntityId, &'a Verb)> + use<'a> {
    let near = [(Owner::Carrier, situation.carrier), (Owner::Avatar, replica.avatar())];
    let held = replica.personal().held.keys().map(|&id| (Owner::Held, Some(id)));
    let owners = near.into_iter().chain(held).chain([(Owner::Pointed, pointed)]);
    owners.filter_map(|(owner, id)| Some((owner, id?, replica.type_of(id?)?))).flat_map(|(owner, id, of)| {
        let verbs = of.verbs.iter().filter(move |verb| verb.key.is_some() && owner.reaches(verb));
        verbs.map(move |verb| (owner, id, verb))
    })
}

/// The entities whose menus say which hotkeys are on offer: the avatar, what it rides, and those that share a key.
pub(super) fn entities_to_ask(replica: &Replica, situation: &Situation) -> Vec<EntityId> {
    let verbs = Vec::from_iter(keyed_verbs(replica, situation, None));
    let is_shared = |id, verb: &Verb| verbs.iter().any(|(_, other, it)| it.key == verb.key && *other != id);
    let asked = verbs
        .iter()
        .filter(|(owner, id, verb)| matches!(owner, Owner::Avatar | Owner::Carrier) || is_shared(*id, verb));
    let mut entities = Vec::from_iter(asked.map(|&(_, id, _)| id));
    entities.dedup();
    entities
}

impl Hotkeys {
    pub(super) fn find(
        replica: &Replica,
        situation: &Situation,
        offers: &Offers,
        pointed: Option<EntityId>,
    ) -> Self {
        let mut hotkeys = Self::default();
        for mode in situation.modes.iter() {
            hotkeys.add(&mode.key, Owner::Mover, mode.allowed, || Effect::Mode(mode.clone()));
        }
        for (owner, id, verb) in keyed_verbs(replica, situation, pointed) {
            hotkeys.add(&verb.key, owner, offers.has(id, verb), || Effect::Verb(VerbCall::new(id, verb)));
        }
        // Where there is a down, that key and its button on a gamepad are needed to go there.
        hotkeys.has_ctrl_stand_in = !situation.has_lift() && !hotkeys.has(CTRL_STAND_IN);
        hotkeys.assign_buttons(situation);
        hotkeys
    }

    fn add(&mut self, key: &Option<String>, owner: Owner, is_offered: bool, effect: impl FnOnce() -> Effect) {
        let Some(key) = key else { return };
        let hotkey = || Hotkey { key: key.clone(), effect: effect(), button: None, is_offered, owner };
        match self.all.iter_mut().find(|other| other.key == *key) {
            None => self.all.push(hotkey()),
            Some(other) if is_offered && !other.is_offered => *other = hotkey(),
            Some(_) => {}
        }
    }

    fn assign_buttons(&mut self, situation: &Situation) {
        for hotkey in &mut self.all {
            hotkey.button = match hotkey.key.as_str() {
                PRIMARY_KEY => Some(PadButton::RightTrigger2),
                "MouseRight" => Some(PadButton::LeftTrigger2),
                "Shift" => Some(PadButton::LeftThumb),
                "Space" => Some(PadButton::South),
                "Ctrl" if !situation.has_lift() => Some(PadButton::East),
                _ => None,
            };
        }
        let rest = self.all.iter_mut().filter(|it| it.button.is_none() && it.key != CHAT_KEY);
        // Ctrl comes here only while its button dives, and must not move the others as it comes and goes.
        let (urgent, mut others): (Vec<_>, Vec<_>) = rest.partition(|it| it.is_urgent() && it.key != "Ctrl");
        sort::by_rank(&mut others, |it| (it.key == "Ctrl").into());
        self.overflows_pad = urgent.len() + others.len() > SPARE_BUTTONS.len();
        let spare = &SPARE_BUTTONS[..SPARE_BUTTONS.len() - usize::from(self.overflows_pad)];
        for (hotkey, &button) in urgent.into_iter().chain(others).zip(spare) {
            hotkey.button = Some(button);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Hotkey> {
        self.all.iter()
    }

    pub(super) fn named(&self, key: &str) -> Option<&Hotkey> {
        let key = if key == CTRL_STAND_IN && self.has_ctrl_stand_in { "Ctrl" } else { key };
        self.all.iter().find(|hotkey| hotkey.key == key)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.named(key).is_some()
    }

    pub(super) fn pressed(&self, key_press: &KeyPress) -> Option<&Hotkey> {
        match key_press.control {
            Control::Pad(button) => self.all.iter().find(|hotkey| hotkey.button == Some(button)),
            _ => self.named(&key_press.name()?),
        }
    }

    /// Whether one of them has taken over a control, as far as can be told before it is pressed.
    pub(super) fn takes(&self, control: Control) -> bool {
        match control {
            Control::Pad(button) => self.all.iter().any(|hotkey| hotkey.button == Some(button)),
            _ => self.has(&control.game_key()),
        }
    }

    pub(super) fn has_ctrl_stand_in(&self) -> bool {
        self.has_ctrl_stand_in
    }

    /// Whether some have no button on a gamepad, so that [`LIST_BUTTON`] lists them all.
    pub(super) fn overflows_pad(&self) -> bool {
        self.overflows_pad
    }

    /// Whether the player needs a crosshair. What is pointed at does not count, since the crosshair chooses that.
    pub(super) fn aims(&self) -> bool {
        let mut usable = self.all.iter().filter(|it| it.is_offered && it.owner != Owner::Pointed);
        usable.any(|hotkey| hotkey.verb().is_some_and(|verb| verb.aim))
    }
}
