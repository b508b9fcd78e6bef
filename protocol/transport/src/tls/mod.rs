//! Keys and certificates: a gateway's, which clients pin, and the role credentials that nodes show each other.

mod credential;
mod identity;
mod rotating;
mod seed;
mod settings;
mod trust;

pub use self::credential::{Authority, RoleCredential};
pub use self::identity::Identity;
pub use self::rotating::Certificates;
pub use self::seed::KeySeed;
pub(crate) use self::settings::WEBTRANSPORT_ALPN;
pub use self::trust::Trust;
pub(crate) use self::trust::webtransport_client_tls;
