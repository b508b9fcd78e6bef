//! Everything flat: what is drawn over the world, and the screens before it.
//!
//! Each frame, [`input_router`] turns input into changes to the [`Login`] or the [`GameUi`]. Then [`layers`] describes
//! the whole interface from those as [`view`]s, and the [`painter`] changes the nodes that differ.

mod avatar_preview;
mod game_input;
mod game_ui;
mod hotkeys;
mod hud;
mod input_router;
mod inputs;
mod joining;
mod labels;
mod layers;
mod log;
mod login;
mod login_screens;
mod menu;
mod nameplates;
mod names;
mod network;
mod painter;
mod panels;
mod pie;
mod pointing;
mod prompt;
mod text_field;
mod ui_action;
mod verb_call;
mod view;
mod wardrobe;
mod widgets;

use bevy::input::InputSystems;
use bevy::prelude::*;

use self::game_ui::GameUi;
use self::login::Login;
pub(crate) use self::login::start;
use crate::highlight::Pointed;
use crate::schedule::FrameStage;
use crate::theme;

pub(crate) fn plugin(app: &mut App) {
    // Before the keys become actions, so that one which is typed as text is never also an action.
    let route = input_router::route.before(InputSystems);
    let follow = (login::follow, game_ui::follow, pointing::point, avatar_preview::update).chain();
    app.init_resource::<Login>()
        .init_resource::<GameUi>()
        .init_resource::<painter::UiTree>()
        .init_resource::<Pointed>()
        .init_resource::<pointing::Candidates>()
        .add_plugins(theme::plugin)
        .add_systems(PreUpdate, route)
        .add_systems(Update, follow.in_set(FrameStage::Point))
        .add_systems(Update, (layers::draw, painter::place_thumbs).in_set(FrameStage::Draw));
}
