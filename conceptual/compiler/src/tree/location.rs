//! Where a declaration, or one value in it, was written.

use std::fmt;
use std::rc::Rc;

use dee_model::value::Key;
use dee_script::Diagnostic;
use mlua::Function;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLocation {
    /// The path, relative to the game's folder.
    pub file: String,
    /// The line on which the declaration begins.
    pub line: u32,
}

impl SourceLocation {
    pub fn diagnostic(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&self.file, self.line, message)
    }

    /// Whether it is in the game's own rules or worlds, and not in a package.
    pub(crate) fn is_games_own(&self) -> bool {
        ["rules/", "worlds/"].iter().any(|own| self.file.starts_with(own))
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A place in a declaration: where that begins, and the keys that lead from it.
#[derive(Clone, Debug)]
pub(crate) struct KeyPath(Rc<Step>);

#[derive(Debug)]
enum Step {
    Root { origin: SourceLocation, subject: String },
    Key { parent: KeyPath, key: Key },
}

impl KeyPath {
    /// The whole of a declaration. Messages call it `subject`.
    pub(crate) fn new(origin: SourceLocation, subject: impl Into<String>) -> Self {
        Self(Rc::new(Step::Root { origin, subject: subject.into() }))
    }

    pub(crate) fn child(&self, key: Key) -> Self {
        Self(Rc::new(Step::Key { parent: self.clone(), key }))
    }

    pub(crate) fn origin(&self) -> &SourceLocation {
        match &*self.0 {
            Step::Root { origin, .. } => origin,
            Step::Key { parent, .. } => parent.origin(),
        }
    }

    pub(crate) fn keys(&self) -> Vec<&Key> {
        match &*self.0 {
            Step::Root { .. } => Vec::new(),
            Step::Key { parent, key } => [parent.keys(), vec![key]].concat(),
        }
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Step::Root { subject, .. } => f.write_str(subject),
            Step::Key { parent, key: Key::Text(name) } => write!(f, "{parent}.{name}"),
            Step::Key { parent, key: Key::Integer(index) } => write!(f, "{parent}[{index}]"),
            Step::Key { parent, .. } => write!(f, "{parent}[?]"),
        }
    }
}

/// Where a function is written, if the game wrote it.
pub(crate) fn origin_of(function: &Function) -> Option<SourceLocation> {
    let info = function.info();
    Some(SourceLocation { file: info.source?.strip_prefix('@')?.to_owned(), line: info.line_defined? as u32 })
}
