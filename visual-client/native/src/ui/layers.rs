//! Puts the whole interface together, from the back to the front, and names the window for what is open.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use dee_model::time::Time;
use dee_replica::Replica;

use super::game_ui::{GameUi, Modal};
use super::hud::{self, Hud};
use super::login::Login;
use super::painter::UiTree;
use super::pointing::{Candidates, Picker};
use super::view::{View, nothing};
use super::{login_screens, menu, nameplates, panels, wardrobe};
use crate::bindings::Action;
use crate::frame::ActiveConnection;
use crate::input::{Actions, Aim};
use crate::settings::Settings;

/// The layers from this one on are screens, whose buttons keys and gamepads can reach.
pub(super) const FIRST_SCREEN: usize = 2;

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    picker: Picker<'w, 's>,
    game_ui: ResMut<'w, GameUi>,
    settings: Res<'w, Settings>,
    candidates: Res<'w, Candidates>,
    actions: Res<'w, Actions>,
    aim: Res<'w, Aim>,
}

pub(super) fn draw(
    mut commands: Commands,
    mut sources: Sources,
    (connection, login): (Option<Res<ActiveConnection>>, Res<Login>),
    mut tree: ResMut<UiTree>,
    window: Option<Single<&mut Window>>,
) {
    let (heading, layers) = match &connection {
        Some(connection) => {
            connection.with(|replica, now| (sources.game_ui.heading(replica), sources.layers(replica, now)))
        }
        None => {
            let screen = login_screens::view(&login, &sources.settings);
            (Some(login.heading().to_owned()), vec![nothing(), nothing(), nothing(), screen])
        }
    };
    let frame = &sources.picker.frame;
    let names = [heading.clone().unwrap_or_default(), hud::place(frame), frame.name.clone()];
    let title = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(" · ");
    if let Some(mut window) = window.filter(|window| window.title != title) {
        window.title = title;
    }
    if tree.heading != heading {
        (tree.heading, tree.selected) = (heading, None);
    }
    tree.paint(&mut commands, layers);
}

impl Sources<'_, '_> {
    fn layers(&mut self, replica: &Replica, now: Time) -> Vec<View> {
        let (frame, on_pad) = (&self.picker.frame, self.actions.on_pad);
        let use_key = menu::control_name(&self.settings.keys, Action::Use, on_pad);
        let is_bare = self.picker.is_editing() || matches!(self.game_ui.modal, Some(Modal::Wardrobe));
        let has_pie = matches!(self.game_ui.modal, Some(Modal::Pie(_)));
        let tags = nameplates::view(&self.picker, replica, now, &self.candidates, &use_key)
            .hidden(is_bare || has_pie);
        let hud =
            Hud { replica, now, frame, keys: &self.settings.keys, on_pad, screen: self.picker.screen() };
        let is_aiming =
            self.aim.centred && (frame.armed || self.picker.is_inside_avatar() || self.game_ui.is_picking());
        let crosshair = is_aiming.then(|| hud::crosshair(self.picker.screen() / 2.0));
        let hud = hud.view(&mut self.game_ui, self.candidates.targeted()).maybe(crosshair).hidden(is_bare);

        let personal = replica.personal();
        // It is kept while something is over it, so that it stays scrolled as it was.
        let is_covered = is_bare
            || personal.dialog.is_some()
            || (self.game_ui.modal.is_some() && !self.game_ui.shows_history());
        let panel = personal.panel.as_ref().map_or_else(nothing, |panel| {
            panels::panel(panel).keyed(panel.title.as_deref().unwrap_or_default()).hidden(is_covered)
        });
        let heading = self.game_ui.heading(replica).unwrap_or_default();
        let front = self.front(replica, now, if on_pad { &use_key } else { "Click" });
        vec![
            tags,
            hud,
            panel,
            front.unwrap_or_else(nothing).keyed(&heading),
            hud::alerts(&self.game_ui, frame),
        ]
    }

    fn front(&self, replica: &Replica, now: Time, pick_key: &str) -> Option<View> {
        match &self.game_ui.modal {
            _ if self.game_ui.shows_history() => None,
            Some(Modal::Pie(pie)) => Some(pie.view(replica, now, self.picker.screen())),
            Some(Modal::Prompt(prompt)) => Some(prompt.view(pick_key)),
            Some(Modal::Holdings) => Some(panels::carried(replica)),
            Some(Modal::Menu(page)) => {
                Some(menu::view(*page, &self.settings, wardrobe::of(replica).is_some()))
            }
            Some(Modal::Wardrobe) => wardrobe::view(replica, now),
            Some(Modal::History) | None => replica.personal().dialog.as_ref().map(panels::dialog),
        }
    }
}
