//! Paints the presentation's interface, and has the screens that choose a server.

mod account;
mod field;
mod fonts;
mod joining;
mod layout;
mod login;
mod login_screens;
mod node;
mod painter;
mod pictures;
mod title;

use bevy::prelude::*;
use bevy::ui::UiSystems;
use dee_presentation::ui::{Layout, ViewEvent};

pub(crate) use self::layout::PaintedLayout;
pub(crate) use self::login::{Login, start};
use crate::host::Presenter;
use crate::schedule::FrameStage;

pub(crate) fn plugin(app: &mut App) {
    fonts::install(app.world_mut(), Vec::new(), None);
    let follow =
        (account::follow, login::follow, layout::scroll, field::place_carets, pictures::apply_changes);
    let draw = (follow.chain(), painter::paint, painter::place_thumbs, follow_status).chain();
    app.init_resource::<painter::PaintedTree>()
        .init_resource::<account::AccountJob>()
        .init_resource::<pictures::Pictures>()
        .add_systems(Update, hover.in_set(FrameStage::Input))
        .add_systems(Update, draw.in_set(FrameStage::Draw))
        .add_systems(PostUpdate, pictures::place_slices.after(UiSystems::Layout));
}

fn hover(window: Single<&Window>, layout: PaintedLayout, mut presenter: ResMut<Presenter>) {
    let id = window.cursor_position().and_then(|cursor| layout.solid_at(cursor));
    presenter.ui_mut().handle(ViewEvent::Hover { id });
}

fn follow_status(presenter: Res<Presenter>, mut scale: ResMut<UiScale>, window: Option<Single<&mut Window>>) {
    let status = presenter.ui().status();
    if scale.0 != status.scale {
        scale.0 = status.scale;
    }
    if let Some(mut window) = window.filter(|window| window.title != status.title) {
        window.title.clone_from(&status.title);
    }
}
