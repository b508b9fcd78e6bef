//! Colours.

/// Red, green, blue and opacity, in sRGB.
pub type Color = [u8; 4];
