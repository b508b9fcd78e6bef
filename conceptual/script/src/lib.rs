//! The Lua 5.4 sandbox: budgets, values and diagnostics.
//!
//! A script has no files, processes, network, clock, bytecode or native code. Whatever it does is paid
//! for from a [`Budget`], and given the same seed it does the same things in the same order.

mod arguments;
pub mod bytecode;
mod convert;
mod data;
mod diagnostic;
mod error;
mod fingerprints;
mod freeze;
mod frozen;
mod library;
mod locals;
mod meter;
mod origins;
mod pattern;
mod sandbox;
mod state;
mod strings;
mod untrusted;
mod vm;
mod watchdog;

pub use convert::{
    as_vector, describe, key_to_lua, read_only_vector, to_key, to_lua, to_value, to_vector, vector,
};
pub use data::{SheetRow, install_data, module_names, sheet_value};
pub use diagnostic::{Diagnostic, did_you_mean, nearest};
pub use error::{ScriptError, caller};
pub use fingerprints::Fingerprints;
pub use frozen::contents;
pub use locals::{Frame, MAX_RECORDED_LINES, ValuePreview, record_lines};
pub use meter::{Budget, MAX_CALL_DEPTH, MAX_STRING_BYTES, charge, grant, work_done};
pub use origins::{record_table_origins, table_origin};
pub use sandbox::Sandbox;
pub use state::Host;
pub use untrusted::{UntrustedSandbox, syntax_error};
pub use vm::{call, upvalue};
pub use watchdog::arm_watchdog;
