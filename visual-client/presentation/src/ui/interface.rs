//! The interface as the rest of the presentation and the host see it.

use dee_model::body::{Mode, Modes};
use dee_model::ids::EntityId;
use dee_model::look::Look;
use dee_replica::Replica;
use glam::Vec2;

use super::context::{UiContext, UiRequest};
use super::game_input::GameInput;
use super::game_ui::{GameUi, Modal};
use super::game_views::GameViews;
use super::host::{Layout, UiStatus, ViewEvent};
use super::input_router::{InputRouter, Receiver};
use super::layers::{Finish, LAYERS, Layer, Layers};
use super::lobby::Lobby;
use super::network::Traffic;
use super::readings;
use super::screen::Screen;
use super::selection::Selection;
use super::ui_action::UiAction;
use super::view::{View, nothing};
use crate::frame::Frame;
use crate::input::{Device, Focus, UiInput};
use crate::settings::Settings;

pub struct Ui {
    game: GameUi,
    layers: Layers,
    selection: Selection,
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

    /// The wardrobe opens for a new account, once its avatar has appeared.
    pub fn enter_world(&mut self, is_new_account: bool) {
        self.game = GameUi { is_new_account, ..GameUi::default() };
    }

    pub fn leave_world(&mut self) {
        self.game = GameUi::default();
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
        InputRouter::new(&mut self.selection, &self.layers, layout, &mut self.status, receiver).route(inputs)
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
        let views =
            GameViews { game_ui: &self.game, replica, settings, context, can_quit: self.can_quit }.all();
        let heading = self.game.heading(replica);
        self.status.title =
            title([heading.as_deref().unwrap_or_default(), &readings::place(frame), &frame.name]);
        self.show(views, heading, 0, context.screen());
    }

    pub fn update_lobby(&mut self, lobby: &dyn Lobby, settings: &Settings, viewport: Vec2, device: Device) {
        let screen = Screen::new(viewport, device);
        let mut views = std::array::from_fn(|_| nothing());
        views[LAYERS - 2] = lobby.view(settings, screen).keyed(lobby.heading());
        self.status.title = title([lobby.heading(), readings::UNTITLED, ""]);
        self.show(views, Some(lobby.heading().to_owned()), lobby.caret(), screen);
    }

    fn show(&mut self, views: [View; LAYERS], heading: Option<String>, caret: usize, screen: Screen) {
        if self.heading != heading {
            self.heading = heading;
            self.selection.clear();
        }
        self.layers.replace(views, &Finish { touch: screen.touch, lit: self.selection.lit(screen.touch) });
        self.selection.forget_absent(&self.layers);
        let field = || self.layers.shown().find(|view| view.press == Some(UiAction::Field(caret)));
        self.status.focused = self.selection.selected().or_else(|| Some(field()?.id));
        self.status.scale = screen.scale;
        self.status.has_screen = self.heading.is_some();
        self.status.rebinding = self.game.is_rebinding();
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

fn title(names: [&str; 3]) -> String {
    Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(" · ")
}
