//! Arranges what is always on screen, for keys or for touch.

use std::time::Duration;

use dee_model::theme::BuiltInPart;
use dee_model::tr;
use dee_model::widget::Anchor;
use dee_replica::{ConnectionState, Replica};
use glam::Vec2;

use super::context::UiContext;
use super::game_ui::GameUi;
use super::hints;
use super::hotkey_views::{self, Slot};
use super::prompt::Prompt;
use super::readings::Readings;
use super::role::Role;
use super::screen::Screen;
use super::style::{AlignItems, JustifyContent, Length, Rgba};
use super::theme::{self, BODY, INK};
use super::touch_controls::{self, THUMB_ROOM, chip};
use super::ui_action::UiAction;
use super::view::{View, column, nothing, row, text};
use crate::avatar::Travel;
use crate::frame::Frame;
use crate::input::{Action, Bindings};

const HINTS_SHOWN: Duration = Duration::from_secs(25);
/// On a phone, how long a driver is told what the stick does.
const DRIVING_HINT_SHOWN: Duration = Duration::from_secs(8);
/// How far below the crosshair the meter of a held verb is.
const CHARGE_DROP: f32 = 26.0;
const MAX_ALERT_CHARS: usize = 240;
/// Four lines.
const TOUCH_LOG_HEIGHT: f32 = 76.0;

pub(super) struct Hud<'a> {
    pub(super) game_ui: &'a GameUi,
    pub(super) replica: &'a Replica,
    pub(super) context: &'a UiContext<'a>,
    pub(super) keys: &'a Bindings,
}

fn spread(across: AlignItems) -> View {
    row(8.0).justified(JustifyContent::SpaceBetween).aligned(across)
}

fn corner() -> View {
    column(6.0).aligned(AlignItems::FlexEnd)
}

fn near_corner() -> View {
    column(6.0).aligned(AlignItems::FlexStart)
}

impl Hud<'_> {
    pub(super) fn view(&self, has_screen: bool) -> View {
        let UiContext { picker, aim, input, now, .. } = *self.context;
        let screen = self.context.screen();
        let middle = self.anchored(Anchor::Center).at(screen.size / 2.0, Vec2::splat(0.5));
        if picker.camera.is_in_cut_scene() && !self.game_ui.shows_history() {
            let foot = column(6.0)
                .children([self.fresh_log(TOUCH_LOG_HEIGHT).wide(420.0), self.anchored(Anchor::Bottom)]);
            return screen.view().justified(JustifyContent::SpaceBetween).children([
                self.anchored(Anchor::Top),
                foot,
                middle,
            ]);
        }
        let parts = if screen.touch { self.for_touch(screen, has_screen) } else { self.for_keys(screen) };
        // The fire button shoots at the middle of the screen.
        let is_centred = aim.centred || (screen.touch && picker.frame.armed && !has_screen);
        let has_aim = picker.frame.armed || self.game_ui.hotkeys.aims();
        let is_aiming = is_centred && (has_aim || picker.is_inside_avatar() || self.game_ui.is_picking());
        let is_aiming = is_aiming && !self.context.hides(BuiltInPart::Crosshair);
        let under_aim = self.context.in_units(input.aim_in_world()).round() + Vec2::Y * CHARGE_DROP;
        let charge = hotkey_views::charge(&self.game_ui.held_keys, now);
        let hud = screen.view().justified(JustifyContent::SpaceBetween).children(parts).child(middle);
        hud.maybe(is_aiming.then(|| crosshair(self.context.in_units(picker.screen() / 2.0))))
            .maybe(charge.map(|meter| meter.at(under_aim, Vec2::new(0.5, 0.0))))
    }

    fn frame(&self) -> &Frame {
        self.context.picker.frame
    }

    /// The game's screens that have this anchor.
    fn anchored(&self, anchor: Anchor) -> View {
        let across = [AlignItems::FlexStart, AlignItems::Center, AlignItems::FlexEnd][anchor as usize % 3];
        let screens = column(6.0).rigid().aligned(across).children(self.game_ui.screens.anchored(anchor));
        if screens.children.is_empty() { nothing() } else { screens }
    }

    fn fresh_log(&self, max_height: f32) -> View {
        self.game_ui.log.fresh(self.game_ui.clock, max_height).hidden(self.context.hides(BuiltInPart::Log))
    }

    fn readings(&self) -> Readings<'_> {
        Readings { replica: self.replica, context: self.context }
    }

    /// Walking is soon learnt. Other ways to travel are rarer, so their legend stays wherever there is room.
    fn shows_hints(&self, screen: Screen) -> bool {
        let (situation, clock) = (self.context.situation, self.game_ui.clock);
        let is_unusual = if screen.touch {
            situation.is_driving() && clock < self.game_ui.travel.1 + DRIVING_HINT_SHOWN
        } else {
            situation.travel != Travel::Walking || situation.carrier.is_some()
        };
        let is_wanted = !self.context.hides(BuiltInPart::Hints) && !self.game_ui.has_window();
        (clock < HINTS_SHOWN || is_unusual) && is_wanted && self.replica.personal().dialog.is_none()
    }

    fn slots(&self) -> Vec<Slot<'_>> {
        hotkey_views::slots(&self.game_ui.hotkeys, &self.game_ui.held_keys, self.replica, self.context.now)
    }

    fn for_keys(&self, screen: Screen) -> Vec<View> {
        let Self { game_ui, replica, context, .. } = *self;
        // The two corners share the room equally, so that what is between them is in the middle.
        let side =
            |view: View| view.styled(|style| (style.flex_grow, style.flex_basis) = (1.0, Length::Units(0.0)));
        let left = near_corner().maybe(self.readings().meters(220.0)).child(self.anchored(Anchor::TopLeft));
        let centre = column(6.0)
            .centred()
            .child(self.anchored(Anchor::Top))
            .maybe(game_ui.network.view(replica, context.now));
        let right = corner().child(self.readings().connection(true)).maybe(self.readings().download());
        let top = spread(AlignItems::FlexStart).rigid();
        let top = top.children([side(left), centre, side(right.child(self.anchored(Anchor::TopRight)))]);
        let sides =
            [near_corner().child(self.anchored(Anchor::Left)), corner().child(self.anchored(Anchor::Right))];
        let log = if game_ui.shows_history() {
            game_ui.log.open(screen)
        } else {
            self.fresh_log(screen.size.y * 0.27)
        };
        let share = if screen.is_narrow() { 0.6 } else { 0.36 };
        let chat = column(4.0).wide((screen.size.x * share).min(420.0)).child(log);
        let chat = chat.maybe(game_ui.prompt().and_then(Prompt::chat_line));
        let carried = corner().maybe(self.readings().rounds()).child(self.readings().carried());
        let middle = spread(AlignItems::FlexEnd).children([
            side(near_corner().children([chat, self.anchored(Anchor::BottomLeft)])),
            self.anchored(Anchor::Bottom),
            side(carried.child(self.anchored(Anchor::BottomRight))),
        ]);
        let pointed = context.candidates.targeted();
        let hotkeys = hotkey_views::bar(&game_ui.hotkeys, &self.slots(), pointed, context.device);
        let hotkeys = hotkeys.hidden(context.hides(BuiltInPart::Hotbar));
        let legend = || hints::legend(context, replica, self.keys, &game_ui.hotkeys);
        let foot = column(6.0).children([middle, hotkeys]).maybe(self.shows_hints(screen).then(legend));
        let progress = self
            .readings()
            .progress()
            .map(|card| card.at(screen.size * Vec2::new(0.5, 0.22), Vec2::splat(0.5)));
        [top, spread(AlignItems::Center).children(sides), foot].into_iter().chain(progress).collect()
    }

    /// Readings are at the top, where no hand covers them, and buttons at the bottom. Both give way to a screen.
    fn for_touch(&self, screen: Screen, has_screen: bool) -> Vec<View> {
        let Self { game_ui, replica, context, .. } = *self;
        let pointed = context.candidates.targeted();
        let slots = self.slots();
        let is_covered =
            game_ui.modal.is_some() || (screen.is_short() && replica.personal().dialog.is_some());
        let top = self.touch_readings(screen, slots.iter().any(Slot::is_chat), has_screen);
        let hint = hints::for_touch(context.situation).hidden(!self.shows_hints(screen));
        let primary = slots.iter().find(|slot| slot.is_primary());
        let is_tall = self.frame().armed || primary.is_some() || context.situation.has_lift();
        let actions = touch_controls::actions(context, primary);
        let stick = touch_controls::resting_stick(context.thumb_stick.is_some());
        let stick = near_corner().children([self.anchored(Anchor::BottomLeft), stick]);
        let actions = corner().children([self.anchored(Anchor::BottomRight), actions]);
        // The left thumb walks, in any language.
        let thumbs = spread(AlignItems::FlexEnd).unmirrored().child(stick);
        let width = screen.size.x - 2.0 * screen.margin();
        let hotkeys = |width| {
            let bar = hotkey_views::touch_bar(self.slots(), pointed, width)
                .hidden(context.hides(BuiltInPart::Hotbar));
            column(6.0).children([self.anchored(Anchor::Bottom), bar])
        };
        let foot = if screen.is_narrow() {
            let thumbs = thumbs.child(corner().children([hint, actions]));
            column(10.0).children([thumbs, hotkeys(width)])
        } else {
            let hotkeys = hotkeys(width - 2.0 * THUMB_ROOM - 4.0);
            let hint = corner().child(hint.hidden(is_tall));
            column(4.0).children([hint, thumbs.children([hotkeys.growing(), actions])])
        };
        // The buttons stay in place, however tall the readings grow.
        let foot = screen.view().justified(JustifyContent::FlexEnd).child(foot);
        vec![top.hidden(is_covered), foot.hidden(has_screen)]
    }

    fn touch_readings(&self, screen: Screen, has_chat: bool, has_screen: bool) -> View {
        let Self { game_ui, replica, context, .. } = *self;
        let chat = chip(if has_chat { tr!("Chat") } else { tr!("Log") }, UiAction::Act(Action::Chat));
        let emotes = chip(tr!("Emotes"), UiAction::Act(Action::Emotes)).hidden(!self.has_emotes());
        let held = replica.personal().held.len();
        let carried = chip(&tr!("Carried ({n})", n = held), UiAction::Holdings)
            .hidden(held == 0 || context.hides(BuiltInPart::Inventory));
        // They wrap if a game's own screen in the other corner leaves too little room.
        let buttons = corner().children([
            row(4.0).flowing().justified(JustifyContent::FlexEnd).children([
                chat,
                emotes,
                self.readings().connection(false),
            ]),
            row(4.0).maybe(self.readings().rounds()).child(carried),
        ]);
        let buttons = buttons.maybe(self.readings().download());
        let buttons = buttons.children([Anchor::TopRight, Anchor::Right].map(|it| self.anchored(it)));
        // A window that cannot be closed must leave a way to the menu.
        let buttons = buttons.hidden(has_screen && !game_ui.has_window());
        let log = self.fresh_log(TOUCH_LOG_HEIGHT).hidden(screen.is_short() && has_screen);
        let news = column(6.0)
            .children([self.anchored(Anchor::Top), log])
            .maybe(self.readings().progress())
            .maybe(game_ui.network.view(replica, context.now));
        let left = near_corner().maybe(self.readings().meters((screen.size.x - 210.0).clamp(120.0, 175.0)));
        let left = left.children([Anchor::TopLeft, Anchor::Left].map(|it| self.anchored(it)));
        let top = spread(AlignItems::FlexStart).child(left);
        if screen.is_narrow() {
            column(6.0).children([top.child(buttons), news])
        } else {
            top.children([news.growing(), buttons])
        }
    }

    fn has_emotes(&self) -> bool {
        let visual = self.replica.avatar().and_then(|id| self.replica.type_of(id)?.visual.as_ref());
        visual.is_some_and(|it| !it.emotes.is_empty())
    }
}

fn crosshair(at: Vec2) -> View {
    let ring = |side: f32, color, width| {
        View::default().sized(side, side).filled(Rgba::NONE, side).round().edged(color, width).centred()
    };
    let dot = View::default().sized(3.0, 3.0).filled(Rgba::WHITE, 2.0).round();
    let inner = ring(18.0, Rgba::WHITE, 1.5).child(dot);
    ring(21.0, Rgba::BLACK.with_alpha(0.6), 1.5).at(at, Vec2::splat(0.5)).child(inner)
}

/// Over everything else: a lost connection, or why something was refused.
pub(super) fn alerts(game_ui: &GameUi, frame: &Frame, screen: Screen) -> View {
    let is_lost = frame.connection == ConnectionState::Reconnecting;
    let alert = |words: &str| {
        let alert = row(0.0).padded(14.0, 7.0).filled(theme::ALERT, 8.0).edged(theme::BAD, 1.0);
        alert.role(Role::Alert).child(
            text(words, BODY, INK).cut(MAX_ALERT_CHARS).centred().at_most((screen.size.x - 60.0).min(340.0)),
        )
    };
    let lost = is_lost.then(|| alert(tr!("Connection lost. Reconnecting…")));
    let alerts = screen.view().aligned(AlignItems::Center);
    alerts.maybe(lost).maybe(game_ui.refusal.as_ref().map(|(reason, _)| alert(reason)))
}
