//! How a view is laid out and coloured: a subset of CSS flexbox, with `box-sizing: border-box`.
//!
//! It is serialised with CSS's names and values, less whatever is at its default. A number is a length in the
//! interface's units.

use glam::{FloatExt, Vec3};
use serde::{Serialize, Serializer};

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Red, green and blue in sRGB, and alpha. It is serialised as `#rrggbbaa`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "string"))]
pub struct Rgba(pub [u8; 4]);

impl Rgba {
    pub const NONE: Self = Self([0; 4]);
    pub const BLACK: Self = Self::rgb(0.0, 0.0, 0.0);
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);

    pub const fn rgb(red: f32, green: f32, blue: f32) -> Self {
        Self([byte(red), byte(green), byte(blue), u8::MAX])
    }

    pub const fn with_alpha(self, alpha: f32) -> Self {
        let [red, green, blue, _] = self.0;
        Self([red, green, blue, byte(alpha)])
    }

    /// This share of the way to another colour, alpha included.
    pub(super) fn mixed(self, other: Self, share: f32) -> Self {
        let part = |at: usize| f32::from(self.0[at]).lerp(other.0[at].into(), share).round() as u8;
        Self(std::array::from_fn(part))
    }

    /// With this share of its alpha.
    pub(super) fn faded(self, share: f32) -> Self {
        self.with_alpha(self.alpha() * share)
    }

    pub(super) fn alpha(self) -> f32 {
        f32::from(self.0[3]) / 255.0
    }

    /// Whether they differ in nothing but alpha.
    pub(super) fn is_like(self, other: Self) -> bool {
        self.0[..3] == other.0[..3]
    }

    /// The contrast ratio, from 1 to 21, as WCAG defines it but for a cheaper gamma.
    pub fn contrast(self, other: Self) -> f32 {
        let luminance = |Self([red, green, blue, _])| {
            let gamma = Vec3::new(red.into(), green.into(), blue.into()) / 255.0;
            (gamma * gamma * (0.75 + 0.25 * gamma)).dot(Vec3::new(0.2126, 0.7152, 0.0722)) + 0.05
        };
        let ratio = luminance(self) / luminance(other);
        ratio.max(ratio.recip())
    }
}

const fn byte(share: f32) -> u8 {
    (share * 255.0 + 0.5) as u8
}

impl Serialize for Rgba {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("#{:08x}", u32::from_be_bytes(self.0)))
    }
}

/// It is serialised as a number of units, or as text such as `50%` or `auto`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify), tsify(type = "number | string"))]
pub enum Length {
    #[default]
    Auto,
    Units(f32),
    Percent(f32),
}

impl Serialize for Length {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Auto => out.serialize_str("auto"),
            Self::Units(units) => out.serialize_f32(units),
            Self::Percent(percent) => out.collect_str(&format_args!("{percent}%")),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum FlexDirection {
    #[default]
    Row,
    RowReverse,
    Column,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum AlignItems {
    #[default]
    Stretch,
    FlexStart,
    Center,
    FlexEnd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "kebab-case")]
pub enum JustifyContent {
    #[default]
    FlexStart,
    Center,
    FlexEnd,
    SpaceBetween,
}

/// Where a view that has left the flow is put.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Position {
    /// From the top left of its parent.
    pub point: [f32; 2],
    /// The point of the view that is put there, from (0, 0) at its top left to (1, 1).
    pub anchor: [f32; 2],
    /// Clockwise about its middle, in radians.
    pub turn: f32,
}

/// Every view is a flex container, and is the parent that its children's positions are measured from.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Style {
    /// `display: none`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flex_direction: FlexDirection,
    /// `flex-wrap: wrap`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wraps: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub align_items: AlignItems,
    #[serde(default, skip_serializing_if = "is_default")]
    pub justify_content: JustifyContent,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gap: f32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flex_grow: f32,
    /// `flex-shrink: 0`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rigid: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flex_basis: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub width: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub height: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_width: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_height: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_width: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_height: Length,
    /// Its width over its height, or 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aspect_ratio: f32,
    /// Top, right, bottom and left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub padding: [f32; 4],
    /// Top, right, bottom and left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub margin: [f32; 4],
    /// `overflow: hidden`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clips: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub background_color: Rgba,
    #[serde(default, skip_serializing_if = "is_default")]
    pub border_color: Rgba,
    #[serde(default, skip_serializing_if = "is_default")]
    pub border_width: f32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub border_radius: f32,
}
