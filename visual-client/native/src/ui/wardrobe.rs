//! The avatar maker: the colours and parts that the avatar's type offers.

use bevy::prelude::*;
use dee_model::look::Wardrobe;
use dee_model::time::Time;
use dee_replica::Replica;

use super::labels;
use super::ui_action::{UiAction, WardrobeChoice};
use super::view::{View, column, row};
use super::widgets::{note, option, pressable, screen, scrolling, window};
use crate::theme;

pub(super) const HEADING: &str = "Your avatar";
/// The most colours, parts, or choices for one part, that are drawn. The rest are not offered.
const MAX_CHOICES: usize = 64;

/// The avatar's wardrobe, if there is anything in it.
pub(super) fn of(replica: &Replica) -> Option<&Wardrobe> {
    let wardrobe = &replica.type_of(replica.avatar()?)?.visual.as_ref()?.wardrobe;
    Some(wardrobe).filter(|it| !it.colors.is_empty() || !it.parts.is_empty())
}

pub(super) fn view(replica: &Replica, now: Time) -> Option<View> {
    let (wardrobe, worn) = (of(replica)?, replica.look(replica.avatar()?, now)?);
    let section = |name: &str, choices: Vec<View>| {
        let section = column(5.0).hidden(choices.is_empty()).with_layout(|node| node.margin.bottom = px(6));
        section.children([note(labels::title(name)), row(5.0).flowing().children(choices)])
    };
    let colors = wardrobe.colors.iter().take(MAX_CHOICES).enumerate().map(|(index, &color)| {
        let swatch = pressable(UiAction::Wear(WardrobeChoice::Color(index)))
            .sized(36.0, 36.0)
            .filled(theme::color(color), 18.0);
        swatch.edged(if worn.color == Some(color) { theme::INK } else { theme::PANEL }, 3.0)
    });
    let parts = wardrobe.parts.iter().take(MAX_CHOICES).map(|(part, choices)| {
        let worn = worn.parts.get(part).and_then(Option::as_ref);
        let wear = |choice: &str| UiAction::Wear(WardrobeChoice::Part(part.clone(), choice.to_owned()));
        let choices = choices.iter().take(MAX_CHOICES);
        let choices = choices.map(|(name, it)| option(&labels::title(name), worn == Some(it), wear(name)));
        section(part, [option("None", worn.is_none(), wear(""))].into_iter().chain(choices).collect())
    });
    let sections = scrolling([section("colour", colors.collect())].into_iter().chain(parts));
    let sheet =
        window(HEADING, 360.0).children([sections, option("Done", true, UiAction::Close).padded(16.0, 7.0)]);
    let side = screen()
        .with_layout(|node| (node.justify_content, node.padding.left) = (JustifyContent::Center, percent(8)));
    Some(side.child(sheet))
}
