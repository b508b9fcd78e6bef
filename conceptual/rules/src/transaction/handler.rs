//! Which handler a transaction runs.

use dee_model::ids::EntityId;

/// A handler, as the profile and the log name it.
#[derive(Clone, Copy)]
pub(crate) enum Handler<'a> {
    Method(EntityId, &'a str),
    Verb(EntityId, &'a str),
    /// A verb's `when`, which may only read.
    When(EntityId, &'a str),
    /// An actor's `may_act`, which likewise may only read.
    Veto(EntityId),
    /// A screen's `draw` for an avatar, or a sign's for its entity, which also may only read.
    Draw(EntityId, &'a str),
    /// Code that belongs to no entity that exists.
    Other(&'a str),
}
