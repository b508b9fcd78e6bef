//! The key to the overlay of zones and nodes.

use dee_model::tr;

use super::screen::Screen;
use super::style::{AlignItems, Rgba};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::view::{View, column, row, text};
use super::widgets::{dot, note};
use crate::frame::Frame;
use crate::overlay;

const MARKS: [&str; 4] = [
    tr!("Colour: the body's owner"),
    tr!("Outline: a node with its ghost"),
    tr!("Thin line: between zones"),
    tr!("Thick line: between nodes"),
];
/// Room for the menu's button above it.
const TOP: f32 = 56.0;

pub(super) fn view(frame: &Frame, screen: Screen) -> Option<View> {
    let legend = overlay::legend(frame)?;
    let nodes = legend.nodes.iter().map(|node| {
        let counts = tr!(
            "{node}   owns {owned}, ghosts {ghosts}",
            node = node.name,
            owned = node.owned,
            ghosts = node.ghosts
        );
        row(8.0).children([dot(Rgba(node.color), 10.0), text(counts, SMALL, INK).unbroken()])
    });
    let zone = text(tr!("Zone {zone}", zone = legend.zone), BODY, ACCENT).unbroken();
    let card = column(4.0).padded(14.0, 11.0).filled(theme::PANEL, 8.0);
    let corner = screen.view().aligned(AlignItems::FlexEnd).styled(|style| style.padding[0] = TOP);
    Some(corner.child(
        card.child(zone).children(nodes).child(column(0.0).children(MARKS.map(|mark| note(mark).unbroken()))),
    ))
}
