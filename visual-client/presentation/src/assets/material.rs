//! How a surface takes the light, in the terms of glTF's metal and roughness model.

use glam::Vec3;

use super::store::{Handle, TextureId};
use crate::color::Color;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    #[default]
    Opaque,
    /// Nothing is drawn where alpha is under this.
    Mask(f32),
    Blend,
}

/// Which sides of a triangle are drawn. From the front its corners go anticlockwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sides {
    #[default]
    Front,
    Back,
    Both,
}

/// Which of a renderer's shaders draws a material. All but the first are described in [`crate::outdoors`]. They use
/// only a material's sides, its alpha mode, and its base colour texture, which is [noise](super::patterns::outdoors).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shader {
    #[default]
    Surface,
    Land,
    Water,
    Sky,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TextureSlot {
    pub texture: Handle<TextureId>,
    /// Whether it follows the mesh's second set of coordinates.
    pub on_second_uvs: bool,
}

impl From<Handle<TextureId>> for TextureSlot {
    fn from(texture: Handle<TextureId>) -> Self {
        Self { texture, on_second_uvs: false }
    }
}

/// A surface's colour is the product of the base colour, its texture, the vertex colour and the instance's tint.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub shader: Shader,
    pub base_color: Color,
    pub base_color_texture: Option<TextureSlot>,
    /// In linear light, where 1 is the brightest that the screen shows.
    pub emissive: Vec3,
    pub emissive_texture: Option<TextureSlot>,
    pub metallic: f32,
    pub roughness: f32,
    pub metallic_roughness_texture: Option<TextureSlot>,
    pub normal_texture: Option<TextureSlot>,
    pub occlusion_texture: Option<TextureSlot>,
    /// What is not metal reflects 0.16 times the square of this, when seen head on.
    pub reflectance: f32,
    pub alpha_mode: AlphaMode,
    pub sides: Sides,
    /// Whether it shows its own colours, in any light.
    pub unlit: bool,
    pub fogged: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            shader: Shader::Surface,
            base_color: Color::WHITE,
            base_color_texture: None,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness_texture: None,
            normal_texture: None,
            occlusion_texture: None,
            reflectance: 0.5,
            alpha_mode: AlphaMode::Opaque,
            sides: Sides::Front,
            unlit: false,
            fogged: true,
        }
    }
}

impl Material {
    /// Base colour, glow, metal and roughness, normals, and occlusion.
    pub fn textures(&self) -> [Option<&TextureSlot>; 5] {
        [
            &self.base_color_texture,
            &self.emissive_texture,
            &self.metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
        ]
        .map(Option::as_ref)
    }
}
