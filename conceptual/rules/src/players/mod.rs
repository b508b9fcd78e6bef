//! What the rules do for players and creatures: sessions, verbs, and what their clients may see.

mod built_in;
mod checks;
mod creatures;
mod personal;
mod sessions;
mod subscriptions;
mod timed;
mod verbs;
mod waiting;

pub(crate) use self::creatures::Creatures;
pub(crate) use self::personal::{Personal, Topic};
pub(crate) use self::sessions::{Account, Link, Sessions};
pub(crate) use self::subscriptions::Subscriptions;
pub(crate) use self::waiting::Queues;
