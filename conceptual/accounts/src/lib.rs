//! Identity, roles and moderation.

pub mod text;
