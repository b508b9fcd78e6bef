//! Edits made to live content, and not in a folder.

use std::collections::BTreeMap;
use std::rc::Rc;

use dee_admin_protocol::versions::ContentChange;
use dee_model::value::Value;
use dee_script::describe;

use super::History;
use super::authors::Cause;
use super::history::Files;
use super::tunes::Defaults;
use crate::Conceptual;
use crate::runtime::Vm;
use dee_compiler::{Content, Diagnostic, Folder};

fn files_of(folder: &Folder) -> Files {
    folder.files().map(|(path, bytes)| (path.to_owned(), bytes.clone())).collect()
}

impl History {
    pub(crate) fn live(&self) -> &Files {
        &self.live
    }

    /// How live content differs from the folder, a sentence each.
    pub(crate) fn differences(&self) -> Vec<String> {
        let tunes = self.tunes().into_iter().map(|(name, tune)| {
            format!("{name} is tuned to {}, from {}", describe(&tune.value), describe(&tune.base))
        });
        self.authors.differences().into_iter().chain(tunes).collect()
    }

    /// Loads content that is only to be looked at. Like any load, it takes turns with play.
    pub(crate) fn load_aside(&self, folder: &Folder) -> Result<Rc<Vm>, Vec<Diagnostic>> {
        self.load(&files_of(folder))
    }

    /// Each tuned `Class.field`, with its value and the default that the files give it.
    pub(crate) fn tuned(&self) -> BTreeMap<String, (Value, Value)> {
        self.tunes().into_iter().map(|(name, tune)| (name, (tune.value, tune.base))).collect()
    }

    /// The defaults of the live `content`, with the tunes.
    pub(crate) fn defaults<'a>(&self, content: &'a Content) -> Defaults<'a> {
        Defaults::new(content, &self.tunes())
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
        let files = files_of(edited);
        let cause = Cause::Console { author: author.to_owned() };
        let candidate = self.history.draft(self.history.load(&files)?, files, cause, author, summary);
        self.adopt(candidate, dry_run, &[])
    }
}
