//! An image, and how a surface samples it.

use bytes::Bytes;

/// The coordinates (0, 0) are its top left corner, as in glTF. Its alpha is not premultiplied.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    pub width: u32,
    pub height: u32,
    pub pixels: Pixels,
    /// Whether it is sRGB, and not linear.
    pub is_color: bool,
    pub sampler: Sampler,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Pixels {
    /// A PNG or JPEG file, whose header has been checked.
    Encoded(Bytes),
    /// Four bytes a pixel, row by row from the top. A [`Preparer`](super::Preparer) may add mipmaps after them.
    Rgba(Vec<u8>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Wrap {
    #[default]
    Clamp,
    Repeat,
    Mirror,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Across and down.
    pub wrap: [Wrap; 2],
    /// Whether it shows square pixels when it is magnified.
    pub sharp: bool,
    /// The smallest mipmap that is sampled. Zero means that it needs none.
    pub max_mip_level: u8,
    /// Whether it is often seen at a slant, and so is worth anisotropic filtering where that is cheap.
    pub anisotropic: bool,
}
