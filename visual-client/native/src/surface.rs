//! The one kind of material: Bevy's own, tinted mesh by mesh, with a plain shading for slow renderers.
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

use crate::quality::Quality;

const SHADER: Handle<Shader> = uuid_handle!("6f1d3c52-8a47-4e0b-9c35-d27b5e90a1f4");

pub(crate) type Surface = ExtendedMaterial<StandardMaterial, Shading>;

/// Whether entities' lights shine. In software each costs as much as all other shading, and by day adds little.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
pub(crate) struct PointLightsOn(pub(crate) bool);

/// Which parts of the shader a surface needs. In software, a part costs as much skipped as run.
#[derive(Asset, AsBindGroup, TypePath, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[bind_group_data(Shading)]
pub(crate) struct Shading {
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
    fn of(material: &StandardMaterial, quality: Quality, point_lights: PointLightsOn) -> Self {
        if !quality.is_plain() && !material.unlit {
            return Self::default();
        }
        Self {
            plain: true,
            shadows: quality.budget().shadows.is_some() && !material.unlit,
            lamps: point_lights.0 && !material.unlit,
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
pub(crate) fn surface(base: StandardMaterial, quality: Quality, point_lights: PointLightsOn) -> Surface {
    Surface { extension: Shading::of(&base, quality, point_lights), base }
}

/// Multiplies a mesh's colours by `tint`, and makes it shine by a share of them.
pub(crate) fn tag(tint: Srgba, glow: f32) -> MeshTag {
    MeshTag(u32::from_le_bytes(tint.with_alpha(glow).to_u8_array()))
}

pub(crate) fn plugin(app: &mut App) {
    let shader = Shader::from_wgsl(include_str!("surface.wgsl"), "surface.wgsl");
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&SHADER, shader).expect("a UUID is always a valid id");
    app.init_resource::<PointLightsOn>().add_plugins(MaterialPlugin::<Surface>::default()).add_systems(
        PostUpdate,
        follow_quality.run_if(resource_changed::<Quality>.or_else(resource_changed::<PointLightsOn>)),
    );
}

fn follow_quality(
    quality: Res<Quality>,
    point_lights: Res<PointLightsOn>,
    mut surfaces: ResMut<Assets<Surface>>,
) {
    for (_, surface) in surfaces.iter_mut() {
        surface.extension = Shading::of(&surface.base, *quality, *point_lights);
    }
}
