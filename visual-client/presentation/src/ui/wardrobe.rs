//! The avatar maker: the colours and parts that the avatar's type offers.

use dee_model::look::Wardrobe;
use dee_model::time::Time;
use dee_model::tr;
use dee_replica::Replica;

use super::labels;
use super::role::Role;
use super::screen::Screen;
use super::style::{JustifyContent, Length};
use super::theme;
use super::ui_action::{UiAction, WardrobeChoice};
use super::view::{View, column, row};
use super::widgets::{note, option, pressable, primary, scrolling, window};

pub(super) const HEADING: &str = tr!("Your avatar");
/// The most colours, parts, or choices for one part, that are drawn. The rest are not offered.
const MAX_CHOICES: usize = 64;

/// The avatar's wardrobe, if there is anything in it.
pub(super) fn of(replica: &Replica) -> Option<&Wardrobe> {
    let wardrobe = &replica.type_of(replica.avatar()?)?.visual.as_ref()?.wardrobe;
    Some(wardrobe).filter(|it| !it.colors.is_empty() || !it.parts.is_empty())
}

pub(super) fn view(replica: &Replica, now: Time, screen: Screen) -> Option<View> {
    let (wardrobe, worn) = (of(replica)?, replica.look(replica.avatar()?, now)?);
    let section = |name: &str, choices: Vec<View>| {
        let (name, is_empty) = (labels::title(name), choices.is_empty());
        let section = column(5.0).styled(|style| style.margin[2] = 6.0).child(note(&name));
        section.child(row(5.0).flowing().role(Role::Group { name }).children(choices)).hidden(is_empty)
    };
    let colors = wardrobe.colors.iter().take(MAX_CHOICES).enumerate().map(|(index, &color)| {
        let swatch = pressable(UiAction::Wear(WardrobeChoice::Color(index)))
            .named(tr!("Colour {n}", n = index + 1))
            .chosen(worn.color == Some(color))
            .sized(36.0, 36.0)
            .filled(theme::color(color), 22.0)
            .round();
        swatch.edged(if worn.color == Some(color) { theme::INK } else { theme::PANEL }, 3.0)
    });
    let parts = wardrobe.parts.iter().take(MAX_CHOICES).map(|(part, choices)| {
        let worn = worn.parts.get(part).and_then(Option::as_ref);
        let wear = |choice: &str| UiAction::Wear(WardrobeChoice::Part(part.clone(), choice.to_owned()));
        let choices = choices.iter().take(MAX_CHOICES);
        let choices = choices.map(|(name, it)| option(&labels::title(name), worn == Some(it), wear(name)));
        section(part, [option(tr!("None"), worn.is_none(), wear(""))].into_iter().chain(choices).collect())
    });
    let sections = scrolling([section(tr!("Colour"), colors.collect())].into_iter().chain(parts));
    let width = if screen.touch && !screen.is_narrow() { (screen.size.x / 2.0).min(360.0) } else { 360.0 };
    let sheet = window(HEADING, width).children([sections, primary(tr!("Done"), UiAction::Close)]);
    // The camera puts the avatar on the right, or at the top of an upright screen.
    Some(if screen.size.x < screen.size.y {
        let sheet = sheet.styled(|style| style.max_height = Length::Percent(52.0));
        screen.view().centred().justified(JustifyContent::FlexEnd).child(sheet)
    } else {
        let inset = if screen.touch { screen.margin() } else { screen.size.x * 0.08 };
        screen.view().justified(JustifyContent::Center).styled(|style| style.padding[3] = inset).child(sheet)
    })
}
