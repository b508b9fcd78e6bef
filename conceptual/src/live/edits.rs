//! Edits made to live content, and not in the folder. Like a rollback, one lasts until the folder changes that file.

use std::collections::BTreeMap;

use dee_protocol::ids::ContentVersion;
use dee_protocol::operator::ContentChange;
use dee_protocol::value::Value;

use super::history::Files;
use super::{Candidate, History, load};
use crate::Conceptual;
use crate::content::{Diagnostic, Folder};

impl History {
    pub(crate) fn live(&self) -> &Files {
        &self.live
    }

    pub(crate) fn files_of(&self, version: ContentVersion) -> Option<Files> {
        self.content_of(version).map(|(files, _)| files)
    }

    /// Each tuned `Class.field`, with its value and the default that the content declares.
    pub(crate) fn tuned(&self) -> BTreeMap<String, (Value, Value)> {
        self.tunes().into_iter().map(|(name, tune)| (name, (tune.value, tune.base))).collect()
    }
}

impl Conceptual {
    pub(crate) fn adopt_edit(
        &mut self,
        edited: &Folder,
        author: &str,
        summary: &str,
        dry_run: bool,
    ) -> Result<ContentChange, Vec<Diagnostic>> {
        let files = edited.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect();
        let (vm, tunes, author, summary) =
            (load(&files)?, self.history.tunes(), author.to_owned(), summary.to_owned());
        self.adopt(
            Candidate { vm, files, tunes, folder: None, author, summary, rollback: false },
            dry_run,
            &[],
        )
    }
}
