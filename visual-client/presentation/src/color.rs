//! Colours, as a designer writes them and as a shader needs them.

use glam::{FloatExt, Vec3, Vec4};

/// The colour of a sensor's water, unless its look has one.
pub(crate) const POOL_COLOR: [u8; 4] = [24, 96, 134, 255];

/// An sRGB colour with straight alpha. Each channel is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    pub red: f32,
    pub green: f32,
    pub blue: f32,
    pub alpha: f32,
}

impl Color {
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);
    pub const BLACK: Self = Self::rgb(0.0, 0.0, 0.0);
    pub const NONE: Self = Self::rgba(0.0, 0.0, 0.0, 0.0);

    pub const fn rgb(red: f32, green: f32, blue: f32) -> Self {
        Self::rgba(red, green, blue, 1.0)
    }

    pub const fn rgba(red: f32, green: f32, blue: f32, alpha: f32) -> Self {
        Self { red, green, blue, alpha }
    }

    /// An opaque colour from its hue in degrees, and its saturation and lightness from 0 to 1.
    pub fn hsl(hue_degrees: f32, saturation: f32, lightness: f32) -> Self {
        let chroma = saturation * lightness.min(1.0 - lightness);
        let channel = |offset: f32| {
            let twelfths = (offset + hue_degrees / 30.0).rem_euclid(12.0);
            lightness - chroma * (twelfths - 3.0).min(9.0 - twelfths).clamp(-1.0, 1.0)
        };
        Self::rgb(channel(0.0), channel(8.0), channel(4.0))
    }

    pub fn from_u8_array(channels: [u8; 4]) -> Self {
        let [red, green, blue, alpha] = channels.map(|channel| f32::from(channel) / 255.0);
        Self { red, green, blue, alpha }
    }

    pub fn to_u8_array(self) -> [u8; 4] {
        self.to_array().map(|channel| (channel.clamp(0.0, 1.0) * 255.0).round() as u8)
    }

    pub const fn to_array(self) -> [f32; 4] {
        [self.red, self.green, self.blue, self.alpha]
    }

    /// The colour in linear light, with the same alpha.
    pub fn to_linear(self) -> Vec4 {
        let linear = |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
        Vec4::new(linear(self.red), linear(self.green), linear(self.blue), self.alpha)
    }

    pub const fn with_alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Interpolates the sRGB channels and alpha.
    pub fn mix(self, other: Self, share: f32) -> Self {
        Self {
            red: self.red.lerp(other.red, share),
            green: self.green.lerp(other.green, share),
            blue: self.blue.lerp(other.blue, share),
            alpha: self.alpha.lerp(other.alpha, share),
        }
    }

    /// The relative luminance, from 0 for black to 1 for white.
    pub fn luminance(self) -> f32 {
        self.to_linear().truncate().dot(Vec3::new(0.2126, 0.7152, 0.0722))
    }
}

impl Default for Color {
    fn default() -> Self {
        Self::WHITE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_convert_as_css_defines_them() {
        assert_eq!(Color::hsl(210.0, 0.5, 0.4).to_u8_array(), [51, 102, 153, 255]);
        assert_eq!(Color::from_u8_array([1, 128, 254, 7]).to_u8_array(), [1, 128, 254, 7]);
        assert!((Color::rgb(0.5, 0.5, 0.5).luminance() - 0.214).abs() < 1e-3);
    }
}
