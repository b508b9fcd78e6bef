//! The material of everything but land, water and the sky: Bevy's own, tinted mesh by mesh, with a plain shading for
//! slow renderers.
//!
//! A tint is a mesh's tag and not a material, so things that differ only in colour are drawn together.

use bevy::asset::uuid_handle;
use bevy::mesh::{MeshTag, MeshVertexBufferLayoutRef, UvChannel};
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline, MeshPipelineKey,
};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;
use dee_presentation::draw_list::Paint;
use dee_presentation::quality::Quality;

use crate::host::Presenter;
use crate::schedule::FrameStage;

const SHADER: Handle<Shader> = uuid_handle!("6f1d3c52-8a47-4e0b-9c35-d27b5e90a1f4");
const MATTE_SHADER: Handle<Shader> = uuid_handle!("2c8e5b17-94d3-4a6f-b0e2-61f7d83c4a95");

pub(super) type Surface = ExtendedMaterial<StandardMaterial, Shading>;

/// What decides how every surface is shaded.
#[derive(Resource, Clone, Copy, PartialEq)]
pub(super) struct ShadingLevel {
    quality: Quality,
    has_point_lights: bool,
}

/// Which parts of the shader a surface needs. In software, a part costs as much skipped as run.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[bind_group_data(Shading)]
pub(super) struct Shading {
    plain: bool,
    shadows: bool,
    lamps: bool,
    textured: bool,
    glowing: bool,
    glows_on_second_set: bool,
    blended: bool,
    unlit: bool,
}

impl From<&Shading> for Shading {
    fn from(shading: &Self) -> Self {
        *shading
    }
}

impl Shading {
    fn of(material: &StandardMaterial, ShadingLevel { quality, has_point_lights }: ShadingLevel) -> Self {
        if !quality.is_plain() && !material.unlit {
            return Self::default();
        }
        Self {
            plain: true,
            shadows: quality.budget().shadows.is_some() && !material.unlit,
            lamps: has_point_lights && !material.unlit,
            textured: material.base_color_texture.is_some(),
            glowing: material.emissive_texture.is_some(),
            glows_on_second_set: material.emissive_channel == UvChannel::Uv1,
            blended: material.alpha_mode == AlphaMode::Blend,
            unlit: material.unlit,
        }
    }
}

impl MaterialExtension for Shading {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        pipeline: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let Self { plain, shadows, lamps, textured, glowing, glows_on_second_set, blended, unlit } =
            key.bind_group_data;
        let own_vertex = plain && !key.mesh_key.contains(MeshPipelineKey::MORPH_TARGETS);
        let names = ["PLAIN", "SHADOWS", "LAMPS", "TEXTURED", "GLOWING", "BLENDED", "UNLIT", "OWN_VERTEX"];
        let wanted = names
            .into_iter()
            .zip([plain, shadows, lamps, textured, glowing, blended, unlit, own_vertex])
            .chain([("GLOWS_ON_SECOND_SET", glows_on_second_set)]);
        if let Some(fragment) = pipeline.fragment.as_mut().filter(|fragment| fragment.shader == SHADER) {
            fragment.shader_defs.extend(wanted.filter(|(_, on)| *on).map(|(name, _)| name.into()));
            if own_vertex {
                (pipeline.vertex.shader, pipeline.vertex.shader_defs) =
                    (SHADER, fragment.shader_defs.clone());
            }
        }
        Ok(())
    }
}

/// A material for meshes that have positions, normals, texture coordinates and colours.
pub(super) fn surface(base: StandardMaterial, level: ShadingLevel) -> Surface {
    Surface { extension: Shading::of(&base, level), base }
}

pub(super) fn tag(Paint { tint: [red, green, blue], glow }: Paint) -> MeshTag {
    MeshTag(u32::from_le_bytes([red, green, blue, glow]))
}

pub(super) fn plugin(app: &mut App) {
    let shader = Shader::from_wgsl(include_str!("surface.wgsl"), "surface.wgsl");
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&SHADER, shader).expect("a UUID is always a valid id");
    let matte = Shader::from_wgsl(include_str!("matte.wgsl"), "matte.wgsl");
    shaders.insert(&MATTE_SHADER, matte).expect("a UUID is always a valid id");
    app.insert_resource(ShadingLevel { quality: Quality::Lowest, has_point_lights: false })
        .add_plugins(MaterialPlugin::<Surface>::default())
        .add_systems(Update, follow_quality.in_set(FrameStage::Draw));
}

fn follow_quality(
    presenter: Res<Presenter>,
    mut level: ResMut<ShadingLevel>,
    mut surfaces: ResMut<Assets<Surface>>,
) {
    let has_point_lights = presenter.draw_list().environment.has_point_lights;
    if level.set_if_neq(ShadingLevel { quality: presenter.quality(), has_point_lights }) {
        for (_, surface) in surfaces.iter_mut() {
            surface.extension = Shading::of(&surface.base, *level);
        }
    }
}
