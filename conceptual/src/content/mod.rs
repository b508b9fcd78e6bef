//! Turns a game's folder into checked content.
//!
//! [`Folder`] holds the files. Running them collects declarations (`declare`), which are then read and linked
//! (`classes`, `types`, `placements`). Every mistake goes into one `report`, so a designer sees them all at once.

mod ancestry;
mod bodies;
mod cells;
mod classes;
mod declare;
mod fields;
mod folder;
mod inspect;
mod joints;
mod key_lines;
mod load;
mod model;
mod modules;
mod node;
mod placements;
mod report;
mod settings;
mod shapes;
mod sheets;
mod types;
mod verbs;

pub use bodies::setting;
pub use dee_script::Diagnostic;
pub use fields::{Field, FieldKind, See};
pub use folder::Folder;
pub use joints::joint;
pub use load::{check, verify};
pub use model::{Class, Content, ENGINE_NAMES, Origin, Placement, Test, Type};
pub use verbs::{Range, Verb};

/// The message for a part of the interface that the engine does not have yet.
pub fn not_yet(what: impl std::fmt::Display) -> String {
    format!("{what} is not available yet")
}
