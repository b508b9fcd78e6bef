//! Everything flat: what is drawn over the world, and the screens before it.
//!
//! Each frame, [`listening`] turns input into changes to the [`Door`] or the [`Play`]. Then [`layers`] describes
//! the whole interface from those as [`view`]s, and the [`painter`] changes the nodes that differ.

mod door;
mod door_screens;
mod hotkeys;
mod hud;
mod inputs;
mod joining;
mod layers;
mod line;
mod listening;
mod log;
mod menu;
mod names;
mod network;
mod painter;
mod pie;
mod play;
pub(crate) mod pointing;
mod press;
mod prompt;
mod reacting;
mod sheets;
mod tags;
pub(crate) mod theme;
mod view;
mod wardrobe;
mod widgets;
mod words;

use bevy::input::InputSystems;
use bevy::prelude::*;

use self::door::Door;
pub(crate) use self::door::start;
use self::play::Play;
use crate::Stage;

pub(crate) fn plugin(app: &mut App) {
    // Before the keys become actions, so that one which is typed as text is never also an action.
    let listen = listening::listen.before(InputSystems);
    let follow = (door::follow, play::follow, pointing::point, wardrobe::try_on).chain();
    app.init_resource::<Door>()
        .init_resource::<Play>()
        .init_resource::<painter::Canvas>()
        .init_resource::<pointing::Pointed>()
        .init_resource::<pointing::Candidates>()
        .add_plugins(theme::plugin)
        .add_systems(PreUpdate, listen)
        .add_systems(Update, follow.in_set(Stage::Point))
        .add_systems(Update, (layers::draw, painter::place_thumbs).in_set(Stage::Draw));
}
