//! The two ways in which a body or ghost leaves a scene.

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Exit {
    /// It is no longer there, so what rests on it falls.
    Removed,
    /// It is still there as far as the game knows.
    Stored,
}
