//! The interface's colours and sizes of text.

use super::style::Rgba;

pub const INK: Rgba = Rgba::rgb(0.96, 0.96, 0.94);
pub const MUTED: Rgba = Rgba::rgb(0.68, 0.72, 0.78);
pub const ACCENT: Rgba = Rgba::rgb(1.0, 0.82, 0.38);
pub const GOOD: Rgba = Rgba::rgb(0.42, 0.86, 0.52);
pub const BAD: Rgba = Rgba::rgb(1.0, 0.58, 0.52);
pub const DIM: Rgba = Rgba::rgb(0.5, 0.54, 0.61);
pub const PANEL: Rgba = Rgba::rgb(0.05, 0.07, 0.11).with_alpha(0.995);
/// Behind what stays on screen during play.
pub const GLASS: Rgba = Rgba::rgb(0.04, 0.06, 0.1).with_alpha(0.95);
/// Takes the place of glass on a phone, where the interface covers more of the world.
pub(super) const THIN_GLASS: Rgba = GLASS.with_alpha(0.78);
pub const RIM: Rgba = Rgba::rgb(0.25, 0.3, 0.41);
/// Behind a row of a list.
pub const STRIPE: Rgba = Rgba::rgb(0.1, 0.13, 0.19);
/// Behind typed text, and the empty part of a bar.
pub const WELL: Rgba = Rgba::rgb(0.02, 0.03, 0.05);
pub const BUTTON: Rgba = Rgba::rgb(0.16, 0.23, 0.37);
pub const CHOSEN: Rgba = Rgba::rgb(0.17, 0.42, 0.72);
pub const KEY: Rgba = Rgba::rgb(0.27, 0.3, 0.38);
/// Behind an error.
pub const ALERT: Rgba = Rgba::rgb(0.36, 0.1, 0.1);

pub const TITLE: f32 = 19.0;
pub const BODY: f32 = 15.0;
pub const SMALL: f32 = 13.0;

/// A colour of the game's.
pub(super) fn color([red, green, blue, _]: [u8; 4]) -> Rgba {
    Rgba([red, green, blue, u8::MAX])
}
