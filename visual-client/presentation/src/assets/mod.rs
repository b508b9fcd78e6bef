//! Meshes, materials, textures, models and sounds, in forms that any renderer can take.
//!
//! The [`AssetLibrary`] holds them. A host brings it files and runs its decode jobs, the scene asks it for models,
//! shapes and sounds, and a renderer follows its [`AssetChange`]s.

mod cache;
mod decode;
mod error;
mod library;
mod material;
mod memory;
mod mesh;
mod models;
pub mod patterns;
mod plain_character;
mod profile;
mod shape_mesh;
mod shapes;
mod sound;
mod store;
mod texture;

pub use self::cache::{LoadState, WantedFile};
pub use self::decode::{DecodeJob, Decoded, Preparer};
pub use self::error::AssetError;
pub use self::library::AssetLibrary;
pub use self::material::{AlphaMode, Material, Shader, Sides, TextureSlot};
pub use self::mesh::{Aabb, Mesh, MorphOffset};
pub use self::models::{Attachment, Bone, BonePose, Clip, MAX_JOINTS, MAX_MORPHS, Model, Skeleton, Skin};
pub(crate) use self::models::{Figure, FigurePiece};
pub use self::profile::{Profile, Slice};
pub use self::shapes::ShapeMeshes;
pub use self::sound::{Sound, SoundFile};
pub use self::store::{AssetChange, AssetStore, Handle, MaterialId, MeshId, SoundId, Submesh, TextureId};
pub use self::texture::{Pixels, Sampler, Texture, Wrap};
