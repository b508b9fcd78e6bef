//! Collects mistakes, so that one pass shows them all.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use dee_model::value::Key;
use dee_script::{Diagnostic, did_you_mean};

use super::folder::Folder;
use super::key_lines::Outline;
use super::model::{SoftError, SourceLocation};
use super::packages;
use super::reader::bundled_package_with;

/// Past this many mistakes the rest are dropped: they are nearly always one mistake in a loop.
const MAX_MISTAKES: usize = 1000;

/// A place in a declaration: where that begins, and the keys that lead from it.
#[derive(Clone, Debug)]
pub(super) struct Spot(Rc<Step>);

#[derive(Debug)]
enum Step {
    Root { origin: SourceLocation, subject: String },
    Key { parent: Spot, key: Key },
}

impl Spot {
    /// The whole of a declaration. Messages call it `subject`.
    pub(super) fn new(origin: SourceLocation, subject: impl Into<String>) -> Self {
        Self(Rc::new(Step::Root { origin, subject: subject.into() }))
    }

    pub(super) fn child(&self, key: Key) -> Self {
        Self(Rc::new(Step::Key { parent: self.clone(), key }))
    }

    pub(super) fn origin(&self) -> &SourceLocation {
        match &*self.0 {
            Step::Root { origin, .. } => origin,
            Step::Key { parent, .. } => parent.origin(),
        }
    }

    fn keys(&self) -> Vec<&Key> {
        match &*self.0 {
            Step::Root { .. } => Vec::new(),
            Step::Key { parent, key } => [parent.keys(), vec![key]].concat(),
        }
    }
}

impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            Step::Root { subject, .. } => f.write_str(subject),
            Step::Key { parent, key: Key::Text(name) } => write!(f, "{parent}.{name}"),
            Step::Key { parent, key: Key::Integer(index) } => write!(f, "{parent}[{index}]"),
            Step::Key { parent, .. } => write!(f, "{parent}[?]"),
        }
    }
}

/// The mistakes found so far in one folder, and the assets that it has been found to use.
#[derive(Default)]
pub(super) struct Report {
    folder: Folder,
    mistakes: RefCell<Vec<(Spot, String)>>,
    soft_errors: RefCell<Vec<SoftError>>,
    /// The text of files that stopped before their end, so that some of their declarations are missing.
    unfinished: RefCell<Vec<String>>,
    assets: RefCell<BTreeMap<String, Spot>>,
}

impl Report {
    pub(super) fn new(folder: &Folder) -> Self {
        Self { folder: folder.clone(), ..Self::default() }
    }

    pub(super) fn uses_asset(&self, name: &str, spot: &Spot) {
        self.assets.borrow_mut().entry(name.to_owned()).or_insert_with(|| spot.clone());
    }

    /// Each model and sound in use, with the first place that names it.
    pub(super) fn used_assets(&self) -> BTreeMap<String, Spot> {
        self.assets.borrow().clone()
    }

    /// Notes a mistake. It gives `None`, so that a reader can return it.
    pub(super) fn error<T>(&self, spot: &Spot, message: impl Into<String>) -> Option<T> {
        self.note(spot, message);
        None
    }

    pub(super) fn note(&self, spot: &Spot, message: impl Into<String>) {
        if !self.is_full() {
            self.mistakes.borrow_mut().push((spot.clone(), message.into()));
        }
    }

    pub(super) fn add(&self, Diagnostic { file, line, message }: Diagnostic) {
        self.note(&Spot::new(SourceLocation { file, line }, ""), message);
    }

    /// Notes a mistake that a stored world may keep while its file, and these others, stay as they are.
    pub(super) fn add_soft(&self, diagnostic: Diagnostic, other_files: &[&str]) {
        let mut errors = self.soft_errors.borrow_mut();
        // Each file keeps one at least, or a stored file that is full of them would hide a new file's.
        if errors.len() < MAX_MISTAKES
            || errors.last().is_none_or(|last| last.diagnostic.file != diagnostic.file)
        {
            let other_files = other_files.iter().map(|file| (*file).to_owned()).collect();
            errors.push(SoftError { diagnostic, other_files });
        }
    }

    pub(super) fn soft_errors(&self) -> Vec<SoftError> {
        self.soft_errors.borrow().clone()
    }

    pub(super) fn is_full(&self) -> bool {
        self.mistakes.borrow().len() >= MAX_MISTAKES
    }

    pub(super) fn left_unfinished(&self, file: &str) {
        self.unfinished.borrow_mut().push(
            self.folder.get(file).map(|bytes| String::from_utf8_lossy(bytes).into()).unwrap_or_default(),
        );
    }

    /// Whether every file ran to its end.
    pub(super) fn all_finished(&self) -> bool {
        self.unfinished.borrow().is_empty()
    }

    /// Notes that nothing has this name, unless a file that did not finish may have been about to declare it.
    pub(super) fn unknown<'a, T>(
        &self,
        spot: &Spot,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a String>,
    ) -> Option<T> {
        let declares = |source: &String| {
            ['"', '\''].iter().any(|quote| source.contains(&format!("({quote}{name}{quote}")))
        };
        if self.is_full() || self.unfinished.borrow().iter().any(declares) {
            return None;
        }
        let suggestion = match self.absent_package(what, name) {
            Some(package) => format!("; add {package:?} to the packages in game.toml"),
            None => did_you_mean(name, known.into_iter().map(String::as_str)),
        };
        self.error(spot, format!("there is no {what} {name:?}{suggestion}"))
    }

    /// The bundled package that declares a class or an entity type, unless the game has a package of its name.
    fn absent_package(&self, what: &str, name: &str) -> Option<&'static str> {
        let function = match what {
            "class" => "dee.class",
            "entity type" => "dee.entity",
            _ => return None,
        };
        bundled_package_with(&format!("{function}({name:?}")).filter(|package| {
            !packages::paths(&self.folder).iter().any(|it| packages::name_of(it) == *package)
        })
    }

    /// Every mistake once, in order of file and line.
    pub(super) fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut outlines = BTreeMap::new();
        let mut diagnostics = Vec::new();
        for (spot, message) in self.mistakes.borrow().iter() {
            let (SourceLocation { file, line }, keys) = (spot.origin(), spot.keys());
            let mut line = *line;
            if !keys.is_empty() {
                let outline = outlines
                    .entry(file.clone())
                    .or_insert_with(|| Outline::of(self.folder.text(file).unwrap_or("")));
                line = outline.line_of(line, &keys);
            }
            diagnostics.push(Diagnostic::new(file, line, message));
        }
        diagnostics.sort();
        diagnostics.dedup();
        if self.is_full() {
            diagnostics.push(Diagnostic::new("", 0, format!("stopped after {MAX_MISTAKES} mistakes")));
        }
        diagnostics
    }
}
