//! Turns a game's folder into checked content. It knows nothing of a running world.
//!
//! [`load`] runs the stages in order. Every mistake goes into one report, so a designer sees them all at once.
//!
//! | Module | Job |
//! |---|---|
//! | `source`, `packages`, `folder` | the files, in memory |
//! | `tree` | declarations as values that know their file and line, and the report |
//! | `assets`, `sheets` | models, sounds, heightmaps and spreadsheets |
//! | `locales` | translations, and the lines that are to be translated |
//! | `lua` | runs the files, which only record declarations |
//! | `parse` | checks each key of a declaration and gives it a type |
//! | `link` | resolves names and inheritance into [`Content`] |
//! | `worlds` | runs and links the worlds' files, or keeps the last load's |
//! | `lint` | finds unknown names inside functions, for `dee check` |
//! | `edit` | changes one value in a file |

mod assets;
mod content;
mod edit;
mod error;
mod folder;
mod link;
mod lint;
mod load;
mod locales;
mod lua;
pub mod options;
mod packages;
mod parse;
pub mod pause;
mod sheets;
mod source;
mod tree;
mod worlds;

pub use assets::Assets;
pub use assets::models::ModelReport;
pub use content::{Class, Content, ENGINE_NAMES, Placement, Placements, Test, Type};
pub use dee_script::Diagnostic;
pub use edit::cell::{CellError, sheet_file, sheet_tables, with_cell};
pub use edit::class_default::{with_default, with_setting};
pub use edit::csv_sheet::CsvSheet;
pub use edit::table::{SheetTable, same_cell_value};
pub use error::InvalidValue;
pub use folder::Folder;
pub use folder::stamp::FolderStamp;
pub use link::mixins::MAY_ACT;
pub use load::{check_game, load, load_in_steps, load_with_tests, verify};
pub use locales::extract::extract_lines;
pub use locales::template::Template;
pub use parse::atmosphere::{atmosphere_value, parse_atmosphere};
pub use parse::bodies::{kind_name, parse_setting};
pub use parse::cameras::apply_camera_change;
pub use parse::fields::{Field, See};
pub use parse::joints::parse_joint;
pub use parse::looks::apply_look_change;
pub use parse::panels::{parse_dialog, parse_panel};
pub use parse::plays::{Play, parse_play};
pub use parse::screens::{ScreenDeclaration, ScreenTitle};
pub use parse::settings::TrustedMovement;
pub use parse::timelines::{parse_camera_timeline, parse_sound, parse_speech, parse_timeline};
pub use parse::verbs::{Timed, Verb, VerbDuration};
pub use source::bundled::is_bundled;
pub use source::kinds::{ASSET_EXTENSIONS, GAME_FOLDERS, is_asset, is_own_source};
pub use tree::location::SourceLocation;
pub use tree::node::parse_color;
