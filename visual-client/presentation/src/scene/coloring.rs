//! What is done to an entity's own colours in one frame.

use crate::color::Color;
use crate::draw_list::Paint;

const LIT_GLOW: f32 = 0.22;
/// A tint also glows, or white would change nothing.
const TINT_GLOW: f32 = 0.3;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Coloring {
    /// A timeline's colour, whose alpha is how much of it there is.
    pub(super) tint: Option<Color>,
    /// The overlay's colour, which replaces the look's.
    pub(super) overlaid: Option<[u8; 4]>,
    pub(super) is_lit: bool,
}

impl Coloring {
    /// The paint of a mesh. `look_color` is `None` if the mesh does not take its look's colour.
    pub(super) fn paint(&self, look_color: Option<[u8; 4]>) -> Paint {
        let own = look_color.map_or([u8::MAX; 4], |color| self.overlaid.unwrap_or(color));
        let color =
            self.tint.map_or(own, |tint| Color::from_u8_array(own).mix(tint, tint.alpha).to_u8_array());
        let glow =
            self.tint.map_or(0.0, |tint| tint.alpha * TINT_GLOW) + if self.is_lit { LIT_GLOW } else { 0.0 };
        Paint { glow: (glow * 255.0 + 0.5) as u8, ..Paint::tinted(color) }
    }
}
