//! Puts the whole interface of a world together, from the back to the front.

use dee_replica::Replica;

use super::context::UiContext;
use super::game_ui::{GameUi, Modal};
use super::hotkeys::Hotkeys;
use super::hud::{self, Hud};
use super::layers::LAYERS;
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
    pub(super) fn all(&self) -> [View; LAYERS] {
        let Self { game_ui, replica, settings, context, .. } = *self;
        let (frame, screen, on_pad) = (context.picker.frame, context.screen(), context.device == Device::Pad);
        let use_key = menu::control_name(&settings.keys, Action::Use, on_pad);
        let is_bare = context.picker.is_editing() || matches!(game_ui.modal, Some(Modal::Wardrobe));
        let heading = game_ui.heading(replica);
        let has_tags = !is_bare && game_ui.pie().is_none();
        let hud = || Hud { game_ui, replica, context, keys: &settings.keys }.view(heading.is_some());
        let tools = View::default().covering().maybe(legend::view(frame, screen));
        let tools = tools.maybe(context.palette.map(|palette| edit_panels::view(palette, context)));
        [
            has_tags.then(|| nameplates::view(context, replica, &use_key)),
            touch_controls::thumb_stick(context),
            (!is_bare).then(hud),
            Some(tools),
            self.panel(is_bare),
            self.front(if on_pad { &use_key } else { "Click" }).map(|front| front.keyed(&heading)),
            Some(hud::alerts(game_ui, frame, screen)),
        ]
        .map(|view| view.unwrap_or_else(nothing))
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
                let offers = menu::Offers { wardrobe: wardrobe::of(replica).is_some(), quit: can_quit };
                Some(menu::view(*page, settings, offers, screen))
            }
            Some(Modal::Wardrobe) => wardrobe::view(replica, context.now, screen),
            Some(Modal::History) | None => {
                replica.personal().dialog.as_ref().map(|it| panels::dialog(it, screen))
            }
        }
    }
}
