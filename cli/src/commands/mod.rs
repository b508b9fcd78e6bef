//! Every command but `dee run` and `dee node`.

pub(crate) mod account;
pub(crate) mod backup;
pub(crate) mod bench;
pub(crate) mod bots;
pub(crate) mod check;
pub(crate) mod cluster;
pub(crate) mod content;
pub(crate) mod credential;
pub(crate) mod demo;
pub(crate) mod eval;
pub(crate) mod inspect;
pub(crate) mod locales;
pub(crate) mod logs;
pub(crate) mod new;
pub(crate) mod play;
pub(crate) mod pull;
pub(crate) mod test;
pub(crate) mod token;
