//! Keeps Bevy's copy of each of the asset library's meshes, materials and textures.

use bevy::ecs::system::SystemParam;
use bevy::mesh::UvChannel;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use bevy::render::renderer::RenderAdapterInfo;
use dee_presentation::assets::{self, MaterialId, MeshId, Preparer, Sides, Texture, TextureId, TextureSlot};
use wgpu_types::DeviceType;

use super::outdoors::OutdoorMaterial;
use super::surface::{ShadingLevel, Surface, surface};
use super::{images, meshes};

/// Does the slow part of converting a model while it is being decoded.
pub(crate) struct GpuPreparer;

impl Preparer for GpuPreparer {
    fn prepare_texture(&self, texture: &mut Texture) -> Result<(), String> {
        images::unpack(texture).map_err(|error| error.to_string())
    }

    fn prepare_normal_mapped(&self, mesh: &mut assets::Mesh, on_second_uvs: bool) {
        let uvs = if on_second_uvs { &mesh.second_uvs } else { &mesh.uvs };
        mesh.tangents = meshes::tangents(mesh, uvs).unwrap_or_default();
    }
}

#[derive(Clone)]
pub(super) enum AnyMaterial {
    Surface(Handle<Surface>),
    Outdoor(Handle<OutdoorMaterial>),
}

#[derive(Resource, Default)]
pub(super) struct Uploads {
    meshes: HashMap<MeshId, Handle<Mesh>>,
    materials: HashMap<MaterialId, AnyMaterial>,
    textures: HashMap<TextureId, Handle<Image>>,
}

impl Uploads {
    pub(super) fn mesh(&self, id: MeshId) -> Option<Handle<Mesh>> {
        self.meshes.get(&id).cloned()
    }

    pub(super) fn material(&self, id: MaterialId) -> Option<AnyMaterial> {
        self.materials.get(&id).cloned()
    }
}

#[derive(SystemParam)]
pub(crate) struct Uploader<'w> {
    uploads: ResMut<'w, Uploads>,
    pub(super) meshes: ResMut<'w, Assets<Mesh>>,
    images: ResMut<'w, Assets<Image>>,
    surfaces: ResMut<'w, Assets<Surface>>,
    outdoors: ResMut<'w, Assets<OutdoorMaterial>>,
    shading: Res<'w, ShadingLevel>,
    adapter: Res<'w, RenderAdapterInfo>,
}

impl Uploader<'_> {
    pub(crate) fn add_mesh(&mut self, id: MeshId, mesh: assets::Mesh) {
        self.uploads.meshes.insert(id, self.meshes.add(meshes::convert(mesh)));
    }

    pub(crate) fn add_texture(&mut self, id: TextureId, texture: Texture) {
        if let Some(image) = images::convert(texture, self.adapter.device_type != DeviceType::Cpu) {
            self.uploads.textures.insert(id, self.images.add(image));
        }
    }

    pub(crate) fn add_material(&mut self, id: MaterialId, material: &assets::Material) {
        let texture = |slot: &Option<TextureSlot>| self.texture(slot.as_ref()?.texture.id());
        if material.shader != assets::Shader::Surface {
            let outdoor = OutdoorMaterial::new(material, texture(&material.base_color_texture));
            self.uploads.materials.insert(id, AnyMaterial::Outdoor(self.outdoors.add(outdoor)));
            return;
        }
        let channel = |slot: &Option<TextureSlot>| {
            if slot.as_ref().is_some_and(|slot| slot.on_second_uvs) { UvChannel::Uv1 } else { UvChannel::Uv0 }
        };
        let handle = self.surface(StandardMaterial {
            base_color: Srgba::from_f32_array(material.base_color.to_array()).into(),
            base_color_texture: texture(&material.base_color_texture),
            base_color_channel: channel(&material.base_color_texture),
            emissive: LinearRgba::from_vec3(material.emissive),
            emissive_texture: texture(&material.emissive_texture),
            emissive_channel: channel(&material.emissive_texture),
            metallic: material.metallic,
            perceptual_roughness: material.roughness,
            metallic_roughness_texture: texture(&material.metallic_roughness_texture),
            metallic_roughness_channel: channel(&material.metallic_roughness_texture),
            normal_map_texture: texture(&material.normal_texture),
            normal_map_channel: channel(&material.normal_texture),
            occlusion_texture: texture(&material.occlusion_texture),
            occlusion_channel: channel(&material.occlusion_texture),
            reflectance: material.reflectance,
            alpha_mode: match material.alpha_mode {
                assets::AlphaMode::Opaque => AlphaMode::Opaque,
                assets::AlphaMode::Mask(cutoff) => AlphaMode::Mask(cutoff),
                assets::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: material.sides == Sides::Both,
            cull_mode: match material.sides {
                Sides::Front => Some(Face::Back),
                Sides::Back => Some(Face::Front),
                Sides::Both => None,
            },
            unlit: material.unlit,
            fog_enabled: material.fogged,
            ..default()
        });
        self.uploads.materials.insert(id, AnyMaterial::Surface(handle));
    }

    pub(crate) fn remove_mesh(&mut self, id: MeshId) {
        self.uploads.meshes.remove(&id);
    }

    pub(crate) fn remove_material(&mut self, id: MaterialId) {
        self.uploads.materials.remove(&id);
    }

    pub(crate) fn remove_texture(&mut self, id: TextureId) {
        self.uploads.textures.remove(&id);
    }

    pub(super) fn texture(&self, id: TextureId) -> Option<Handle<Image>> {
        self.uploads.textures.get(&id).cloned()
    }

    pub(super) fn surface(&mut self, material: StandardMaterial) -> Handle<Surface> {
        self.surfaces.add(surface(material, *self.shading))
    }
}
