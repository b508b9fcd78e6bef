//! What all drawables are drawn with in one frame, and what they are drawn into.

use super::culling::Culling;
use super::lights::Lights;
use super::posing::Poser;
use super::sprites::Sprites;
use super::view_edge::ViewEdge;
use crate::audio::Audio;
use crate::draw_list::DrawList;
use crate::frame::Frame;
use crate::highlight::Highlight;
use crate::overlay::OverlayMarks;

pub(super) struct DrawContext<'a> {
    pub(super) frame: &'a Frame,
    pub(super) highlight: &'a Highlight,
    pub(super) overlay: &'a OverlayMarks,
    pub(super) culling: Culling,
    pub(super) edge: ViewEdge<'a>,
    pub(super) hides_avatar: bool,
    pub(super) has_shadows: bool,
    /// Whether the frame's origin has moved since the last.
    pub(super) has_shifted: bool,
    pub(super) poser: &'a mut Poser,
    pub(super) lights: &'a mut Lights,
    pub(super) sprites: &'a mut Sprites,
    pub(super) audio: &'a mut Audio,
    pub(super) list: &'a mut DrawList,
}
