//! The bar that shows the game's keys with their cooldowns, and the meter of one that is held.

use dee_model::ids::EntityId;
use dee_model::text::translatable;
use dee_model::theme::FramedPart;
use dee_model::time::Time;
use dee_model::tr;
use dee_replica::Replica;

use super::held_keys::HeldKeys;
use super::hotkeys::{CHAT_KEY, CTRL_STAND_IN, Effect, Hotkey, Hotkeys, LIST_BUTTON, PRIMARY_KEY};
use super::role::Role;
use super::screen::Screen;
use super::style::{AlignItems, Length};
use super::theme::{self, ACCENT, DIM, INK, SMALL};
use super::ui_action::UiAction;
use super::view::{View, column, row, text};
use super::widgets::{self, answer, glass, note, scrolling, window};
use super::{labels, panels};
use crate::input::{Device, PadButton};

pub(super) const HEADING: &str = tr!("Actions");
/// With the gap after it.
const TOUCH_SLOT_WIDTH: f32 = 80.0;
const TOUCH_ROWS: usize = 2;
const MAX_SLOTS: usize = 24;
const MAX_SLOT_CHARS: usize = 18;
/// Only the rules know when a charge is full, so its meter nears the end without reaching it. This is half way.
const HALF_CHARGE_S: f64 = 0.5;

pub(super) struct Slot<'a> {
    hotkey: &'a Hotkey,
    /// The seconds left, and their share of all of it.
    cooldown: Option<(f64, f32)>,
    /// Whether its mode is on, or its verb is held.
    is_on: bool,
}

pub(super) fn slots<'a>(
    hotkeys: &'a Hotkeys,
    held: &HeldKeys,
    replica: &Replica,
    now: Time,
) -> Vec<Slot<'a>> {
    let time = replica.cluster_time(now);
    let slots = hotkeys.iter().take(MAX_SLOTS).map(|hotkey| match &hotkey.effect {
        Effect::Mode(mode) => Slot { hotkey, cooldown: None, is_on: held.holds(mode) },
        Effect::Verb(call) => {
            let cooldown = replica.personal().cooldowns.get(&(call.target, call.verb.name.clone()));
            let cooldown = cooldown.filter(|(_, ends)| *ends > time).map(|&(began, ends)| {
                let seconds = ends.seconds_after(time);
                (seconds, (seconds / ends.seconds_after(began)).clamp(0.0, 1.0) as f32)
            });
            Slot { hotkey, cooldown, is_on: held.charges().any(|(charged, _)| charged == call) }
        }
    });
    slots.collect()
}

impl Slot<'_> {
    pub(super) fn is_chat(&self) -> bool {
        self.hotkey.key == CHAT_KEY
    }

    /// Whether it has the place of the fire button on a touch screen.
    pub(super) fn is_primary(&self) -> bool {
        self.hotkey.key == PRIMARY_KEY
    }

    fn is_available(&self) -> bool {
        self.hotkey.is_offered && self.cooldown.is_none()
    }

    fn label(&self) -> String {
        match &self.hotkey.effect {
            Effect::Mode(mode) => labels::title(&mode.name),
            Effect::Verb(call) => call.verb.label.clone(),
        }
    }

    fn countdown(&self) -> Option<String> {
        self.cooldown.map(|(seconds, _)| tr!("{n} s", n = seconds.ceil()))
    }

    /// What its button does. A thumb cannot hold a mode and look round too, so the button toggles it.
    fn press(&self, can_hold: bool) -> UiAction {
        match &self.hotkey.effect {
            Effect::Mode(mode) => UiAction::ToggleMode(mode.name.clone()),
            Effect::Verb(call) if call.verb.hold && can_hold => UiAction::Charge(call.clone().into()),
            Effect::Verb(call) => UiAction::Use(call.clone().into()),
        }
    }

    /// Its button, with a key that keeps a finger's hold on it while its neighbours come and go.
    fn button(&self, radius: f32) -> View {
        let (fill, edge) = if self.is_on { (theme::CHOSEN, ACCENT) } else { (theme::GLASS, theme::RIM) };
        let button = column(0.0).centred().filled(fill, radius).edged(edge, 1.5).keyed(&self.hotkey.key);
        let button =
            button.framed_as(FramedPart::Slot).on(self.press(true)).unavailable(!self.is_available());
        if self.hotkey.verb().is_none() { button.chosen(self.is_on) } else { button }
    }

    /// `control` is the name of what presses it, unless that is a finger.
    fn view(&self, control: Option<&str>) -> View {
        let (key_color, ink) = if self.is_available() { (ACCENT, INK) } else { (DIM, DIM) };
        let shade = self.cooldown.map(|(_, share)| {
            let shade = View::default().covering().filled(theme::CHOSEN.with_alpha(0.6), 6.0);
            shade.styled(|style| style.width = Length::Percent((share * 100.0).round()))
        });
        let key = match (self.countdown(), control) {
            (Some(countdown), _) => Some(text(countdown, SMALL + 1.0, INK).unbroken()),
            (None, control) => control.map(|name| text(name, SMALL + 1.0, key_color).unbroken()),
        };
        let slot = self.button(7.0).maybe(shade).maybe(key);
        let label = text(self.label(), SMALL - 1.0, ink).cut(MAX_SLOT_CHARS);
        if control.is_some() { keyed_slot(slot, label) } else { touch_slot(slot, label) }
    }

    pub(super) fn round_view(&self, side: f32) -> View {
        let label =
            text(self.label(), SMALL, if self.is_available() { INK } else { DIM }).cut(MAX_SLOT_CHARS);
        let label = label.centred().styled(|style| style.max_width = Length::Percent(100.0));
        let button =
            self.button(side / 2.0).round().sized(side, side).padded(3.0, 3.0).clipped().child(label);
        if self.is_on { button } else { button.filled(theme::ALERT.with_alpha(0.7), side / 2.0) }
    }
}

fn keyed_slot(slot: View, label: View) -> View {
    slot.padded(7.0, 4.0).styled(|style| style.min_width = Length::Units(52.0)).child(label.unbroken())
}

fn touch_slot(slot: View, label: View) -> View {
    let label = label.centred().styled(|style| style.max_width = Length::Percent(100.0));
    slot.wide(TOUCH_SLOT_WIDTH - 4.0).rigid().padded(2.0, 2.0).child(label)
}

/// The start of the button that lists them all.
fn more(pointed: Option<EntityId>) -> (View, View) {
    let slot = column(0.0).centred().filled(theme::GLASS, 7.0).edged(theme::RIM, 1.5).keyed("more");
    (slot.framed_as(FramedPart::Slot).on(UiAction::Hotkeys(pointed)), text(tr!("More…"), SMALL - 1.0, INK))
}

fn strip(slots: impl Iterator<Item = View>) -> View {
    let strip = row(4.0).flowing().centred().aligned(AlignItems::Stretch);
    strip.role(Role::Group { name: HEADING.to_owned() }).children(slots)
}

fn key_name(hotkeys: &Hotkeys, key: &str) -> String {
    match key {
        PRIMARY_KEY => tr!("Left click").to_owned(),
        "MouseRight" => tr!("Right click").to_owned(),
        "Ctrl" if hotkeys.has_ctrl_stand_in() => tr!("{key} or Ctrl", key = CTRL_STAND_IN),
        key if key.chars().count() == 1 => labels::verbatim(key),
        key => labels::line(key, 10),
    }
}

fn button_name(button: PadButton) -> &'static str {
    match button {
        PadButton::RightTrigger2 => tr!("Right trigger"),
        PadButton::LeftTrigger2 => tr!("Left trigger"),
        PadButton::LeftThumb => tr!("Press left stick"),
        PadButton::DPadUp => tr!("D-pad ↑"),
        PadButton::DPadLeft => tr!("D-pad ←"),
        PadButton::DPadRight => tr!("D-pad →"),
        PadButton::DPadDown => tr!("D-pad ↓"),
        button => button.name(),
    }
}

/// For a keyboard or a gamepad.
pub(super) fn bar(hotkeys: &Hotkeys, slots: &[Slot], pointed: Option<EntityId>, device: Device) -> View {
    if device != Device::Pad {
        return strip(slots.iter().map(|slot| slot.view(Some(&key_name(hotkeys, &slot.hotkey.key)))));
    }
    let more = hotkeys.overflows_pad().then(|| {
        let (slot, label) = more(pointed);
        keyed_slot(slot.child(text(button_name(LIST_BUTTON), SMALL + 1.0, ACCENT).unbroken()), label)
    });
    strip(slots.iter().filter_map(|slot| Some(slot.view(Some(button_name(slot.hotkey.button?))))).chain(more))
}

/// As many as fit in this width. Any more are in the [`list`]. Chat and the primary key have buttons of their own.
pub(super) fn touch_bar(mut slots: Vec<Slot>, pointed: Option<EntityId>, width: f32) -> View {
    slots.retain(|slot| !slot.is_chat() && !slot.is_primary());
    let room = ((width / TOUCH_SLOT_WIDTH) as usize * TOUCH_ROWS).max(1);
    let more = (slots.len() > room).then(|| {
        // Those that are not on offer give way first, but one that has just been used keeps its place.
        slots.retain(|slot| slot.is_available() || slot.cooldown.is_some());
        let (urgent, others): (Vec<_>, Vec<_>) = slots.drain(..).partition(|slot| slot.hotkey.is_urgent());
        slots.extend(urgent.into_iter().chain(others).take(room - 1));
        let (slot, label) = more(pointed);
        touch_slot(slot, label)
    });
    strip(slots.iter().map(|slot| slot.view(None)).chain(more))
}

pub(super) fn list(slots: &[Slot], screen: Screen) -> View {
    let rows = slots.iter().enumerate().map(|(index, slot)| {
        let state = slot.countdown().or(slot.is_on.then(|| tr!("on").to_owned()));
        let row = answer(index, &slot.label(), slot.press(false));
        let row = row.unavailable(!slot.is_available()).maybe(state.map(|state| note(state).unbroken()));
        row.filled(if slot.is_available() { theme::BUTTON } else { theme::STRIPE }, 7.0)
    });
    panels::beside(window(HEADING, 420.0).child(scrolling(rows)), screen)
}

/// How long the latest held verb has been held.
pub(super) fn charge(held: &HeldKeys, now: Time) -> Option<View> {
    let (call, began) = held.charges().last()?;
    let (label, seconds) = (translatable(&call.verb.label), now.seconds_after(began).max(0.0));
    let words = text(tr!("{verb}  {seconds} s", verb = label, seconds = format!("{seconds:.1}")), SMALL, INK)
        .cut(32)
        .unbroken();
    let meter = widgets::bar(&label, seconds / (seconds + HALF_CHARGE_S), ACCENT, 6.0);
    Some(glass(column(3.0)).styled(|style| style.min_width = Length::Units(110.0)).children([words, meter]))
}
