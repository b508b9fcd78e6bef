//! What is always on screen: meters, the connection, the log, hotkeys, what is carried, and a timed verb.

use std::time::Duration;

use bevy::prelude::*;
use dee_model::ids::EntityId;
use dee_model::look::Meter;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::{ConnectionState, Entity, Replica};

use super::game_ui::GameUi;
use super::prompt::Prompt;
use super::ui_action::{Page, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{bar, button, glass, key, labelled_value, note, pressable, screen};
use super::{labels, menu, panels};
use crate::bindings::{Action, Bindings};
use crate::frame::Frame;
use crate::theme::{self, ACCENT, BODY, INK, SMALL};

const HINTS_SHOWN: Duration = Duration::from_secs(25);
const MAX_METERS: usize = 12;
const MAX_READOUT_CHARS: usize = 120;
/// Past so many, what is carried is behind a button.
const CARRIED_SHOWN: usize = 4;

pub(super) struct Hud<'a> {
    pub(super) replica: &'a Replica,
    pub(super) now: Time,
    pub(super) frame: &'a Frame,
    pub(super) keys: &'a Bindings,
    pub(super) on_pad: bool,
    pub(super) screen: Vec2,
}

/// The game's title, and the world's name if there are several.
pub(super) fn place(frame: &Frame) -> String {
    let title = labels::line(if frame.catalog.title.is_empty() { "DEE" } else { &frame.catalog.title }, 40);
    match &frame.world {
        Some(world) if frame.catalog.worlds.len() > 1 && world.name != "main" => {
            format!(
                "{title} · {}",
                labels::line(&labels::title(world.name.split('#').next().unwrap_or_default()), 24)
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

impl Hud<'_> {
    pub(super) fn view(&self, game_ui: &mut GameUi, pointed: Option<EntityId>) -> View {
        let time = self.replica.cluster_time(self.now);
        let spread = |align| {
            row(8.0).with_layout(|node| {
                (node.justify_content, node.align_items) = (JustifyContent::SpaceBetween, align)
            })
        };
        let corner = || column(6.0).with_layout(|node| node.align_items = AlignItems::End);
        let top = spread(AlignItems::Start)
            .maybe(self.meters(time))
            .child(column(6.0).growing().centred().maybe(game_ui.network.view(self.replica, self.now)))
            .child(corner().child(self.connection()).maybe(self.download()));

        let is_open = game_ui.shows_history();
        let chat = column(4.0).wide((self.screen.x * 0.36).min(420.0));
        let chat = chat.child(game_ui.log.view(is_open, game_ui.clock, self.screen));
        let chat = chat.maybe(game_ui.prompt().and_then(Prompt::chat_line));
        let middle =
            spread(AlignItems::End).children([chat, corner().maybe(self.rounds()).child(self.carried())]);
        let hints =
            (game_ui.clock < HINTS_SHOWN && self.replica.personal().dialog.is_none()).then(|| self.hints());
        let foot =
            column(6.0).children([middle, game_ui.offers.bar(self.replica, pointed, time)]).maybe(hints);
        let foot = foot.with_layout(|node| node.margin.top = Val::Auto);
        screen().children([top, foot]).maybe(self.progress(time))
    }

    fn meters(&self, time: Time) -> Option<View> {
        let id = self.replica.avatar()?;
        let (avatar, visual) = (self.replica.entity(id)?, self.replica.type_of(id)?.visual.as_ref());
        let meters = visual.map(|visual| &visual.hud[..]).unwrap_or_default();
        let card =
            column(4.0).wide(220.0).padded(11.0, 8.0).filled(theme::GLASS, 10.0).edged(Color::NONE, 1.5);
        let card = card.rigid().on(UiAction::Open(id)).child(text(&self.frame.name, BODY + 1.0, ACCENT));
        if meters.is_empty() {
            let fields = labels::fields(&self.replica.fields(id, self.now)?);
            return Some(card.children(fields.iter().map(|(name, value)| labelled_value(name, value, INK))));
        }
        Some(card.children(meters.iter().take(MAX_METERS).map(|meter| {
            let (value, color) = (avatar.field(&meter.field, time), meter.color.map(theme::color));
            let label = labels::line(&meter.label, 20);
            let reading = match avatar.fields.get(&meter.field) {
                Some(Value::Drift(_)) => labels::reading(&value),
                _ => labels::line(&labels::value(&value), MAX_READOUT_CHARS),
            };
            column(2.0).hidden(*value == Value::Nil || reading.is_empty()).children(
                match level(meter, avatar, time) {
                    Some((amount, most)) => vec![
                        labelled_value(
                            &label,
                            &format!("{reading} / {}", labels::value(&Value::Number(most))),
                            INK,
                        ),
                        bar(amount / most, color.unwrap_or(theme::GOOD), 8.0),
                    ],
                    None => vec![labelled_value(&label, &reading, color.unwrap_or(INK))],
                },
            )
        })))
    }

    fn connection(&self) -> View {
        let (color, line) = match self.frame.connection {
            ConnectionState::Connected if self.frame.avatar.is_some() => (theme::GOOD, place(self.frame)),
            ConnectionState::Connected | ConnectionState::Connecting => {
                (ACCENT, "Entering the world…".to_owned())
            }
            ConnectionState::Reconnecting | ConnectionState::Ended(_) => (theme::BAD, "Offline".to_owned()),
        };
        let dot = View::default().sized(9.0, 9.0).filled(color, 5.0);
        let words =
            [dot, text(line, SMALL + 1.0, INK).unbroken(), text("≡", BODY + 1.0, theme::MUTED).unbroken()];
        glass(pressable(UiAction::Menu(Page::Main))).children(words)
    }

    fn download(&self) -> Option<View> {
        let progress = Some(self.replica.progress()).filter(|it| it.done_bytes < it.total_bytes)?;
        let (done, total) = (progress.done_bytes as f64 / 1e6, progress.total_bytes as f64 / 1e6);
        let amounts = labelled_value("Downloading", &format!("{done:.1} / {total:.1} MB"), INK);
        Some(glass(column(4.0)).wide(230.0).children([amounts, bar(done / total, theme::CHOSEN, 6.0)]))
    }

    fn rounds(&self) -> Option<View> {
        let rounds = self.replica.personal().weapon.as_ref()?.rounds?;
        let count = text(rounds.to_string(), 24.0, if rounds == 0 { theme::BAD } else { INK }).unbroken();
        Some(glass(row(8.0)).children([count, note(if rounds == 1 { "round" } else { "rounds" }).unbroken()]))
    }

    fn carried(&self) -> View {
        let things = panels::holdings(self.replica);
        let chip = |label: &str, press| {
            let label = text(labels::line(label, 24), SMALL, INK).unbroken();
            glass(pressable(press)).padded(9.0, 3.0).child(label)
        };
        let more = things.len().checked_sub(CARRIED_SHOWN).filter(|&more| more > 0);
        let chips = things.iter().take(CARRIED_SHOWN).map(|(id, label)| chip(label, UiAction::Open(*id)));
        let chips = chips.chain(more.map(|more| chip(&format!("{more} more…"), UiAction::Holdings)));
        column(3.0).with_layout(|node| node.align_items = AlignItems::End).children(chips)
    }

    fn progress(&self, time: Time) -> Option<View> {
        let busy = self.replica.busy()?;
        let label = labels::line(&busy.label, labels::MAX_LABEL_CHARS);
        let (label, share) = match busy.ends {
            Some(ends) => (label, time.seconds_after(busy.began) / ends.seconds_after(busy.began)),
            None => (format!("{label}: waiting for others"), 0.0),
        };
        let work = column(5.0).growing().children([text(label, SMALL + 1.0, INK), bar(share, ACCENT, 8.0)]);
        let card = glass(row(12.0)).wide(280.0).children([work, button("Cancel", UiAction::Cancel)]);
        Some(card.at(self.screen * Vec2::new(0.5, 0.22), Vec2::splat(0.5)))
    }

    fn hints(&self) -> View {
        let name = |action| menu::control_name(self.keys, action, self.on_pad);
        let walk = [Action::Forward, Action::Left, Action::Back, Action::Right].map(name).join(" ");
        let hints = [
            (if self.on_pad { "Left stick".to_owned() } else { walk }, "walk"),
            (
                if self.on_pad {
                    "Right stick"
                } else if self.frame.armed {
                    "Right drag"
                } else {
                    "Drag"
                }
                .to_owned(),
                "look",
            ),
            (name(Action::Jump), "jump"),
            (name(Action::Use), "use"),
            (name(Action::Emotes), "emotes"),
            (name(Action::Menu), "menu"),
        ];
        let hints =
            hints.map(|(control, effect)| row(5.0).children([key(&control), note(effect).unbroken()]));
        row(0.0).centred().child(glass(row(14.0)).padded(10.0, 4.0).children(hints))
    }
}

pub(super) fn crosshair(at: Vec2) -> View {
    let ring = |side: f32, color, width| {
        View::default().sized(side, side).filled(Color::NONE, side).edged(color, width).centred()
    };
    let dot = View::default().sized(3.0, 3.0).filled(Color::WHITE, 2.0);
    let inner = ring(18.0, Color::WHITE, 1.5).child(dot);
    ring(21.0, Color::BLACK.with_alpha(0.6), 1.5).at(at, Vec2::splat(0.5)).child(inner)
}

/// Over everything else: a lost connection, or why something was refused.
pub(super) fn alerts(game_ui: &GameUi, frame: &Frame) -> View {
    let is_lost = frame.connection == ConnectionState::Reconnecting;
    let alert = |words: &str| {
        let alert =
            row(0.0).padded(14.0, 7.0).filled(Color::srgb(0.36, 0.1, 0.1), 8.0).edged(theme::BAD, 1.0);
        alert.child(text(words, BODY, INK).centred().at_most(340.0))
    };
    let lost = is_lost.then(|| alert("Connection lost. Reconnecting…"));
    let alerts = screen().with_layout(|node| node.align_items = AlignItems::Center);
    alerts.maybe(lost).maybe(game_ui.refusal.as_ref().map(|(reason, _)| alert(reason)))
}
