//! Why an asset cannot be used.

use dee_geometry::model::ModelError;

use super::cache::MAX_FILE_BYTES;
use super::models::{MAX_JOINTS, MAX_MATERIALS};

#[derive(Debug, thiserror::Error)]
pub enum AssetError {
    #[error("the game has no such asset")]
    Unknown,
    #[error("its files come to over {} MiB; make them smaller", MAX_FILE_BYTES >> 20)]
    FilesTooLarge,
    #[error("{name:?} could not be fetched: {cause}")]
    Fetch { name: String, cause: String },
    #[error("with the others in use it would take over {} MiB; use fewer or smaller ones", .max_bytes >> 20)]
    OverBudget { max_bytes: usize },
    #[error("it is damaged")]
    Damaged,
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("it has no scene")]
    NoScene,
    #[error("skin {0} has over {MAX_JOINTS} joints; use fewer")]
    TooManyJoints(usize),
    #[error("it has over {MAX_MATERIALS} different materials; merge some")]
    TooManyMaterials,
    #[error("a texture has no image")]
    NoImage,
    #[error("{name:?} cannot be decoded: {cause}")]
    Image { name: String, cause: String },
    #[error("it is not a WAV or Ogg Vorbis file")]
    NotSound,
    #[error("it has {0} channels; save it as mono or stereo")]
    TooManyChannels(u16),
    #[error("it has no sound in it")]
    EmptySound,
}
