//! Turns a game's folder into checked content.
//!
//! [`Folder`] holds the files. Running them collects declarations (`declare`), which are then read and linked
//! (`classes`, `types`, `placements`). Every mistake goes into one `report`, so a designer sees them all at once.

mod ancestry;
mod assets;
mod bodies;
mod brains;
mod cells;
mod classes;
mod csv_sheet;
mod declare;
mod defaults;
mod error;
mod fields;
mod folder;
mod inspect;
mod joints;
mod key_lines;
mod load;
mod looks;
mod mixins;
mod model;
mod modules;
mod node;
pub mod options;
mod packages;
pub mod pause;
mod placements;
mod reader;
mod report;
mod rewrite;
mod settings;
mod shapes;
mod sheets;
mod stamp;
mod toml_file;
mod types;
mod verbs;

pub use self::mixins::MAY_ACT;
pub use assets::{ASSET_EXTENSIONS, Assets, ModelReport, is_asset};
pub use bodies::{kind_name, parse_setting};
pub use csv_sheet::CsvSheet;
pub use dee_script::Diagnostic;
pub use defaults::with_setting;
pub use error::InvalidValue;
pub use fields::{Field, FieldKind, See};
pub use folder::Folder;
pub use joints::parse_joint;
pub use load::{check_game, verify};
pub use looks::{apply_look_change, parse_dialog, parse_panel, parse_sound, parse_speech, parse_timeline};
pub use model::{Class, Content, ENGINE_NAMES, Placement, SourceLocation, Test, TrustedMovement, Type};
pub use reader::is_bundled;
pub use reader::{GAME_FOLDERS, is_own_source};
pub use rewrite::{
    CellError, SheetTable, same_cell_value, sheet_file, sheet_tables, with_cell, with_default,
};
pub use stamp::FolderStamp;
pub use verbs::{Range, Timed, Verb, VerbDuration};
