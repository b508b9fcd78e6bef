//! Everything flat: what is drawn over the world, and the screens before it.

mod hud;
mod menu;
pub(crate) mod pointing;
pub(crate) mod theme;
mod words;

use bevy::prelude::*;

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((theme::plugin, hud::plugin, pointing::plugin, menu::plugin));
}
