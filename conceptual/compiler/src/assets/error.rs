//! Why a model or a sound cannot be used.

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum AssetError {
    /// The text of the model reader's error, which is kept as long as the model is.
    #[error("{0}")]
    Model(String),
    #[error("it is not a whole Ogg Vorbis file; export it again")]
    NotOggVorbis,
    #[error("{0}; export it as a PCM WAV file")]
    NotPcmWav(String),
    #[error("it is cut short; copy or export it again")]
    Truncated,
}

impl AssetError {
    pub(crate) fn unreadable(error: impl ToString) -> Self {
        Self::Model(error.to_string())
    }
}
