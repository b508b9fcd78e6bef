//! What is always on screen: meters, the connection, the log, hotkeys, what is carried, and a timed verb.

use std::time::Duration;

use dee_model::look::Meter;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_replica::{ConnectionState, Entity, Replica};
use glam::Vec2;

use super::context::UiContext;
use super::game_ui::GameUi;
use super::prompt::Prompt;
use super::role::Role;
use super::screen::Screen;
use super::style::{AlignItems, JustifyContent, Rgba};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::touch_controls::{self, THUMB_ROOM, chip};
use super::ui_action::{Page, UiAction};
use super::view::{View, column, row, text};
use super::widgets::{bar, button, dot, glass, key, labelled_value, note, pressable};
use super::{hotkeys, labels, menu, panels};
use crate::frame::Frame;
use crate::input::{Action, Bindings, Device};

/// Stands for the title of a game that has none, or has yet to be joined.
pub(super) const UNTITLED: &str = "DEE";
const HINTS_SHOWN: Duration = Duration::from_secs(25);
const MAX_METERS: usize = 12;
const MAX_READOUT_CHARS: usize = 120;
/// Past so many, what is carried is behind a button.
const CARRIED_SHOWN: usize = 4;

pub(super) struct Hud<'a> {
    pub(super) game_ui: &'a GameUi,
    pub(super) replica: &'a Replica,
    pub(super) context: &'a UiContext<'a>,
    pub(super) keys: &'a Bindings,
}

/// The game's title, and the world's name if there are several.
pub(super) fn place(frame: &Frame) -> String {
    let title =
        labels::line(if frame.catalog.title.is_empty() { UNTITLED } else { &frame.catalog.title }, 40);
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

fn spread(across: AlignItems) -> View {
    row(8.0).justified(JustifyContent::SpaceBetween).aligned(across)
}

fn corner() -> View {
    column(6.0).aligned(AlignItems::FlexEnd)
}

impl Hud<'_> {
    pub(super) fn view(&self, has_screen: bool) -> View {
        let UiContext { picker, aim, .. } = self.context;
        let screen = self.context.screen();
        let parts = if screen.touch { self.for_touch(screen, has_screen) } else { self.for_keys(screen) };
        // The fire button shoots at the middle of the screen.
        let is_centred = aim.centred || (screen.touch && picker.frame.armed && !has_screen);
        let is_aiming =
            is_centred && (picker.frame.armed || picker.is_inside_avatar() || self.game_ui.is_picking());
        let hud = screen.view().justified(JustifyContent::SpaceBetween).children(parts);
        hud.maybe(is_aiming.then(|| crosshair(self.context.in_units(picker.screen() / 2.0))))
    }

    fn frame(&self) -> &Frame {
        self.context.picker.frame
    }

    fn time(&self) -> Time {
        self.replica.cluster_time(self.context.now)
    }

    fn shows_hints(&self) -> bool {
        self.game_ui.clock < HINTS_SHOWN && self.replica.personal().dialog.is_none()
    }

    fn for_keys(&self, screen: Screen) -> Vec<View> {
        let Self { game_ui, replica, context, .. } = *self;
        let top = spread(AlignItems::FlexStart)
            .maybe(self.meters(220.0))
            .child(column(6.0).growing().centred().maybe(game_ui.network.view(replica, context.now)))
            .child(corner().child(self.connection(true)).maybe(self.download(230.0)));
        let log = if game_ui.shows_history() {
            game_ui.log.open(screen)
        } else {
            game_ui.log.fresh(game_ui.clock, screen.size.y * 0.27)
        };
        let share = if screen.is_narrow() { 0.6 } else { 0.36 };
        let chat = column(4.0).wide((screen.size.x * share).min(420.0)).child(log);
        let chat = chat.maybe(game_ui.prompt().and_then(Prompt::chat_line));
        let middle =
            spread(AlignItems::FlexEnd).children([chat, corner().maybe(self.rounds()).child(self.carried())]);
        let hotkeys = hotkeys::bar(game_ui.offers.slots(replica, context.candidates.targeted(), context.now));
        let foot = column(6.0).children([middle, hotkeys]).maybe(self.shows_hints().then(|| self.hints()));
        let progress =
            self.progress().map(|card| card.at(screen.size * Vec2::new(0.5, 0.22), Vec2::splat(0.5)));
        [top, foot].into_iter().chain(progress).collect()
    }

    /// Readings are at the top, where no hand covers them, and buttons at the bottom. Those give way to a screen.
    fn for_touch(&self, screen: Screen, has_screen: bool) -> Vec<View> {
        let Self { game_ui, replica, context, .. } = *self;
        let pointed = context.candidates.targeted();
        let slots = game_ui.offers.slots(replica, pointed, context.now);
        let chat = chip(
            if slots.iter().any(|it| it.is_chat()) { "Chat" } else { "Log" },
            UiAction::Act(Action::Chat),
        );
        let emotes = chip("Emotes", UiAction::Act(Action::Emotes)).hidden(!self.has_emotes());
        let held = replica.personal().held.len();
        let buttons = corner().rigid().children([
            row(4.0).children([chat, emotes, self.connection(false)]),
            row(4.0)
                .maybe(self.rounds())
                .child(chip(&format!("Carried ({held})"), UiAction::Holdings).hidden(held == 0)),
        ]);
        let hint = (self.shows_hints() && !has_screen)
            .then(|| glass(column(0.0)).child(note("Drag to look, and tap things to use them.").centred()));
        let log =
            game_ui.log.fresh(game_ui.clock, screen.size.y * if screen.is_short() { 0.2 } else { 0.14 });
        let log = log.hidden(game_ui.shows_history() || (screen.is_short() && has_screen));
        let news = column(6.0).child(log).maybe(self.progress()).maybe(self.download(420.0));
        let news = news.maybe(game_ui.network.view(replica, context.now)).maybe(hint);
        let top =
            spread(AlignItems::FlexStart).maybe(self.meters(if screen.is_narrow() { 150.0 } else { 170.0 }));
        let actions = touch_controls::actions(self.frame().armed, context.candidates.usable().is_some());
        let width = screen.size.x - 2.0 * screen.margin();
        let (top, foot) = if screen.is_narrow() {
            let top = column(6.0).children([top.child(buttons.hidden(has_screen)), news]);
            (
                top,
                column(10.0)
                    .children([hotkeys::touch_bar(slots, pointed, width), corner().child(actions)]),
            )
        } else {
            let top = top.child(news.growing()).child(buttons.hidden(has_screen));
            let hotkeys = hotkeys::touch_bar(slots, pointed, width - 2.0 * THUMB_ROOM - 8.0).growing();
            let foot = spread(AlignItems::FlexEnd).styled(|style| style.padding[3] = THUMB_ROOM);
            (top, foot.children([hotkeys, actions]))
        };
        // The buttons stay in place, however tall the readings grow.
        let foot = screen.view().justified(JustifyContent::FlexEnd).child(foot);
        vec![top, foot.hidden(has_screen)]
    }

    fn has_emotes(&self) -> bool {
        let visual = self.replica.avatar().and_then(|id| self.replica.type_of(id)?.visual.as_ref());
        visual.is_some_and(|it| !it.emotes.is_empty())
    }

    fn meters(&self, width: f32) -> Option<View> {
        let time = self.time();
        let id = self.replica.avatar()?;
        let (avatar, visual) = (self.replica.entity(id)?, self.replica.type_of(id)?.visual.as_ref());
        let meters = visual.map(|visual| &visual.hud[..]).unwrap_or_default();
        let card =
            column(4.0).wide(width).padded(11.0, 8.0).filled(theme::GLASS, 10.0).edged(Rgba::NONE, 1.5);
        let card = card.rigid().on(UiAction::Open(id)).child(text(&self.frame().name, BODY + 1.0, ACCENT));
        if meters.is_empty() {
            let fields = labels::fields(&self.replica.fields(id, self.context.now)?);
            return Some(card.children(fields.iter().map(|(name, value)| labelled_value(name, value, INK))));
        }
        Some(card.children(meters.iter().take(MAX_METERS).map(|meter| {
            let (value, color) = (avatar.field(&meter.field, time), meter.color.map(theme::color));
            let label = labels::line(&meter.label, 20);
            let reading = match avatar.fields.get(&meter.field) {
                Some(Value::Drift(_)) => labels::reading(&value),
                _ => labels::line(&labels::value(&value), MAX_READOUT_CHARS),
            };
            let is_absent = *value == Value::Nil || reading.is_empty();
            column(2.0)
                .children(match level(meter, avatar, time) {
                    Some((amount, most)) => vec![
                        labelled_value(
                            &label,
                            &format!("{reading} / {}", labels::value(&Value::Number(most))),
                            INK,
                        ),
                        bar(&label, amount / most, color.unwrap_or(theme::GOOD), 8.0),
                    ],
                    None => vec![labelled_value(&label, &reading, color.unwrap_or(INK))],
                })
                .hidden(is_absent)
        })))
    }

    /// The menu's button, which says where the player is if it `has_room`.
    fn connection(&self, has_room: bool) -> View {
        let (color, line) = match self.frame().connection {
            ConnectionState::Connected if self.frame().avatar.is_some() => (theme::GOOD, place(self.frame())),
            ConnectionState::Connected | ConnectionState::Connecting => {
                (ACCENT, "Entering the world…".to_owned())
            }
            ConnectionState::Reconnecting | ConnectionState::Ended(_) => (theme::BAD, "Offline".to_owned()),
        };
        let words = text(&line, SMALL + 1.0, INK).unbroken().hidden(!has_room);
        let words = [dot(color, 9.0), words, text("≡", BODY + 1.0, theme::MUTED).unbroken()];
        glass(pressable(UiAction::Menu(Page::Main))).named(format!("Menu, {line}")).children(words)
    }

    fn download(&self, width: f32) -> Option<View> {
        let progress = Some(self.replica.progress()).filter(|it| it.done_bytes < it.total_bytes)?;
        let (done, total) = (progress.done_bytes as f64 / 1e6, progress.total_bytes as f64 / 1e6);
        let amounts = labelled_value("Downloading", &format!("{done:.1} / {total:.1} MB"), INK);
        Some(
            glass(column(4.0))
                .wide(width)
                .children([amounts, bar("Downloading", done / total, theme::CHOSEN, 6.0)]),
        )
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
        column(3.0).aligned(AlignItems::FlexEnd).children(chips)
    }

    fn progress(&self) -> Option<View> {
        let (busy, time) = (self.replica.busy()?, self.time());
        let label = labels::line(&busy.label, labels::MAX_LABEL_CHARS);
        let (label, share) = match busy.ends {
            Some(ends) => (label, time.seconds_after(busy.began) / ends.seconds_after(busy.began)),
            None => (format!("{label}: waiting for others"), 0.0),
        };
        let work =
            column(5.0).growing().children([text(&label, SMALL + 1.0, INK), bar(&label, share, ACCENT, 8.0)]);
        Some(glass(row(12.0)).wide(280.0).children([work, button("Cancel", UiAction::Cancel)]))
    }

    fn hints(&self) -> View {
        let on_pad = self.context.device == Device::Pad;
        let name = |action| menu::control_name(self.keys, action, on_pad);
        let walk = [Action::Forward, Action::Left, Action::Back, Action::Right].map(name).join(" ");
        let hints = [
            (if on_pad { "Left stick".to_owned() } else { walk }, "walk"),
            (
                if on_pad {
                    "Right stick"
                } else if self.frame().armed {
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
        row(0.0).centred().child(glass(row(14.0)).flowing().centred().padded(10.0, 4.0).children(hints))
    }
}

fn crosshair(at: Vec2) -> View {
    let ring = |side: f32, color, width| {
        View::default().sized(side, side).filled(Rgba::NONE, side).edged(color, width).centred()
    };
    let dot = View::default().sized(3.0, 3.0).filled(Rgba::WHITE, 2.0);
    let inner = ring(18.0, Rgba::WHITE, 1.5).child(dot);
    ring(21.0, Rgba::BLACK.with_alpha(0.6), 1.5).at(at, Vec2::splat(0.5)).child(inner)
}

/// Over everything else: a lost connection, or why something was refused.
pub(super) fn alerts(game_ui: &GameUi, frame: &Frame, screen: Screen) -> View {
    let is_lost = frame.connection == ConnectionState::Reconnecting;
    let alert = |words: &str| {
        let alert = row(0.0).padded(14.0, 7.0).filled(theme::ALERT, 8.0).edged(theme::BAD, 1.0);
        alert
            .role(Role::Alert)
            .child(text(words, BODY, INK).centred().at_most((screen.size.x - 60.0).min(340.0)))
    };
    let lost = is_lost.then(|| alert("Connection lost. Reconnecting…"));
    let alerts = screen.view().aligned(AlignItems::Center);
    alerts.maybe(lost).maybe(game_ui.refusal.as_ref().map(|(reason, _)| alert(reason)))
}
