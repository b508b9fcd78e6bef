//! The key to the overlay of zones and nodes.

use super::screen::Screen;
use super::style::{AlignItems, Rgba};
use super::theme::{self, ACCENT, BODY, INK, SMALL};
use super::view::{View, column, row, text};
use super::widgets::{dot, note};
use crate::frame::Frame;
use crate::overlay;

const MARKS: &str = "Colour: the body's owner\nOutline: a node with its ghost\nThin line: between zones\n\
                     Thick line: between nodes";
/// Room for the menu's button above it.
const TOP: f32 = 56.0;

pub(super) fn view(frame: &Frame, screen: Screen) -> Option<View> {
    let legend = overlay::legend(frame)?;
    let nodes = legend.nodes.iter().map(|node| {
        let counts = format!("{}   owns {}, ghosts {}", node.name, node.owned, node.ghosts);
        row(8.0).children([dot(Rgba(node.color), 10.0), text(counts, SMALL, INK).unbroken()])
    });
    let zone = text(format!("Zone {}", legend.zone), BODY, ACCENT).unbroken();
    let card = column(4.0).padded(14.0, 11.0).filled(theme::PANEL, 8.0);
    let corner = screen.view().aligned(AlignItems::FlexEnd).styled(|style| style.padding[0] = TOP);
    Some(corner.child(card.child(zone).children(nodes).child(note(MARKS).unbroken())))
}
