//! The interface as the rest of the presentation and the host see it.

use std::sync::Arc;

use dee_model::body::{Mode, Modes};
use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::locale::Language;
use dee_model::look::Look;
use dee_model::theme::Theme;
use dee_replica::Replica;
use glam::{UVec2, Vec2};

use super::context::{UiContext, UiRequest};
use super::finish::Finish;
use super::game_input::GameInput;
use super::game_ui::{GameUi, Modal};
use super::game_views::GameViews;
use super::host::{AccountRequest, Layout, UiStatus, ViewEvent};
use super::input_router::{InputRouter, Receiver};
use super::layers::{FRONT, LAYERS, Layer, Layers, WINDOWS};
use super::lobby::{self, Lobby};
use super::network::Traffic;
use super::picture::{PictureChange, PictureId, Pictures};
use super::role::Role;
use super::screen::Screen;
use super::selection::Selection;
use super::theme::Palette;
use super::tooltip::Tooltip;
use super::ui_action::{Page, UiAction};
use super::view::{View, ViewId, nothing};
use super::{labels, readings};
use crate::assets::AssetLibrary;
use crate::frame::Frame;
use crate::input::{Device, Focus, UiInput};
use crate::settings::Settings;

pub struct Ui {
    game: GameUi,
    layers: Layers,
    selection: Selection,
    tooltip: Tooltip,
    pictures: Pictures,
    /// The one that the status has the palette of.
    theme: Arc<Theme>,
    /// What the layer of the game's windows was last made from: their revision, whether they are covered, and
    /// which views are lit.
    windows: Option<(u32, bool, Vec<ViewId>)>,
    /// Of the screen that was last painted.
    heading: Option<String>,
    status: UiStatus,
    can_quit: bool,
}

impl Ui {
    /// The menu offers to close the program only if it `can_quit`.
    pub fn new(can_quit: bool) -> Self {
        Self {
            game: GameUi::default(),
            layers: Layers::default(),
            selection: Selection::default(),
            tooltip: Tooltip::default(),
            pictures: Pictures::default(),
            theme: Arc::default(),
            windows: None,
            heading: None,
            status: UiStatus { scale: 1.0, ..UiStatus::default() },
            can_quit,
        }
    }

    /// From the back to the front.
    pub fn layers(&self) -> &[Layer] {
        self.layers.all()
    }

    pub fn status(&self) -> &UiStatus {
        &self.status
    }

    /// It takes effect in the next frame.
    pub fn handle(&mut self, event: ViewEvent) {
        self.selection.queue_event(event);
    }

    /// Take these after each update, and before painting.
    pub fn take_picture_changes(&mut self) -> Vec<PictureChange> {
        self.pictures.take_changes()
    }

    /// Answers [`PictureChange::Decode`], with four bytes for each pixel.
    pub fn picture_decoded(&mut self, id: PictureId, width: u32, height: u32, rgba: Vec<u8>) {
        self.pictures.set_decoded(id, UVec2::new(width, height), rgba);
    }

    pub(crate) fn load_pictures(&mut self, assets: &mut AssetLibrary, frame: &Frame) {
        self.pictures.load(assets, frame);
    }

    pub(crate) fn is_drawing_pictures(&self) -> bool {
        self.pictures.is_drawing()
    }

    pub fn take_account_request(&mut self) -> Option<AccountRequest> {
        self.game.account.take_request()
    }

    /// Takes the reason if the request was refused.
    pub fn account_answered(&mut self, outcome: Result<(), &str>) {
        self.game.account.answered(outcome);
        if !matches!(self.game.modal, Some(Modal::Menu(Page::Password))) || outcome.is_ok() {
            self.game.modal = Some(Modal::Menu(Page::Account));
        }
    }

    /// The wardrobe opens for a new account, once its avatar has appeared.
    pub fn enter_world(&mut self, is_new_account: bool) {
        self.leave_world();
        self.game.is_new_account = is_new_account;
    }

    pub fn leave_world(&mut self) {
        // A request about the account may end in joining again.
        let account = std::mem::take(&mut self.game.account);
        (self.game, self.windows) = (GameUi { account, ..GameUi::default() }, None);
    }

    pub fn route(
        &mut self,
        inputs: Vec<UiInput>,
        replica: &mut Replica,
        settings: &mut Settings,
        context: &UiContext,
        layout: &dyn Layout,
    ) -> Focus {
        let receiver = Receiver::Game(GameInput { game_ui: &mut self.game, replica, settings, context });
        let focus = InputRouter::new(&mut self.selection, &self.layers, layout, &mut self.status, receiver)
            .route(inputs);
        let (selection, is_touch) = (&mut self.selection, context.device == Device::Touch);
        let pointed = selection.pointed();
        let is_dragging = selection.grab.as_ref().is_some_and(|grab| grab.has_moved);
        self.tooltip.follow(pointed.filter(|_| !is_dragging), &self.layers, layout, context);
        if is_touch && self.tooltip.is_shown() {
            selection.long_pressed = pointed;
        }
        focus
    }

    pub fn route_lobby(
        &mut self,
        inputs: Vec<UiInput>,
        lobby: &mut dyn Lobby,
        settings: &mut Settings,
        layout: &dyn Layout,
    ) -> Focus {
        let receiver = Receiver::Lobby(lobby, settings);
        InputRouter::new(&mut self.selection, &self.layers, layout, &mut self.status, receiver).route(inputs)
    }

    pub fn take_requests(&mut self) -> Vec<UiRequest> {
        let mut requests = self.selection.take_requests();
        requests.extend(self.game.claims.drain(..).map(UiRequest::Claim));
        requests
    }

    /// Follows what the replica has said in this frame, and describes the interface.
    pub fn update(
        &mut self,
        replica: &mut Replica,
        settings: &Settings,
        context: &UiContext,
        traffic: Traffic,
    ) {
        let frame = context.picker.frame;
        self.game.follow(replica, context, traffic);
        self.game.screens.draw(replica, context, &mut self.pictures);
        let screen = context.screen();
        let all = GameViews { game_ui: &self.game, replica, settings, context, can_quit: self.can_quit };
        let mut views = all.all(&mut self.pictures, self.tooltip.view());
        let is_covered = all.covers_windows();
        let heading = self.game.heading(replica);
        self.set_heading(heading);
        let stamp = Some((self.game.screens.revision(), is_covered, self.selection.lit(screen.touch)));
        if self.windows != stamp {
            let windows =
                self.game.screens.windows_view(screen).map(|it| it.styled(|it| it.hidden = is_covered));
            (self.windows, views[WINDOWS]) = (stamp, Some(windows.unwrap_or_else(nothing)));
        }
        let names = [&*readings::place(frame), &labels::verbatim(&frame.name)];
        self.show(views, (&frame.catalog, &replica.personal().language), names, self.game.caret(), screen);
    }

    /// The catalog has the title screen's theme, if there is one.
    pub fn update_lobby(
        &mut self,
        lobby: &dyn Lobby,
        settings: &Settings,
        catalog: &Catalog,
        viewport: Vec2,
        device: Device,
    ) {
        let screen = Screen::new(viewport, device);
        let mut views = std::array::from_fn(|_| Some(nothing()));
        let picture = catalog.theme.title_picture.as_ref().and_then(|name| self.pictures.image(name));
        views[0] = Some(lobby::scenery(picture, screen));
        views[FRONT] = Some(lobby.view(settings, screen).keyed(lobby.heading()));
        self.set_heading(Some(lobby.heading().to_owned()));
        let untranslated = Language::default();
        let language = lobby.title_screen().map_or(&untranslated, |title| &title.language);
        let title = if catalog.title.is_empty() { readings::UNTITLED } else { &catalog.title };
        self.show(views, (catalog, language), [title, ""], lobby.caret(), screen);
    }

    fn set_heading(&mut self, heading: Option<String>) {
        if self.heading != heading {
            self.heading = heading;
            self.selection.clear();
        }
    }

    /// `names` follow the heading in the window's title.
    fn show(
        &mut self,
        views: [Option<View>; LAYERS],
        (catalog, language): (&Catalog, &Language),
        names: [&str; 2],
        caret: usize,
        screen: Screen,
    ) {
        // A game with no catalogues sends no language, and may still be written from right to left.
        let source = language
            .locale
            .is_empty()
            .then(|| Language { locale: catalog.locales.source.clone(), ..language.clone() });
        let language = source.as_ref().unwrap_or(language);
        if !Arc::ptr_eq(&self.theme, &catalog.theme) {
            (self.theme, self.status.palette) = (catalog.theme.clone(), Palette::of(&catalog.theme));
        }
        let lit = self.selection.lit(screen.touch);
        let finish = Finish::new(
            (screen.touch, &lit),
            language,
            (&self.theme, &self.status.palette),
            &mut self.pictures,
        );
        self.layers.replace(views, &finish);
        self.layers.reaches_hud = matches!(self.game.modal, Some(Modal::Hud));
        self.selection.forget_absent(&self.layers);
        let selected = self.selection.selected().and_then(|id| self.layers.find(id));
        let field = || self.layers.shown().filter(|view| view.press == Some(UiAction::Field(caret))).last();
        let focused = selected.or_else(field);
        let names = [self.heading.as_deref().unwrap_or_default()].into_iter().chain(names);
        let names =
            names.filter(|name| !name.is_empty()).map(|name| labels::line(&language.translate(name), 80));
        self.status.title = Vec::from_iter(names).join(" · ");
        self.status.focused = focused.map(|view| view.id);
        self.status.typing = focused.is_some_and(|view| matches!(view.role, Role::Field(_)));
        self.status.scale = screen.scale;
        self.status.has_screen = self.heading.is_some();
        self.status.rebinding = self.game.is_rebinding();
        self.status.locale.clone_from(&language.locale);
        self.status.right_to_left = language.is_right_to_left();
    }

    /// Whether the player has opened a screen. The rules' dialogue and panel do not count.
    pub fn is_modal(&self) -> bool {
        self.game.modal.is_some()
    }

    /// The entity whose menu is open.
    pub fn pie_target(&self) -> Option<EntityId> {
        self.game.pie()?.target
    }

    /// Whether a verb is waiting for a place to be chosen in the world.
    pub fn is_picking(&self) -> bool {
        self.game.is_picking()
    }

    /// Those of a body's modes that the player holds.
    pub(crate) fn held_modes(&self, declared: &[Mode]) -> Modes {
        self.game.held_keys.modes(declared)
    }

    /// Whether one of the game's keys is aimed.
    pub(crate) fn aims(&self) -> bool {
        self.game.hotkeys.aims()
    }

    pub fn is_on_button(&self) -> bool {
        self.selection.hovered().is_some_and(|id| self.layers.press_of(id).is_some())
    }

    pub fn shows_wardrobe(&self) -> bool {
        matches!(self.game.modal, Some(Modal::Wardrobe))
    }

    /// The wardrobe's choice that the cursor or the keys are on.
    pub fn look_preview(&self, frame: &Frame) -> Option<Look> {
        let id = self.selection.hovered().or(self.selection.selected()).filter(|_| self.shows_wardrobe())?;
        let UiAction::Wear(choice) = self.layers.press_of(id)? else { return None };
        choice.look(&frame.type_of(frame.avatar.as_ref()?)?.visual.as_ref()?.wardrobe)
    }
}
