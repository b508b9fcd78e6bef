//! Why a model cannot be used, and what to do about it.

use super::limits::MAX_IMAGE_SIDE;

/// Why a model cannot be used. The text gives a cause and a remedy; the caller adds the model's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// It, or a buffer of it, ends early.
    #[error("{0} is cut short; copy or export it again")]
    Truncated(String),
    #[error("it is not a glTF 2.0 file ({0}); export it as .glb or .gltf")]
    NotGltf(String),
    #[error("it requires the extension {0}, which is not supported; export it without that extension")]
    Extension(String),
    /// One part of it contradicts another, or the format.
    #[error("it is damaged: {0}; export it again")]
    Damaged(String),
    /// It holds NaN, infinity or a distance larger than any world.
    #[error("{0} is not a number, or is out of range; mend it in the modelling tool and export again")]
    NotFinite(String),
    #[error("its {role} {name:?} is missing; add that file, or export a .glb with everything inside it")]
    MissingFile {
        name: String,
        /// "buffer" or "texture".
        role: &'static str,
    },
    #[error(
        "it refers to {0:?}, which is outside the assets; put that file beside it and use a relative path"
    )]
    Outside(String),
    #[error("it has more than {limit} {what}; simplify it, or split it into several models")]
    TooLarge { what: &'static str, limit: usize },
    #[error("its texture {name:?}: {cause}")]
    InImage {
        /// The image's asset, or its number in the model.
        name: String,
        cause: Box<Self>,
    },
    #[error("it is not a whole PNG or JPEG image; save it again as one of those")]
    NotImage,
    #[error("it is {0} by {1} pixels, and a side may be from 1 to {MAX_IMAGE_SIDE}; resize it")]
    ImageSize(usize, usize),
    /// It cannot be a collider.
    #[error("{0}")]
    NotSolid(&'static str),
}

pub(super) fn damaged<T>(cause: String) -> Result<T, ModelError> {
    Err(ModelError::Damaged(cause))
}
