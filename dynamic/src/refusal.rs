//! Why a request to a body is refused. The rules get the text, and pass it to the script that asked.

use dee_cluster_protocol::record::MAX_RAY_M;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::space::Vector;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    /// The request does not suit this kind of body. The text says which kinds it suits.
    #[error("{0}")]
    WrongKind(&'static str),
    #[error("{name} must be from {min} to {max}, not {value:?}")]
    NumberOutOfRange { name: &'static str, value: f64, min: f64, max: f64 },
    #[error("each part of {name} must be within ±{MAX_COORDINATE_M}, not {{{:?}, {:?}, {:?}}}", .value.x, .value.y, .value.z)]
    VectorOutOfRange { name: &'static str, value: Vector },
    #[error("{name} must not be zero")]
    ZeroDirection { name: &'static str },
    #[error("a zone that the request needs did not answer in time")]
    TimedOut,
    #[error("there is no room for the body")]
    Parked,
    #[error("the body is spent or has fallen out of the world")]
    Inert,
    #[error("the body is being carried; stand it up or detach it first")]
    Carried,
    /// The rules have refused it, for this reason.
    #[error("{0}")]
    ByRules(String),
    #[error("there is no such world")]
    NoSuchWorld,
    #[error("the place is occupied")]
    Occupied,
    #[error("its joints do not reach that far; unjoin it first")]
    Tethered,
    #[error("a question must start within {MAX_RAY_M} m of the body")]
    QuestionTooFar,
    #[error("what it fires must be of a type whose kind is \"projectile\"")]
    NotAProjectile,
    #[error("a body cannot be joined to itself")]
    JoinedToItself,
    #[error("the other body is not within half a zone")]
    PartnerNotFound,
    #[error("the other body must be mobile, a hinge, a slider or fixed")]
    PartnerWrongKind,
    #[error("a body may ask for at most {limit} joints")]
    TooManyJoints { limit: usize },
    #[error("a joint may span at most half a zone, which is {limit_m} m")]
    JointTooLong { limit_m: f64 },
}
