//! What the rules do for players: sessions, verbs, and the fields that their clients may see.

mod sessions;
mod subscriptions;
mod verbs;

pub(crate) use self::sessions::Sessions;
pub(crate) use self::subscriptions::Subscriptions;
