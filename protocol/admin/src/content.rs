//! The live content: classes, types, sheets and files, and edits to them.

use dee_model::interface::{Argument, ValueKind};
use dee_model::value::Value;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use utoipa::ToSchema;

use crate::error::SourceError;

/// The game as a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Game)]
pub struct GameInfo {
    /// Its title.
    pub title: String,
    /// The live content version.
    pub content_version: u64,
}

/// A class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Class)]
pub struct ClassInfo {
    /// Its name.
    pub name: String,
    /// Its parent.
    pub extends: Option<String>,
    /// Its mixins.
    pub mixins: Vec<String>,
    /// The file that declares it.
    pub file: String,
    /// The line that does.
    pub line: u32,
    /// Its fields, inherited ones too.
    pub fields: Vec<FieldInfo>,
    /// Its verbs, likewise.
    pub verbs: Vec<VerbInfo>,
    /// The names of its methods, likewise.
    pub methods: Vec<String>,
    /// How many entities are of it or of its descendants.
    pub population: u64,
}

/// A field of a class, or an argument of a verb or a form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Field)]
pub struct FieldInfo {
    /// Its name.
    pub name: String,
    /// What it holds: boolean, number, integer, string, vector, table or entity.
    #[serde(rename = "type")]
    #[schema(value_type = String)]
    pub kind: ValueKind,
    /// Its default, or null.
    pub default: Json,
    /// The least that a number may be.
    pub min: Option<f64>,
    /// The most that a number may be.
    pub max: Option<f64>,
    /// The only values allowed, if any are listed.
    pub one_of: Vec<Json>,
    /// Whether an argument must be given.
    pub required: bool,
    /// Whether a field's default has been tuned away from what its file says.
    pub tuned: bool,
    /// Whether a field is as the class's parent or mixin has it.
    pub inherited: bool,
}

impl From<&Argument> for FieldInfo {
    fn from(argument: &Argument) -> Self {
        Self {
            name: argument.name.clone(),
            kind: argument.kind,
            default: argument.default.to_json(),
            min: argument.min.filter(|min| min.is_finite()),
            max: argument.max.filter(|max| max.is_finite()),
            one_of: argument.one_of.iter().map(Value::to_json).collect(),
            required: argument.default == Value::Nil,
            tuned: false,
            inherited: false,
        }
    }
}

/// A verb of a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = VerbLine)]
pub struct VerbInfo {
    /// Its name.
    pub name: String,
    /// What players read.
    pub label: String,
    /// Its arguments.
    pub args: Vec<FieldInfo>,
}

/// An entity type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Type)]
pub struct TypeInfo {
    /// Its name.
    pub name: String,
    /// Its class.
    pub class: Option<String>,
    /// Its body's kind, such as `mobile`.
    pub kind: Option<String>,
    /// The least corner of its shape's box.
    pub min: Option<[f64; 3]>,
    /// The greatest corner of its shape's box.
    pub max: Option<[f64; 3]>,
    /// Its colour, as `#rrggbb`.
    pub color: Option<String>,
    /// How many entities are of exactly this type.
    pub population: u64,
}

/// How a number field is spread over entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Spread)]
pub struct FieldStats {
    /// How many entities were read.
    pub count: u64,
    /// The least value.
    pub min: Option<f64>,
    /// The mean.
    pub mean: Option<f64>,
    /// The greatest value.
    pub max: Option<f64>,
}

/// A balance sheet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sheet {
    /// Its name in `dee.data`.
    pub name: String,
    /// The file that holds it.
    pub file: String,
    /// Whether its cells can be changed here, as a workbook's cannot.
    pub editable: bool,
    /// Its columns' names, the key's first.
    pub columns: Vec<String>,
    /// Its rows, each with a value or null for every column.
    pub rows: Vec<Vec<Json>>,
}

/// A new value for one cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellEdit {
    pub sheet: String,
    pub row: String,
    pub column: String,
    /// A number, a boolean or text; null for a blank.
    pub value: Json,
}

/// A text file of the game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = File)]
pub struct TextFile {
    /// Its path in the game's folder.
    pub path: String,
    /// Its text.
    pub text: String,
}

/// Changes to files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Edit)]
pub struct FileEdit {
    /// The content version that was edited. If any of these files has changed since, the edit is refused.
    pub base: u64,
    /// The files to write.
    #[serde(default)]
    pub write: Vec<TextFile>,
    /// The paths of the files to delete.
    #[serde(default)]
    pub delete: Vec<String>,
    /// Whether only to say what would change.
    #[serde(default)]
    pub dry_run: bool,
}

/// What a change to content did, or would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Change)]
pub struct EditOutcome {
    /// The version that is live now.
    pub version: u64,
    /// Whether the content differs from what was live.
    pub changed: bool,
    /// What changes, a sentence each.
    pub changes: Vec<String>,
    /// How many entities it touches.
    pub entities: u64,
    /// What `dee check` would find that does not stop it from loading.
    pub warnings: Vec<SourceError>,
}
