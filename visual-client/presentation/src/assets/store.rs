//! Gives ids to what a renderer holds, and tells it when each is added and when the last handle to it has gone.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{fmt, mem};

use dee_model::asset::Hash;
use rustc_hash::FxHashMap;

use super::material::Material;
use super::mesh::{Aabb, Mesh};
use super::profile::Profile;
use super::sound::SoundFile;
use super::texture::{Sampler, Texture};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaterialId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextureId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoundId(pub u32);

/// What an id stands for never changes, and no id is used twice. A texture is added before the materials that use
/// it, and removed after them.
#[derive(Debug)]
pub enum AssetChange {
    AddMesh(MeshId, Box<Mesh>),
    AddMaterial(MaterialId, Box<Material>),
    AddTexture(TextureId, Texture),
    AddSound(SoundId, SoundFile),
    RemoveMesh(MeshId),
    RemoveMaterial(MaterialId),
    RemoveTexture(TextureId),
    RemoveSound(SoundId),
}

type Changes = Mutex<Vec<AssetChange>>;

/// Keeps something in the renderer for as long as a clone of it is held.
#[derive(Clone)]
pub struct Handle<Id> {
    id: Id,
    lease: Arc<Lease>,
}

impl<Id: Copy> Handle<Id> {
    pub fn id(&self) -> Id {
        self.id
    }
}

impl<Id: PartialEq> PartialEq for Handle<Id> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<Id: fmt::Debug> fmt::Debug for Handle<Id> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(formatter)
    }
}

struct Lease {
    removal: Option<AssetChange>,
    changes: Weak<Changes>,
    _textures: Vec<Handle<TextureId>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(changes) = self.changes.upgrade() {
            changes.lock().unwrap_or_else(PoisonError::into_inner).extend(self.removal.take());
        }
    }
}

/// One mesh with its material.
#[derive(Clone, Debug)]
pub struct Submesh {
    pub mesh: Handle<MeshId>,
    pub material: Handle<MaterialId>,
    pub bounds: Aabb,
    pub profile: Arc<Profile>,
    /// Whether it takes its look's colour.
    pub tinted: bool,
    pub casts_shadow: bool,
}

/// The hash of a texture's file, whether it holds colours, and how it is sampled.
type TextureKey = (Hash, bool, Sampler);

#[derive(Default)]
pub struct AssetStore {
    changes: Arc<Changes>,
    last_id: u32,
    shared_textures: FxHashMap<TextureKey, (TextureId, Weak<Lease>)>,
}

impl AssetStore {
    pub fn add_mesh(&mut self, mesh: Mesh) -> Handle<MeshId> {
        let id = MeshId(self.next_id());
        self.add(id, AssetChange::AddMesh(id, mesh.into()), AssetChange::RemoveMesh(id), Vec::new())
    }

    pub fn add_material(&mut self, material: Material) -> Handle<MaterialId> {
        let id = MaterialId(self.next_id());
        let textures = material.textures().into_iter().flatten().map(|slot| slot.texture.clone()).collect();
        self.add(id, AssetChange::AddMaterial(id, material.into()), AssetChange::RemoveMaterial(id), textures)
    }

    pub fn add_texture(&mut self, texture: Texture) -> Handle<TextureId> {
        let id = TextureId(self.next_id());
        self.add(id, AssetChange::AddTexture(id, texture), AssetChange::RemoveTexture(id), Vec::new())
    }

    /// A submesh that is tinted and casts a shadow.
    pub fn add_submesh(&mut self, mesh: Mesh, material: Handle<MaterialId>) -> Submesh {
        let bounds = mesh.bounds();
        Submesh {
            bounds,
            profile: Profile::of(&mesh, bounds).into(),
            mesh: self.add_mesh(mesh),
            material,
            tinted: true,
            casts_shadow: true,
        }
    }

    /// Many models use one palette, which a renderer then needs only once.
    pub(super) fn add_shared_texture(&mut self, file: Hash, texture: Texture) -> Handle<TextureId> {
        let key = (file, texture.is_color, texture.sampler);
        let held = self.shared_textures.get(&key);
        if let Some(handle) = held.and_then(|(id, lease)| Some(Handle { id: *id, lease: lease.upgrade()? })) {
            return handle;
        }
        self.shared_textures.retain(|_, (_, lease)| lease.strong_count() > 0);
        let handle = self.add_texture(texture);
        self.shared_textures.insert(key, (handle.id, Arc::downgrade(&handle.lease)));
        handle
    }

    pub(super) fn add_sound(&mut self, file: SoundFile) -> Handle<SoundId> {
        let id = SoundId(self.next_id());
        self.add(id, AssetChange::AddSound(id, file), AssetChange::RemoveSound(id), Vec::new())
    }

    pub(super) fn take_changes(&mut self) -> Vec<AssetChange> {
        mem::take(&mut self.changes.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn add<Id>(
        &mut self,
        id: Id,
        addition: AssetChange,
        removal: AssetChange,
        textures: Vec<Handle<TextureId>>,
    ) -> Handle<Id> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner).push(addition);
        let lease =
            Lease { removal: Some(removal), changes: Arc::downgrade(&self.changes), _textures: textures };
        Handle { id, lease: lease.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::patterns;

    #[test]
    fn a_texture_is_shared_and_is_removed_after_the_last_material_that_uses_it() {
        let mut store = AssetStore::default();
        let mut textured = || {
            let texture = store.add_shared_texture(Hash::of(b"spot"), patterns::spot());
            store.add_material(Material { base_color_texture: Some(texture.into()), ..Material::default() })
        };
        let (first, second) = (textured(), textured());
        use AssetChange::*;
        assert!(matches!(store.take_changes()[..], [AddTexture(..), AddMaterial(..), AddMaterial(..)]));
        drop(first.clone());
        assert!(store.take_changes().is_empty());
        drop(first);
        assert!(matches!(store.take_changes()[..], [RemoveMaterial(MaterialId(2))]));
        drop(second);
        assert!(matches!(store.take_changes()[..], [RemoveMaterial(_), RemoveTexture(TextureId(1))]));
    }
}
