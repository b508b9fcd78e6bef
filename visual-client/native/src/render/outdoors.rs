//! The materials of land, water and the sky.

use bevy::asset::uuid_handle;
use bevy::mesh::{MeshVertexAttribute, MeshVertexBufferLayoutRef, VertexFormat};
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError};
use bevy::shader::ShaderRef;
use dee_presentation::assets::{self, Sides};
use dee_presentation::outdoors::Outdoors;

use crate::host::Presenter;
use crate::schedule::FrameStage;

const SHADER: Handle<Shader> = uuid_handle!("b3a7e1c4-5d92-4f68-8e1b-7c40a9d2f365");

/// The attributes of [`assets::Mesh::coarser`].
pub(super) const COARSER: [MeshVertexAttribute; 3] = [
    MeshVertexAttribute::new("Coarser_Offset", 0x0dee_0001, VertexFormat::Float32x4),
    MeshVertexAttribute::new("Coarser_Shape", 0x0dee_0002, VertexFormat::Float32x4),
    MeshVertexAttribute::new("Coarser_Color", 0x0dee_0003, VertexFormat::Float32x4),
];

#[derive(Asset, AsBindGroup, TypePath, Clone)]
#[bind_group_data(Variant)]
pub(super) struct OutdoorMaterial {
    #[uniform(0)]
    rows: [Vec4; Outdoors::ROWS],
    /// Its colour, and then where it starts and ends. A vertex shader cannot read Bevy's own.
    #[uniform(0)]
    fog: [Vec4; 2],
    #[texture(1)]
    #[sampler(2)]
    noise: Option<Handle<Image>>,
    is_blended: bool,
    variant: Variant,
}

/// Which parts of the shader are built.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    shader: assets::Shader,
    is_two_sided: bool,
    shadows: bool,
    lamps: bool,
    clustered: bool,
}

impl From<&OutdoorMaterial> for Variant {
    fn from(material: &OutdoorMaterial) -> Self {
        material.variant
    }
}

impl OutdoorMaterial {
    pub(super) fn new(material: &assets::Material, noise: Option<Handle<Image>>) -> Self {
        let variant =
            Variant { shader: material.shader, is_two_sided: material.sides == Sides::Both, ..default() };
        Self {
            rows: default(),
            fog: default(),
            noise,
            is_blended: material.alpha_mode == assets::AlphaMode::Blend,
            variant,
        }
    }
}

impl Material for OutdoorMaterial {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        if self.is_blended { AlphaMode::Blend } else { AlphaMode::Opaque }
    }

    fn enable_prepass() -> bool {
        false
    }

    fn enable_shadows() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        pipeline: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let Variant { shader, is_two_sided, shadows, lamps, clustered } = key.bind_group_data;
        let (name, attribute_count) = match shader {
            assets::Shader::Sky => ("SKY", 1),
            assets::Shader::Water => ("WATER", 7),
            assets::Shader::Land | assets::Shader::Surface => ("LAND", 7),
        };
        let usual =
            [Mesh::ATTRIBUTE_POSITION, Mesh::ATTRIBUTE_NORMAL, Mesh::ATTRIBUTE_UV_0, Mesh::ATTRIBUTE_COLOR];
        let attributes = (0..attribute_count).zip(usual.iter().chain(&COARSER));
        let attributes = Vec::from_iter(attributes.map(|(location, it)| it.at_shader_location(location)));
        pipeline.vertex.buffers = vec![layout.0.get_layout(&attributes)?];
        if is_two_sided {
            pipeline.primitive.cull_mode = None;
        }
        if let Some(fragment) = &mut pipeline.fragment {
            let wanted = [(name, true), ("SHADOWS", shadows), ("LAMPS", lamps), ("CLUSTERED", clustered)];
            fragment
                .shader_defs
                .extend(wanted.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.into()));
            pipeline.vertex.shader_defs.clone_from(&fragment.shader_defs);
        }
        Ok(())
    }
}

pub(super) fn plugin(app: &mut App) {
    let shader = Shader::from_wgsl(include_str!("outdoors.wgsl"), "outdoors.wgsl");
    let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
    shaders.insert(&SHADER, shader).expect("a UUID is always a valid id");
    app.add_plugins(MaterialPlugin::<OutdoorMaterial>::default())
        .add_systems(Update, update.in_set(FrameStage::Draw).after(super::instances::apply_changes));
}

fn update(presenter: Res<Presenter>, mut materials: ResMut<Assets<OutdoorMaterial>>) {
    let (environment, quality) = (&presenter.draw_list().environment, presenter.quality());
    for (_, material) in materials.iter_mut() {
        material.rows = environment.outdoors.rows().map(Vec4::from);
        let fog = environment.fog;
        material.fog = [fog.color.extend(1.0), Vec4::new(fog.start_m, fog.end_m, 0.0, 0.0)];
        if material.variant.shader == assets::Shader::Land {
            material.variant.shadows = quality.budget().shadows.is_some();
            material.variant.lamps = environment.has_point_lights;
            material.variant.clustered = !quality.is_plain();
        }
    }
}
