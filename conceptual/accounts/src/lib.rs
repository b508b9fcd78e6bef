//! Identity, roles and moderation. This crate knows nothing of Lua, bodies or connections.
//!
//! [`Accounts`] holds the profiles, the tokens and the moderators' logs. Ask it questions through an
//! [`AccountReader`], and change it through an [`AccountWriter`], which reports each row that it replaces to a
//! [`ChangeLog`] so that the caller can store the change or undo it.
//!
//! A profile is keyed by its account's name, so a password or a ban outlasts an avatar.

mod accounts;
mod aliases;
mod attempts;
mod error;
mod logs;
mod names;
mod passwords;
mod profiles;
mod providers;
mod reader;
mod rows;
mod secrets;
pub mod text;
mod tokens;
mod trust;
mod writer;

pub use accounts::Accounts;
pub use aliases::{NameMask, replace_name};
pub use attempts::{AttemptLimiter, AttemptSource};
pub use error::{ModerationError, ReportError, name_taken};
pub use passwords::{PasswordJob, PasswordOutcome, check_password_length};
pub use providers::{ProviderAnswer, ProviderJob, ProviderOutcome};
pub use reader::{Access, AccountExport, AccountReader, Avatars};
pub use rows::{ChangeLog, Identity, LogEntry, Owner, Profile, Row, RowId, Token};
pub use secrets::SecretSource;
pub use writer::{AccountWriter, SESSION_LIFETIME, is_ticket};
