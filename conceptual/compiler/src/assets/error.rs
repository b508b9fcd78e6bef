//! Why an asset cannot be used.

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
    #[error("it is neither a PNG nor a JPEG file; export it as one")]
    NotAPicture,
    #[error("it is not a TrueType or OpenType font")]
    NotAFont,
    #[error("it is {0}; export one font from it as a plain .ttf or .otf file")]
    WrappedFont(&'static str),
    #[error("the font has no {0:?} table; export it again")]
    FontLacks(&'static str),
    #[error("the font has only bitmaps; choose one with outlines")]
    BitmapFont,
}

impl AssetError {
    pub(crate) fn unreadable(error: impl ToString) -> Self {
        Self::Model(error.to_string())
    }
}
