//! Puts the whole interface of a world together, from the back to the front.

use dee_model::theme::BuiltInPart;
use dee_model::tr;
use dee_replica::Replica;

use super::context::UiContext;
use super::game_ui::{GameUi, Modal};
use super::hotkeys::Hotkeys;
use super::hud::{self, Hud};
use super::layers::{LAYERS, WINDOWS};
use super::picture::Pictures;
use super::style::Rgba;
use super::theme;
use super::view::{View, nothing};
use super::{
    edit_panels, hotkey_views, legend, menu, nameplates, panels, pie_view, touch_controls, wardrobe,
};
use crate::input::{Action, Device};
use crate::settings::Settings;

pub(super) struct GameViews<'a> {
    pub(super) game_ui: &'a GameUi,
    pub(super) replica: &'a Replica,
    pub(super) settings: &'a Settings,
    pub(super) context: &'a UiContext<'a>,
    pub(super) can_quit: bool,
}

impl GameViews<'_> {
    /// The game's windows are left out, since they seldom change.
    pub(super) fn all(&self, pictures: &mut Pictures, tooltip: Option<View>) -> [Option<View>; LAYERS] {
        let Self { game_ui, replica, settings, context, .. } = *self;
        let (frame, screen, on_pad) = (context.picker.frame, context.screen(), context.device == Device::Pad);
        let use_key = menu::control_name(&settings.keys, Action::Use, on_pad);
        let (is_bare, cover) = (self.is_bare(), context.picker.camera.fade().unwrap_or_default());
        let heading = game_ui.heading(replica);
        let has_tags = !is_bare && game_ui.pie().is_none();
        let hud = || Hud { game_ui, replica, context, keys: &settings.keys }.view(heading.is_some());
        let tools = View::default().covering().maybe(legend::view(frame, screen));
        let tools = tools.maybe(context.palette.map(|palette| edit_panels::view(palette, context)));
        let has_tags = has_tags && cover[3] < u8::MAX / 2;
        let fade = || View::default().covering().filled(theme::color(cover).faded(Rgba(cover).alpha()), 0.0);
        let alerts = hud::alerts(game_ui, frame, screen).maybe(tooltip).maybe(game_ui.screens.dragged());
        let mut views = [
            (cover[3] > 0).then(fade),
            has_tags.then(|| nameplates::view(context, replica, &use_key, pictures)),
            touch_controls::thumb_stick(context),
            (!is_bare).then(hud),
            Some(tools),
            self.panel(is_bare),
            None,
            self.front(if on_pad { &use_key } else { tr!("Click") }).map(|front| front.keyed(&heading)),
            Some(alerts),
        ]
        .map(|view| Some(view.unwrap_or_else(nothing)));
        views[WINDOWS] = None;
        views
    }

    fn is_bare(&self) -> bool {
        self.context.picker.is_editing() || matches!(self.game_ui.modal, Some(Modal::Wardrobe))
    }

    pub(super) fn covers_windows(&self) -> bool {
        let is_asked = self.game_ui.modal.is_some() || self.replica.personal().dialog.is_some();
        let is_hud = matches!(self.game_ui.modal, Some(Modal::Hud));
        let is_beside_log = self.game_ui.shows_history() && !self.context.screen().touch;
        self.is_bare() || (is_asked && !is_hud && !is_beside_log)
    }

    /// It is kept while something is over it, so that it stays scrolled as it was.
    fn panel(&self, is_bare: bool) -> Option<View> {
        let (personal, screen) = (self.replica.personal(), self.context.screen());
        let is_beside_log = self.game_ui.shows_history() && !screen.touch;
        let is_covered =
            is_bare || personal.dialog.is_some() || (self.game_ui.modal.is_some() && !is_beside_log);
        let panel = personal.panel.as_ref()?;
        Some(panels::panel(panel, screen).keyed(&panel.title).styled(|style| style.hidden = is_covered))
    }

    fn front(&self, pick_key: &str) -> Option<View> {
        let Self { game_ui, replica, settings, context, can_quit } = *self;
        let screen = context.screen();
        match &game_ui.modal {
            _ if game_ui.shows_history() => screen.touch.then(|| touch_controls::chat(game_ui, screen)),
            Some(Modal::Pie(pie)) => Some(pie_view::view(pie, replica, context.now, screen)),
            Some(Modal::Prompt(prompt)) => Some(prompt.view(pick_key, screen)),
            Some(Modal::Holdings) => Some(panels::carried(replica, screen)),
            Some(Modal::Hotkeys(pointed)) => {
                let hotkeys = Hotkeys::find(replica, context.situation, &game_ui.offers, *pointed);
                let slots = hotkey_views::slots(&hotkeys, &game_ui.held_keys, replica, context.now);
                Some(hotkey_views::list(&slots, screen))
            }
            Some(Modal::Menu(page)) => {
                let has_wardrobe = wardrobe::of(replica).is_some() && !context.hides(BuiltInPart::Wardrobe);
                Some(menu::Menu { game_ui, replica, settings, has_wardrobe, can_quit }.view(*page, screen))
            }
            Some(Modal::Wardrobe) => wardrobe::view(replica, context.now, screen),
            Some(Modal::Hud) => None,
            Some(Modal::History) | None => {
                replica.personal().dialog.as_ref().map(|it| panels::dialog(it, screen))
            }
        }
    }
}
