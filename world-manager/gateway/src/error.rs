//! Why a gateway closes a client's connection.

use dee_client_protocol::message::InvalidName;
use dee_cluster_protocol::message::Violation;
use dee_model::bits::Malformed;
use dee_model::tr;

/// The client is shown the text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ClientError {
    #[error("a client must begin by saying who it is")]
    NoHello,
    #[error(transparent)]
    BadName(#[from] InvalidName),
    #[error("a client says who it is only once")]
    SecondHello,
    #[error("a client asks for the title screen only once, before it says who it is")]
    SecondTitle,
    #[error("a client in the queue may only change its locale or quit")]
    NotYetIn,
    #[error("{}", tr!("the server is full; try again later"))]
    QueueFull,
    #[error("too many messages")]
    TooManyMessages,
    #[error(transparent)]
    BadDatagram(#[from] Malformed),
    #[error("{}", tr!("your avatar has been replaced; connect again"))]
    AvatarReplaced,
    #[error("a client must be let in before it fetches")]
    FetchBeforeAdmission,
    #[error("a fetch is too long, or begins past the end of its asset")]
    FetchOutOfRange,
    #[error("too many fetches are unanswered")]
    TooManyFetches,
}

impl ClientError {
    /// What the rules are told, if this counts against the player's trust.
    pub(crate) fn violation(&self) -> Option<Violation> {
        match self {
            Self::TooManyMessages | Self::TooManyFetches => Some(Violation::Flooding),
            Self::FetchBeforeAdmission | Self::FetchOutOfRange => Some(Violation::Probing),
            Self::NoHello
            | Self::BadName(_)
            | Self::NotYetIn
            | Self::QueueFull
            | Self::SecondHello
            | Self::SecondTitle
            | Self::BadDatagram(_)
            | Self::AvatarReplaced => None,
        }
    }
}
