//! The ways in which the other end can break HTTP/3, or our limits on it.

use wtransport_proto::error::ErrorCode;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SessionError {
    #[error("an HTTP/3 frame or capsule of {bytes} bytes is over the limit of {limit}")]
    LongFrame { bytes: u64, limit: usize },
    #[error("more than {limit} bytes have come on HTTP/3's own streams")]
    TooManyBytes { limit: usize },
    #[error("more than {limit} unidirectional streams have been opened")]
    TooManyStreams { limit: u32 },
    #[error("an HTTP/3 frame of type {kind} is out of place")]
    UnexpectedFrame { kind: u64 },
    #[error("the HTTP/3 headers cannot be decoded")]
    Headers,
    #[error("the capsule that closes the session is malformed")]
    CloseCapsule,
    #[error("the second stream does not belong to the WebTransport session")]
    StreamHeader,
    #[error("the other end leaves no room for HTTP/3's streams")]
    NoRoom,
    #[error("the server has answered the WebTransport request with status {0}")]
    Status(String),
}

impl SessionError {
    pub(super) fn code(&self) -> ErrorCode {
        match self {
            Self::LongFrame { .. } | Self::TooManyBytes { .. } => ErrorCode::ExcessiveLoad,
            Self::TooManyStreams { .. } | Self::StreamHeader | Self::NoRoom => ErrorCode::StreamCreation,
            Self::UnexpectedFrame { .. } => ErrorCode::FrameUnexpected,
            Self::Headers => ErrorCode::Decompression,
            Self::CloseCapsule => ErrorCode::Message,
            Self::Status(_) => ErrorCode::NoError,
        }
    }
}
