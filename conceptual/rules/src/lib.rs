//! The conceptual model: a game's Lua rules, run one transaction at a time over state that is held in Rust.
//!
//! [`Conceptual`] is the role's core. It touches no disk: it hands each [`Commit`](dee_store::Commit) to its shell, which gives
//! it to a [`Store`](dee_store::Store), and it holds back every message until it hears that the commit is durable.
//!
//! Start at `role.rs`. Each module imports only from the rows below its own:
//!
//! | Modules | Job |
//! |---|---|
//! | `role`, `restore` | routes messages and orders the parts; reads the store at a start |
//! | `admin` | requests from the command line and the HTTP API |
//! | `players`, `live`, `custody`, `timers` | clients and creatures; changes of content; bodies; timers |
//! | `scatter`, `services`, `scripts` | makes scattered things as avatars come near; requests to outside services; players' scripts |
//! | `verbs`, `sign_in`, `edit_mode`, `receipts`, `export` | one verb; credentials; in-world editing; idempotency; exports |
//! | `transaction`, `schedule` | runs one handler and stores its steps; shares time between kinds of work |
//! | `runtime` | the Lua API |
//! | `state` | all that a handler can change |
//! | `json`, `plain` | values on their way to and from outside |

mod admin;
mod admin_errors;
mod check;
mod custody;
mod edit_mode;
mod export;
mod json;
mod limits;
mod link;
mod live;
mod plain;
mod players;
mod receipts;
mod refusal;
mod restore;
mod role;
mod runtime;
mod scatter;
mod schedule;
mod scripts;
mod services;
mod sign_in;
mod spatial;
mod state;
mod testing;
mod timers;
mod transaction;
mod verbs;

pub use check::{check, shown_lines, survey, verify};
pub use live::{ArchiveJob, ArchiveOutcome, Conflict, Offer, merge};
pub use restore::{stored_folder, stored_time};
pub use role::Conceptual;
pub use runtime::panel_value;
pub use testing::{JoinOptions, TestCall, TestCallError, TestInput, TestScript, TestStep};
