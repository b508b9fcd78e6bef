//! The verbs that have keys, and the bar that shows them with their cooldowns.

use std::time::Duration;

use bevy::prelude::*;
use dee_client_protocol::message::MenuEntry;
use dee_model::ids::EntityId;
use dee_model::interface::Range;
use dee_model::time::Time;
use dee_replica::Replica;

use super::labels;
use super::ui_action::UiAction;
use super::verb_call::VerbCall;
use super::view::{View, column, row, text};
use crate::theme::{self, ACCENT, DIM, INK, SMALL};

/// The least time between asking which of the avatar's own verbs are on offer.
const ASK_EVERY: Duration = Duration::from_secs(1);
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

    pub(super) fn refresh(&mut self, replica: &mut Replica, clock: Duration) {
        let Some((id, avatar)) = replica.avatar().and_then(|id| Some((id, replica.entity(id)?))) else {
            return;
        };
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

    pub(super) fn bar(&mut self, replica: &Replica, pointed: Option<EntityId>, time: Time) -> View {
        let mut calls = all(replica, pointed);
        calls.truncate(MAX_SLOTS);
        let slots = Vec::from_iter(calls.into_iter().map(|call| {
            let cooldown = replica.personal().cooldowns.get(&(call.target, call.verb.name.clone()));
            let left = cooldown.filter(|(_, ends)| *ends > time).map(|&(began, ends)| {
                let seconds = ends.seconds_after(time);
                (seconds, (seconds / ends.seconds_after(began)).clamp(0.0, 1.0) as f32)
            });
            let is_own = Some(call.target) == replica.avatar();
            if is_own && left.is_some() {
                // Nothing else would tell that it is on offer again.
                self.invalidate();
            }
            let is_refused = is_own && self.refused.contains(&call.verb.name);
            slot(call, left, is_refused)
        }));
        row(4.0)
            .flowing()
            .centred()
            .with_layout(|node| node.align_items = AlignItems::Stretch)
            .children(slots)
    }
}

/// `left` is the cooldown's seconds, and their share of all of it.
fn slot(call: VerbCall, left: Option<(f64, f32)>, is_refused: bool) -> View {
    let (key_color, ink) = if is_refused || left.is_some() { (DIM, DIM) } else { (ACCENT, INK) };
    let shade = View::default().covering().filled(theme::CHOSEN.with_alpha(0.6), 6.0).hidden(left.is_none());
    let shade = shade
        .with_layout(|node| node.width = percent(left.map_or(0.0, |(_, share)| (share * 100.0).round())));
    let key = match left {
        Some((seconds, _)) => text(format!("{} s", seconds.ceil()), SMALL + 1.0, INK),
        None => text(labels::line(call.verb.key.as_deref().unwrap_or_default(), 10), SMALL + 1.0, key_color),
    };
    let label = text(labels::line(&call.verb.label, MAX_SLOT_CHARS), SMALL - 1.0, ink);
    let slot = column(0.0).centred().padded(7.0, 4.0).filled(theme::GLASS, 7.0).edged(theme::RIM, 1.5);
    let slot = slot.with_layout(|node| node.min_width = px(52)).on(UiAction::Use(call.into()));
    slot.children([shade, key.unbroken(), label.unbroken()])
}
