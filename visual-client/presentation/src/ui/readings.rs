//! The HUD's readings: meters, the connection, downloads, rounds, what is carried, and a timed verb.

use dee_model::look::Meter;
use dee_model::text::translatable;
use dee_model::theme::{BuiltInPart, FramedPart};
use dee_model::time::Time;
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::{ConnectionState, Entity, Replica};

use super::context::UiContext;
use super::style::{AlignItems, Rgba};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::ui_action::{Page, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{bar, button, dot, glass, labelled_value, note, pressable};
use super::{labels, panels};
use crate::frame::Frame;

/// Stands for the title of a game that has none, or has yet to be joined.
pub(super) const UNTITLED: &str = "DEE";
const MAX_METERS: usize = 12;
/// Past so many, what is carried is behind a button.
const CARRIED_SHOWN: usize = 4;

pub(super) struct Readings<'a> {
    pub(super) replica: &'a Replica,
    pub(super) context: &'a UiContext<'a>,
}

/// The game's title, and the world's name if there are several.
pub(super) fn place(frame: &Frame) -> String {
    let title = translatable(if frame.catalog.title.is_empty() { UNTITLED } else { &frame.catalog.title });
    match &frame.world {
        Some(world) if frame.catalog.worlds.len() > 1 && world.name != "main" => {
            format!(
                "{title} · {}",
                translatable(&labels::title(world.name.split('#').next().unwrap_or_default()))
            )
        }
        _ => title,
    }
}

/// A meter's value and its most, if it is a bar.
pub(super) fn level(meter: &Meter, entity: &Entity, time: Time) -> Option<(f64, f64)> {
    let most = match &meter.max {
        Value::Text(field) => entity.field(field, time).number(),
        most => most.number(),
    };
    entity.field(&meter.field, time).number().zip(most)
}

impl Readings<'_> {
    fn frame(&self) -> &Frame {
        self.context.picker.frame
    }

    fn time(&self) -> Time {
        self.replica.cluster_time(self.context.now)
    }

    pub(super) fn meters(&self, width: f32) -> Option<View> {
        let time = self.time();
        let id = self.replica.avatar()?;
        let name = text(labels::verbatim(&self.frame().name), BODY + 1.0, ACCENT).in_heading_font();
        // The name stays, since it opens the player's own verbs.
        if self.context.hides(BuiltInPart::Meters) {
            return Some(
                glass(pressable(UiAction::Open(id))).padded(10.0, 3.0).child(name.cut(20).unbroken()),
            );
        }
        let (avatar, visual) = (self.replica.entity(id)?, self.replica.type_of(id)?.visual.as_ref());
        let meters = visual.map(|visual| &visual.hud[..]).unwrap_or_default();
        let card =
            column(4.0).wide(width).padded(11.0, 8.0).filled(theme::GLASS, 10.0).edged(Rgba::NONE, 1.5);
        let is_compact = self.context.screen().touch;
        let card = if is_compact { card.padded(7.0, 5.0).styled(|style| style.gap = 2.0) } else { card };
        // In so narrow a card, a long value goes under its name.
        let labelled_value = |name: &str, value: &str, color| {
            let line = labelled_value(name, value, color);
            if is_compact { line.flowing().styled(|style| style.gap = 2.0) } else { line }
        };
        let card = card.rigid().framed_as(FramedPart::Panel).on(UiAction::Open(id));
        let card = card.child(name);
        if meters.is_empty() {
            let fields = labels::fields(&self.replica.fields(id, self.context.now)?);
            return Some(card.children(fields.iter().map(|(name, value)| labelled_value(name, value, INK))));
        }
        Some(card.children(meters.iter().take(MAX_METERS).map(|meter| {
            let (value, color) = (avatar.field(&meter.field, time), meter.color.map(theme::color));
            let label = &meter.label;
            let reading = match avatar.fields.get(&meter.field) {
                Some(Value::Drift(_)) => labels::reading(&value),
                _ => labels::verbatim(&labels::value(&value)),
            };
            let is_absent = *value == Value::Nil || reading.is_empty();
            column(2.0)
                .children(match level(meter, avatar, time) {
                    Some((amount, most)) => vec![
                        labelled_value(
                            label,
                            &format!("{reading} / {}", labels::value(&Value::Number(most))),
                            INK,
                        ),
                        bar(label, amount / most, color.unwrap_or(theme::GOOD), 8.0),
                    ],
                    None => vec![labelled_value(label, &reading, color.unwrap_or(INK))],
                })
                .hidden(is_absent)
        })))
    }

    /// The menu's button, which says where the player is if it `has_room`.
    pub(super) fn connection(&self, has_room: bool) -> View {
        let (color, line) = match self.frame().connection {
            ConnectionState::Connected if self.frame().avatar.is_some() => (theme::GOOD, place(self.frame())),
            ConnectionState::Connected | ConnectionState::Connecting => {
                (ACCENT, translatable(tr!("Entering the world…")))
            }
            ConnectionState::Reconnecting | ConnectionState::Ended(_) => {
                (theme::BAD, translatable(tr!("Offline")))
            }
        };
        let line = self.replica.queue_place().map_or(line, super::lobby::queued);
        let words = text(&line, SMALL + 1.0, INK).cut(64).unbroken().hidden(!has_room);
        let words = [dot(color, 9.0), words, text("≡", BODY + 1.0, theme::MUTED).unbroken()];
        glass(pressable(UiAction::Menu(Page::Main))).named(tr!("Menu, {place}", place = line)).children(words)
    }

    pub(super) fn download(&self) -> Option<View> {
        let progress = Some(self.replica.progress()).filter(|it| it.done_bytes < it.total_bytes)?;
        let (done, total) = (progress.done_bytes as f64 / 1e6, progress.total_bytes as f64 / 1e6);
        let (amounts, width) = if self.context.screen().touch {
            (note(tr!("Downloading")), 110.0)
        } else {
            (labelled_value(tr!("Downloading"), &format!("{done:.1} / {total:.1} MB"), INK), 230.0)
        };
        Some(
            glass(column(4.0))
                .wide(width)
                .children([amounts, bar(tr!("Downloading"), done / total, ACCENT, 6.0)]),
        )
    }

    pub(super) fn rounds(&self) -> Option<View> {
        let rounds = self
            .replica
            .personal()
            .weapon
            .as_ref()?
            .rounds
            .filter(|_| !self.context.hides(BuiltInPart::Meters))?;
        let count = text(rounds.to_string(), 24.0, if rounds == 0 { theme::BAD } else { INK }).unbroken();
        let unit = note(tr!("round", "rounds", n = rounds)).unbroken();
        let is_compact = self.context.screen().touch && !self.replica.personal().held.is_empty();
        Some(glass(row(8.0)).children([count, unit.hidden(is_compact)]))
    }

    pub(super) fn carried(&self) -> View {
        let things = panels::holdings(self.replica);
        let chip = |label: &str, press| {
            let label = text(label, SMALL, INK).cut(24).unbroken();
            glass(pressable(press)).padded(9.0, 3.0).child(label)
        };
        let more = things.len().checked_sub(CARRIED_SHOWN).filter(|&more| more > 0);
        let chips = things.iter().take(CARRIED_SHOWN).map(|(id, label)| chip(label, UiAction::Open(*id)));
        let chips = chips.chain(more.map(|more| chip(&tr!("{n} more…", n = more), UiAction::Holdings)));
        column(3.0)
            .aligned(AlignItems::FlexEnd)
            .children(chips)
            .hidden(self.context.hides(BuiltInPart::Inventory))
    }

    pub(super) fn progress(&self) -> Option<View> {
        let (busy, time) = (self.replica.busy()?, self.time());
        let label = translatable(&busy.label);
        let (label, share) = match busy.ends {
            Some(ends) => (label, time.seconds_after(busy.began) / ends.seconds_after(busy.began)),
            None => (tr!("{verb}: waiting for others", verb = label), 0.0),
        };
        let work = column(5.0)
            .growing()
            .children([text(&label, SMALL + 1.0, INK).cut(64), bar(&label, share, ACCENT, 8.0)]);
        Some(glass(row(12.0)).wide(280.0).children([work, button(tr!("Cancel"), UiAction::Cancel)]))
    }
}
