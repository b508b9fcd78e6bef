//! Reading and changing the live content's files.

use std::collections::BTreeSet;

use bytes::Bytes;
use dee_admin_protocol::content::{CellEdit, EditOutcome, FileEdit, TextFile};
use dee_admin_protocol::versions::ContentChange;
use dee_admin_protocol::{AdminError, AdminErrorKind, AdminReply};
use dee_compiler as content;
use dee_compiler::{CellError, Folder};
use dee_model::ids::ContentVersion;
use dee_model::interface::ValueKind;
use dee_model::value::Value;

use super::cells;
use crate::admin_errors::{invalid, invalid_source, missing, source_error, text_file};
use crate::live;
use crate::live::{LiveContent, Preparation, with_tunes};
use crate::transaction::Transactions;

pub(super) fn own_files(live: &LiveContent) -> Vec<TextFile> {
    let own = live.history().live().iter().filter(|(path, _)| content::is_own_source(path));
    own.map(|(path, bytes)| text_file(path, bytes)).collect()
}

pub(super) fn edit_files(
    tx: &mut Transactions,
    live: &mut LiveContent,
    preparation: &mut Preparation,
    edit: FileEdit,
    author: &str,
) -> Result<EditOutcome, AdminError> {
    let FileEdit { base, write, delete, dry_run } = edit;
    let written = write.into_iter().map(|TextFile { path, text }| (path, Some(Bytes::from(text))));
    let changes: Vec<_> = written.chain(delete.into_iter().map(|path| (path, None))).collect();
    let row = live.history().row();
    let edited = preparation
        .archive()
        .manifest_of(live.history(), ContentVersion(base))
        .map_err(|error| invalid(error.to_string()))?;
    if let Some((path, _)) = changes.iter().find(|(path, _)| edited.get(path) != row.files.get(path)) {
        let why =
            format!("{path} has changed since version {base}; read it again, and make your edit in that");
        return Err(AdminError::new(AdminErrorKind::Conflict, why));
    }
    let folder =
        live::folder(live.history().live()).edited(changes).map_err(|error| invalid_source(vec![error]))?;
    let change = apply_edit(tx, live, preparation, &folder, author, "edit in the console", dry_run)?;
    Ok(EditOutcome {
        warnings: crate::check::check(&folder).into_iter().map(source_error).collect(),
        ..change
    })
}

pub(super) fn set_cell(
    tx: &mut Transactions,
    live: &mut LiveContent,
    preparation: &mut Preparation,
    cell: &CellEdit,
    author: &str,
) -> Result<EditOutcome, AdminError> {
    let value = ValueKind::String.read(&cell.value);
    if matches!(value, Value::Table(_) | Value::Entity(_)) {
        return Err(invalid("a cell holds a number, a boolean or text"));
    }
    let folder = live::folder(live.history().live());
    cells::check(&folder, cell, &value)?;
    let file = content::with_cell(&folder, &cell.sheet, &cell.row, &cell.column, &value).map_err(
        |fault| match fault {
            CellError::Missing(why) => missing(why),
            CellError::Unwritable(why) => invalid(why),
        },
    )?;
    let folder = folder
        .edited(file.map(|(path, text)| (path, Some(text.into()))))
        .map_err(|error| invalid_source(vec![error]))?;
    let summary = format!("edit {}.{}.{} to {}", cell.sheet, cell.row, cell.column, cell.value);
    let other = if live.history().tuned().is_empty() {
        None
    } else {
        cells::with_another_value(&folder, (cell, &value), preparation)?
    };
    let mut change = apply_edit(tx, live, preparation, &folder, author, &summary, false)?;
    let (schema, tunes) = (tx.state.borrow().schema().clone(), live.history().tuned());
    change.changes.extend(other.iter().flat_map(|other| cells::overriding_tunes(other, &schema, &tunes)));
    Ok(change)
}

fn apply_edit(
    tx: &mut Transactions,
    live: &mut LiveContent,
    preparation: &mut Preparation,
    folder: &Folder,
    author: &str,
    summary: &str,
    dry_run: bool,
) -> Result<EditOutcome, AdminError> {
    let change = live.edit(tx, preparation, folder, author, summary, dry_run).map_err(invalid_source)?;
    let (version, changed, entities) = (change.version.0, change.changed, change.entities);
    Ok(EditOutcome { version, changed, changes: change.changes, entities, warnings: Vec::new() })
}

/// The game's own text files that differ from its folder's. One that has been deleted is given as empty.
pub(super) fn export_content(tx: &Transactions, live: &LiveContent) -> Vec<TextFile> {
    let tuned = with_tunes(live.history(), &tx.vm().content);
    let rewritten = tuned.files().filter(|(path, bytes)| live.history().live().get(*path) != Some(bytes));
    let paths = BTreeSet::from_iter(
        rewritten.map(|(path, _)| path).chain(live.authors().paths_differing_from_folder()),
    );
    let own = paths.into_iter().filter(|path| content::is_own_source(path));
    own.map(|path| text_file(path, tuned.get(path).map_or(&[], |bytes| bytes))).collect()
}

/// Notes a change of content in the audit log, and warns of the broken assets that it has made live.
pub(super) fn audit_change(
    tx: &mut Transactions,
    by: &str,
    action: &str,
    mut change: ContentChange,
) -> AdminReply {
    if change.changed {
        for fault in &tx.vm().clone().content.broken_assets {
            let warning = format!("{fault} (players get a placeholder, or silence)");
            tx.log.write(tx.state.borrow().now, true, warning.clone());
            change.changes.push(warning);
        }
        tx.audit(by, &format!("content version {}", change.version), action);
    }
    AdminReply::Change(change)
}
