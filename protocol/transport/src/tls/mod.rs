//! Keys and certificates: a gateway's, which clients pin, and the role credentials that nodes show each other.

mod credential;
mod identity;
mod settings;
mod trust;

pub use self::credential::{Authority, RoleCredential};
pub use self::identity::{Identity, KeySeed};
pub use self::trust::Trust;
