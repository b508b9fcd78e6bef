//! While the avatar maker is open, turns the camera on the avatar and previews the choice under the cursor.

use bevy::prelude::*;

use super::game_ui::{Modal, Play};
use super::painter::Canvas;
use super::ui_action::Press;
use crate::camera::Orbit;
use crate::frame::Frame;
use crate::scene::Trial;

pub(super) fn update(
    (play, canvas, frame): (Res<Play>, Res<Canvas>, Res<Frame>),
    mut orbit: ResMut<Orbit>,
    mut trial: ResMut<Trial>,
) {
    orbit.portrait = matches!(play.modal, Some(Modal::Wardrobe));
    let visual = frame.avatar.as_ref().and_then(|avatar| frame.type_of(avatar)?.visual.as_ref());
    let look = match (&canvas.considered, visual) {
        (Some(Press::Wear(garment)), Some(visual)) if orbit.portrait => garment.look(&visual.wardrobe),
        _ => None,
    };
    if trial.0 != look {
        trial.0 = look;
    }
}
