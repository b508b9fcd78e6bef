//! Reading and changing the live content's files.

mod cells;

use bytes::Bytes;
use dee_admin_protocol::content::{CellEdit, EditOutcome, FileEdit, TextFile};
use dee_admin_protocol::{AdminError, AdminErrorKind};
use dee_model::ids::ContentVersion;
use dee_model::interface::ValueKind;
use dee_model::value::Value;

use super::{invalid, missing, mistake, mistaken};
use crate::{Conceptual, live};
use dee_compiler::{self as content, CellFault, Folder};

pub(super) fn text_file(path: &str, bytes: &[u8]) -> TextFile {
    TextFile { path: path.to_owned(), text: String::from_utf8_lossy(bytes).into() }
}

impl Conceptual {
    pub(super) fn own_files(&self) -> Vec<TextFile> {
        let own = self.history.live().iter().filter(|(path, _)| content::is_own_source(path));
        own.map(|(path, bytes)| text_file(path, bytes)).collect()
    }

    pub(super) fn edit_files(&mut self, edit: FileEdit, author: &str) -> Result<EditOutcome, AdminError> {
        let FileEdit { base, write, delete, dry_run } = edit;
        let written = write.into_iter().map(|TextFile { path, text }| (path, Some(Bytes::from(text))));
        let changes: Vec<_> = written.chain(delete.into_iter().map(|path| (path, None))).collect();
        let live = self.history.row();
        let edited = self.history.manifest_of(ContentVersion(base)).map_err(invalid)?;
        if let Some((path, _)) = changes.iter().find(|(path, _)| edited.get(path) != live.files.get(path)) {
            let why =
                format!("{path} has changed since version {base}; read it again, and make your edit in that");
            return Err(AdminError::new(AdminErrorKind::Conflict, why));
        }
        let folder =
            live::folder(self.history.live()).edited(changes).map_err(|error| mistaken(vec![error]))?;
        let change = self.apply_edit(&folder, author, "edit in the console", dry_run)?;
        Ok(EditOutcome { warnings: crate::check(&folder).into_iter().map(mistake).collect(), ..change })
    }

    pub(super) fn set_cell(&mut self, cell: &CellEdit, author: &str) -> Result<EditOutcome, AdminError> {
        let value = ValueKind::String.read(&cell.value);
        if matches!(value, Value::Table(_) | Value::Entity(_)) {
            return Err(invalid("a cell holds a number, a boolean or text"));
        }
        let folder = live::folder(self.history.live());
        cells::check(&folder, cell, &value)?;
        let file =
            content::with_cell(&folder, &cell.sheet, &cell.row, &cell.column, &value).map_err(|fault| {
                match fault {
                    CellFault::Missing(why) => missing(why),
                    CellFault::Unwritable(why) => invalid(why),
                }
            })?;
        let folder = folder
            .edited(file.map(|(path, text)| (path, Some(text.into()))))
            .map_err(|error| mistaken(vec![error]))?;
        let summary = format!("edit {}.{}.{} to {}", cell.sheet, cell.row, cell.column, cell.value);
        let other = if self.history.tuned().is_empty() {
            None
        } else {
            cells::with_another_value(&folder, (cell, &value), &self.history)?
        };
        let mut change = self.apply_edit(&folder, author, &summary, false)?;
        let (schema, tunes) = (self.state.borrow().schema.clone(), self.history.tuned());
        change.changes.extend(other.iter().flat_map(|other| cells::overriding_tunes(other, &schema, &tunes)));
        Ok(change)
    }

    fn apply_edit(
        &mut self,
        folder: &Folder,
        author: &str,
        summary: &str,
        dry_run: bool,
    ) -> Result<EditOutcome, AdminError> {
        let change = self.adopt_edit(folder, author, summary, dry_run).map_err(mistaken)?;
        let (version, changed, entities) = (change.version.0, change.changed, change.entities);
        Ok(EditOutcome { version, changed, changes: change.changes, entities, warnings: Vec::new() })
    }
}
