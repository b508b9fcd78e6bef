//! Puts the whole interface together, from the back to the front, and names the window for what is open.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use dee_model::time::Time;
use dee_replica::Replica;

use super::game_ui::{Modal, Play};
use super::hud::{self, Hud};
use super::login::Door;
use super::painter::Canvas;
use super::pointing::{Candidates, Sight};
use super::view::{View, nothing};
use super::{login_screens, menu, nameplates, panels, wardrobe};
use crate::bindings::Action;
use crate::frame::Link;
use crate::input::{Actions, Aim};
use crate::settings::Settings;

/// The layers from this one on are screens, whose buttons keys and gamepads can reach.
pub(super) const FIRST_SCREEN: usize = 2;

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    sight: Sight<'w, 's>,
    play: ResMut<'w, Play>,
    settings: Res<'w, Settings>,
    candidates: Res<'w, Candidates>,
    actions: Res<'w, Actions>,
    aim: Res<'w, Aim>,
}

pub(super) fn draw(
    mut commands: Commands,
    mut sources: Sources,
    (link, door): (Option<Res<Link>>, Res<Door>),
    mut canvas: ResMut<Canvas>,
    window: Option<Single<&mut Window>>,
) {
    let (heading, layers) = match &link {
        Some(link) => link.with(|replica, now| (sources.play.heading(replica), sources.layers(replica, now))),
        None => {
            let screen = login_screens::view(&door, &sources.settings);
            (Some(door.heading().to_owned()), vec![nothing(), nothing(), nothing(), screen])
        }
    };
    let frame = &sources.sight.frame;
    let names = [heading.clone().unwrap_or_default(), hud::place(frame), frame.name.clone()];
    let title = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join(" · ");
    if let Some(mut window) = window.filter(|window| window.title != title) {
        window.title = title;
    }
    if canvas.heading != heading {
        (canvas.heading, canvas.selected) = (heading, None);
    }
    canvas.paint(&mut commands, layers);
}

impl Sources<'_, '_> {
    fn layers(&mut self, replica: &Replica, now: Time) -> Vec<View> {
        let (frame, on_pad) = (&self.sight.frame, self.actions.on_pad);
        let use_key = menu::control_name(&self.settings.keys, Action::Use, on_pad);
        let is_bare = self.sight.is_editing() || matches!(self.play.modal, Some(Modal::Wardrobe));
        let has_pie = matches!(self.play.modal, Some(Modal::Pie(_)));
        let tags = nameplates::view(&self.sight, replica, now, &self.candidates, &use_key)
            .hidden(is_bare || has_pie);
        let hud = Hud { replica, now, frame, keys: &self.settings.keys, on_pad, screen: self.sight.screen() };
        let is_aiming =
            self.aim.centred && (frame.armed || self.sight.is_inside_avatar() || self.play.is_picking());
        let crosshair = is_aiming.then(|| hud::crosshair(self.sight.screen() / 2.0));
        let hud = hud.view(&mut self.play, self.candidates.meant()).maybe(crosshair).hidden(is_bare);

        let personal = replica.personal();
        // It is kept while something is over it, so that it stays scrolled as it was.
        let is_covered =
            is_bare || personal.dialog.is_some() || (self.play.modal.is_some() && !self.play.shows_history());
        let panel = personal.panel.as_ref().map_or_else(nothing, |panel| {
            panels::panel(panel).keyed(panel.title.as_deref().unwrap_or_default()).hidden(is_covered)
        });
        let heading = self.play.heading(replica).unwrap_or_default();
        let front = self.front(replica, now, if on_pad { &use_key } else { "Click" });
        vec![tags, hud, panel, front.unwrap_or_else(nothing).keyed(&heading), hud::alerts(&self.play, frame)]
    }

    fn front(&self, replica: &Replica, now: Time, pick_key: &str) -> Option<View> {
        match &self.play.modal {
            _ if self.play.shows_history() => None,
            Some(Modal::Pie(pie)) => Some(pie.view(replica, now, self.sight.screen())),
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
