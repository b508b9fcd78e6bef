//! Collects mistakes, so that one pass shows them all.

use std::cell::RefCell;
use std::collections::BTreeMap;

use dee_script::{Diagnostic, did_you_mean};

use crate::source::bundled::bundled_package_with;
use crate::source::files::Files;
use crate::tree::location::{KeyPath, SourceLocation};
use crate::tree::outline::Outline;

/// Past this many mistakes the rest are dropped: they are nearly always one mistake in a loop.
const MAX_MISTAKES: usize = 1000;

/// A mistake that the content runs in spite of. New content is refused for it, but a stored world must still open.
#[derive(Clone, Debug)]
pub(crate) struct SoftError {
    pub(crate) diagnostic: Diagnostic,
    /// The files that cause it, besides the one that it is reported in.
    pub(crate) other_files: Vec<String>,
}

/// The mistakes found so far in one folder, and the assets that it has been found to use.
#[derive(Default)]
pub(crate) struct Report {
    folder: Files,
    /// The names of the game's packages.
    packages: RefCell<Vec<String>>,
    mistakes: RefCell<Vec<(KeyPath, String)>>,
    soft_errors: RefCell<Vec<SoftError>>,
    /// The text of files that stopped before their end, so that some of their declarations are missing.
    unfinished: RefCell<Vec<String>>,
    assets: RefCell<BTreeMap<String, KeyPath>>,
}

impl Report {
    pub(crate) fn new(folder: &Files) -> Self {
        Self { folder: folder.clone(), ..Self::default() }
    }

    /// Lets [`Self::unknown`] suggest only those bundled packages that the game lacks.
    pub(crate) fn set_packages<'a>(&self, names: impl Iterator<Item = &'a str>) {
        self.packages.replace(names.map(str::to_owned).collect());
    }

    pub(crate) fn uses_asset(&self, name: &str, key_path: &KeyPath) {
        self.assets.borrow_mut().entry(name.to_owned()).or_insert_with(|| key_path.clone());
    }

    /// Each asset in use, with the first place that names it.
    pub(crate) fn used_assets(&self) -> BTreeMap<String, KeyPath> {
        self.assets.borrow().clone()
    }

    /// Notes a mistake. It gives `None`, so that a reader can return it.
    pub(crate) fn error<T>(&self, key_path: &KeyPath, message: impl Into<String>) -> Option<T> {
        self.note(key_path, message);
        None
    }

    pub(crate) fn note(&self, key_path: &KeyPath, message: impl Into<String>) {
        if !self.is_full() {
            self.mistakes.borrow_mut().push((key_path.clone(), message.into()));
        }
    }

    pub(crate) fn add(&self, Diagnostic { file, line, message }: Diagnostic) {
        self.note(&KeyPath::new(SourceLocation { file, line }, ""), message);
    }

    /// Notes a mistake that a stored world may keep while its file, and these others, stay as they are.
    pub(crate) fn add_soft(&self, diagnostic: Diagnostic, other_files: &[&str]) {
        let mut errors = self.soft_errors.borrow_mut();
        // Keep at least one for each file, or a stored file that is full of them would hide a new file's.
        if errors.len() < MAX_MISTAKES
            || errors.last().is_none_or(|last| last.diagnostic.file != diagnostic.file)
        {
            let other_files = other_files.iter().map(|file| (*file).to_owned()).collect();
            errors.push(SoftError { diagnostic, other_files });
        }
    }

    pub(crate) fn soft_errors(&self) -> Vec<SoftError> {
        self.soft_errors.borrow().clone()
    }

    pub(crate) fn has_mistakes(&self) -> bool {
        !self.mistakes.borrow().is_empty()
    }

    pub(crate) fn has_mistakes_in(&self, file: &str) -> bool {
        self.mistakes.borrow().iter().any(|(key_path, _)| key_path.origin().file == file)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.mistakes.borrow().len() >= MAX_MISTAKES
    }

    pub(crate) fn left_unfinished(&self, file: &str) {
        self.unfinished.borrow_mut().push(
            self.folder.get(file).map(|bytes| String::from_utf8_lossy(bytes).into()).unwrap_or_default(),
        );
    }

    /// Whether every file ran to its end.
    pub(crate) fn all_finished(&self) -> bool {
        self.unfinished.borrow().is_empty()
    }

    /// Notes that nothing has this name, unless a file that did not finish may have been about to declare it.
    pub(crate) fn unknown<'a, T>(
        &self,
        key_path: &KeyPath,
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
        self.error(key_path, format!("there is no {what} {name:?}{suggestion}"))
    }

    /// The bundled package that declares a class, an entity type or a screen, unless the game has a package of its name.
    fn absent_package(&self, what: &str, name: &str) -> Option<&'static str> {
        let function = match what {
            "class" => "dee.class",
            "entity type" => "dee.entity",
            "screen" => "dee.screen",
            _ => return None,
        };
        bundled_package_with(&format!("{function}({name:?}"))
            .filter(|package| !self.packages.borrow().iter().any(|name| name == package))
    }

    /// The line on which a key is written. It reads the whole file, so it is only for a mistake.
    pub(crate) fn location_of(&self, key_path: &KeyPath) -> SourceLocation {
        let SourceLocation { file, line } = key_path.origin();
        let outline = Outline::of(self.folder.text(file).unwrap_or(""));
        SourceLocation { file: file.clone(), line: outline.line_of(*line, &key_path.keys()) }
    }

    /// Every mistake once, in order of file and line.
    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut outlines = BTreeMap::new();
        let mut diagnostics = Vec::new();
        for (key_path, message) in self.mistakes.borrow().iter() {
            let (SourceLocation { file, line }, keys) = (key_path.origin(), key_path.keys());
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
