//! The verbs that have keys, and the bar that shows them with their cooldowns.

use std::time::Duration;

use dee_client_protocol::message::MenuEntry;
use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::time::Time;
use dee_replica::Replica;

use super::role::Role;
use super::screen::Screen;
use super::style::{AlignItems, Length};
use super::theme::{self, ACCENT, DIM, INK, SMALL};
use super::ui_action::UiAction;
use super::verb_call::VerbCall;
use super::view::{View, column, row, text};
use super::widgets::{answer, note, scrolling, window};
use super::{labels, panels};

/// The least time between asking which of the avatar's own verbs are on offer.
const ASK_EVERY: Duration = Duration::from_secs(1);
pub(super) const HEADING: &str = "Actions";
/// A verb with this key is used by whichever control is bound to chat.
pub(super) const CHAT_KEY: &str = "Enter";
/// With the gap after it.
const TOUCH_SLOT_WIDTH: f32 = 80.0;
const TOUCH_ROWS: usize = 2;
const MAX_SLOTS: usize = 24;
const MAX_SLOT_CHARS: usize = 18;

/// One verb for each key: the avatar's own, else that of something held, else that of what is pointed at.
pub(super) fn all(replica: &Replica, pointed: Option<EntityId>) -> Vec<VerbCall> {
    let own = replica.avatar().map(|id| (id, Some(Range::Own)));
    let held = replica.personal().held.keys().map(|&id| (id, Some(Range::Holder)));
    let mut calls = Vec::<VerbCall>::new();
    for (id, range) in own.into_iter().chain(held).chain(pointed.map(|id| (id, None))) {
        for verb in
            replica.type_of(id).iter().flat_map(|it| it.verbs.iter()).filter(|verb| verb.key.is_some())
        {
            let reaches = match verb.range {
                Range::Any => true,
                Range::Within(_) => range.is_none(),
                only => range == Some(only),
            };
            if reaches && calls.iter().all(|call| call.verb.key != verb.key) {
                calls.push(VerbCall::new(id, verb));
            }
        }
    }
    calls
}

/// Which of the avatar's own verbs are not on offer. It is asked again only after something has happened.
#[derive(Default)]
pub(super) struct Offers {
    refused: Vec<String>,
    asked: Option<Duration>,
    /// Of the avatar, and of what its player alone is told, when it was asked.
    revisions: Option<(u64, u64)>,
}

impl Offers {
    pub(super) fn invalidate(&mut self) {
        self.revisions = None;
    }

    pub(super) fn handle_event(&mut self, entries: &[MenuEntry]) {
        self.refused = entries.iter().filter(|it| it.refusal.is_some()).map(|it| it.verb.clone()).collect();
    }

    pub(super) fn refresh(&mut self, replica: &mut Replica, now: Time, clock: Duration) {
        let Some((id, avatar)) = replica.avatar().and_then(|id| Some((id, replica.entity(id)?))) else {
            return;
        };
        let time = replica.cluster_time(now);
        if replica.personal().cooldowns.iter().any(|((of, _), (_, ends))| *of == id && *ends > time) {
            // Nothing else would tell that it is on offer again.
            self.invalidate();
        }
        let revisions = Some((avatar.revision, replica.personal().revision));
        let has_keys = replica.type_of(id).is_some_and(|it| it.verbs.iter().any(|verb| verb.key.is_some()));
        if has_keys
            && revisions != self.revisions
            && self.asked.is_none_or(|asked| clock >= asked + ASK_EVERY)
        {
            (self.revisions, self.asked) = (revisions, Some(clock));
            replica.ask_menu(id);
        }
    }

    pub(super) fn slots(&self, replica: &Replica, pointed: Option<EntityId>, now: Time) -> Vec<Slot> {
        let time = replica.cluster_time(now);
        let slots = all(replica, pointed).into_iter().take(MAX_SLOTS).map(|call| {
            let cooldown = replica.personal().cooldowns.get(&(call.target, call.verb.name.clone()));
            let cooldown = cooldown.filter(|(_, ends)| *ends > time).map(|&(began, ends)| {
                let seconds = ends.seconds_after(time);
                (seconds, (seconds / ends.seconds_after(began)).clamp(0.0, 1.0) as f32)
            });
            let is_refused = Some(call.target) == replica.avatar() && self.refused.contains(&call.verb.name);
            Slot { is_available: !is_refused && cooldown.is_none(), call, cooldown }
        });
        slots.collect()
    }
}

pub(super) struct Slot {
    call: VerbCall,
    /// The seconds left, and their share of all of it.
    cooldown: Option<(f64, f32)>,
    is_available: bool,
}

impl Slot {
    pub(super) fn is_chat(&self) -> bool {
        self.call.verb.key.as_deref() == Some(CHAT_KEY)
    }

    fn countdown(&self) -> Option<String> {
        self.cooldown.map(|(seconds, _)| format!("{} s", seconds.ceil()))
    }

    fn view(self, touch: bool) -> View {
        let (key_color, ink) = if self.is_available { (ACCENT, INK) } else { (DIM, DIM) };
        let shade = self.cooldown.map(|(_, share)| {
            let shade = View::default().covering().filled(theme::CHOSEN.with_alpha(0.6), 6.0);
            shade.styled(|style| style.width = Length::Percent((share * 100.0).round()))
        });
        let key = labels::line(self.call.verb.key.as_deref().unwrap_or_default(), 10);
        let key = match self.countdown() {
            Some(countdown) => text(countdown, SMALL + 1.0, INK).unbroken(),
            None => text(key, SMALL + 1.0, key_color).unbroken().hidden(touch),
        };
        let label = text(labels::line(&self.call.verb.label, MAX_SLOT_CHARS), SMALL - 1.0, ink);
        let slot =
            column(0.0).centred().filled(theme::GLASS, 7.0).edged(theme::RIM, 1.5).maybe(shade).child(key);
        let slot = slot.on(UiAction::Use(self.call.into())).unavailable(!self.is_available);
        if touch {
            touch_slot(slot, label)
        } else {
            slot.padded(7.0, 4.0)
                .styled(|style| style.min_width = Length::Units(52.0))
                .child(label.unbroken())
        }
    }
}

fn touch_slot(slot: View, label: View) -> View {
    let label = label.centred().styled(|style| style.max_width = Length::Percent(100.0));
    slot.wide(TOUCH_SLOT_WIDTH - 4.0).rigid().padded(2.0, 2.0).child(label)
}

fn strip(slots: impl Iterator<Item = View>) -> View {
    let strip = row(4.0).flowing().centred().aligned(AlignItems::Stretch);
    strip.role(Role::Group { name: HEADING.to_owned() }).children(slots)
}

pub(super) fn bar(slots: Vec<Slot>) -> View {
    strip(slots.into_iter().map(|slot| slot.view(false)))
}

/// As many as fit in this width. Any more are in the [`list`], and chat has a button of its own.
pub(super) fn touch_bar(mut slots: Vec<Slot>, pointed: Option<EntityId>, width: f32) -> View {
    slots.retain(|slot| !slot.is_chat());
    let room = ((width / TOUCH_SLOT_WIDTH) as usize * TOUCH_ROWS).max(1);
    let more = (slots.len() > room).then(|| {
        // Those that are not on offer give way first, but one that has just been used keeps its place.
        slots.retain(|slot| slot.is_available || slot.cooldown.is_some());
        slots.truncate(room - 1);
        let slot = column(0.0).centred().filled(theme::GLASS, 7.0).edged(theme::RIM, 1.5).keyed("more");
        touch_slot(slot.on(UiAction::Hotkeys(pointed)), text("More…", SMALL - 1.0, INK))
    });
    strip(slots.into_iter().map(|slot| slot.view(true)).chain(more))
}

pub(super) fn list(slots: Vec<Slot>, screen: Screen) -> View {
    let rows = slots.into_iter().enumerate().map(|(index, slot)| {
        let countdown = slot.countdown().map(|countdown| note(countdown).unbroken());
        let label = labels::line(&slot.call.verb.label, labels::MAX_LABEL_CHARS);
        let row = answer(index, &label, UiAction::Use(slot.call.into())).unavailable(!slot.is_available);
        row.filled(if slot.is_available { theme::BUTTON } else { theme::STRIPE }, 7.0).maybe(countdown)
    });
    panels::beside(window(HEADING, 420.0).child(scrolling(rows)), screen)
}
