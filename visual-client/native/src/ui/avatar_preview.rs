//! While the avatar maker is open, turns the camera on the avatar and previews the choice under the cursor.

use bevy::prelude::*;

use super::game_ui::{GameUi, Modal};
use super::painter::UiTree;
use super::ui_action::UiAction;
use crate::camera::Orbit;
use crate::frame::Frame;
use crate::scene::LookPreview;

pub(super) fn update(
    (game_ui, tree, frame): (Res<GameUi>, Res<UiTree>, Res<Frame>),
    mut orbit: ResMut<Orbit>,
    mut preview: ResMut<LookPreview>,
) {
    orbit.portrait = matches!(game_ui.modal, Some(Modal::Wardrobe));
    let visual = frame.avatar.as_ref().and_then(|avatar| frame.type_of(avatar)?.visual.as_ref());
    let look = match (&tree.focused_action, visual) {
        (Some(UiAction::Wear(choice)), Some(visual)) if orbit.portrait => choice.look(&visual.wardrobe),
        _ => None,
    };
    if preview.0 != look {
        preview.0 = look;
    }
}
