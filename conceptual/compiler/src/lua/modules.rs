//! Runs a game's Lua files, each once, whether `require` or the loader comes to it first.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_script::{Budget, Diagnostic, Sandbox, charge, did_you_mean};
use indexmap::IndexMap;
use mlua::{Function, Table, Value as LuaValue};

use crate::source::files::Files;
use crate::tree::report::Report;

const REQUIRE_INSTRUCTIONS: u64 = 100;

#[derive(Clone)]
enum ModuleState {
    Compiled(Function),
    Running,
    Loaded(LuaValue),
    Failed(mlua::Error),
}

/// Every file that has been compiled, and the names that `require` knows them by.
#[derive(Default)]
pub(crate) struct Modules {
    /// The folder that `require` is said to look in.
    home: &'static str,
    files: RefCell<IndexMap<String, ModuleState>>,
    names: RefCell<BTreeMap<String, String>>,
    /// For each file that shadows another of the same name, the shadowed file.
    hidden: RefCell<BTreeMap<String, String>>,
    running: RefCell<Vec<String>>,
    /// The files that have been required since [`Self::take_required`].
    required: RefCell<BTreeSet<String>>,
}

impl Modules {
    pub(crate) fn install(sandbox: &Sandbox, home: &'static str) -> mlua::Result<Rc<Self>> {
        let modules = Rc::new(Self { home, ..Self::default() });
        let shared = Rc::clone(&modules);
        let require = sandbox.lua().create_function(move |_, name: String| shared.require(&name))?;
        sandbox.lua().globals().set("require", require)?;
        Ok(modules)
    }

    /// Compiles a file. Its globals are `environment`, if one is given.
    pub(crate) fn add(
        &self,
        sandbox: &Sandbox,
        folder: &Files,
        path: &str,
        environment: Option<&Table>,
        report: &Report,
    ) -> mlua::Result<()> {
        let state = match folder.text(path).and_then(|source| sandbox.compile(path, source)) {
            Ok(chunk) => {
                if let Some(environment) = environment {
                    chunk.set_environment(environment.clone())?;
                }
                ModuleState::Compiled(chunk)
            }
            Err(mistake) => {
                report.add(mistake.clone());
                ModuleState::Failed(mlua::Error::external(mistake))
            }
        };
        self.files.borrow_mut().insert(path.to_owned(), state);
        Ok(())
    }

    /// Lets `require` find a file by its path without the extension. A later file takes the name.
    pub(crate) fn name(&self, stem: &str, path: &str) {
        let earlier = self.names.borrow_mut().insert(stem.replace('/', "."), path.to_owned());
        self.hidden.borrow_mut().extend(earlier.filter(|it| it != path).map(|it| (path.to_owned(), it)));
    }

    /// Why `require` would not find this name, if it would not.
    pub(crate) fn missing(&self, name: &str) -> Option<String> {
        let (names, dotted) = (self.names.borrow(), name.replace('/', "."));
        (!names.contains_key(&dotted)).then(|| {
            let suggestion = did_you_mean(&dotted, names.keys().map(String::as_str));
            format!(
                "there is no file {}/{}.lua for require({name:?}){suggestion}",
                self.home,
                dotted.replace('.', "/")
            )
        })
    }

    /// Runs a file under a budget of its own, unless it has run.
    pub(crate) fn run(&self, sandbox: &Sandbox, path: &str, report: &Report) {
        // Scenery that is scattered at random must not move when some other file is edited.
        sandbox.seed_random(crc32fast::hash(path.as_bytes()).into());
        if let Err(fault) = sandbox.run(Budget::LOADING, || self.load(path)) {
            report.left_unfinished(path);
            let mistake = fault.downcast_ref::<Diagnostic>().unwrap_or(&fault.diagnostic).clone();
            report.add(if mistake.file.is_empty() {
                Diagnostic { file: path.to_owned(), ..mistake }
            } else {
                mistake
            });
        }
    }

    fn require(&self, name: &str) -> mlua::Result<LuaValue> {
        charge(REQUIRE_INSTRUCTIONS + name.len() as u64)?;
        if let Some(why) = self.missing(name) {
            return Err(mlua::Error::runtime(why));
        }
        let path = self.names.borrow()[&name.replace('/', ".")].clone();
        self.required.borrow_mut().insert(path.clone());
        self.load(&path)
    }

    pub(crate) fn take_required(&self) -> BTreeSet<String> {
        self.required.take()
    }

    /// Each name for `require` that is wanted, with its file, and what that returned if it has run to its end.
    pub(crate) fn named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<(String, String, Option<LuaValue>)> {
        let (names, files) = (self.names.borrow(), self.files.borrow());
        let value = |path| {
            if let Some(ModuleState::Loaded(value)) = files.get(path) { Some(value.clone()) } else { None }
        };
        let wanted = names.iter().filter(|(name, _)| is_wanted(name));
        wanted.map(|(name, path)| (name.clone(), path.clone(), value(path))).collect()
    }

    fn load(&self, path: &str) -> mlua::Result<LuaValue> {
        let state = self.files.borrow()[path].clone();
        match state {
            ModuleState::Loaded(value) => Ok(value),
            ModuleState::Failed(error) => Err(error),
            ModuleState::Running => {
                let running = self.running.borrow();
                let cycle: Vec<_> = running
                    .iter()
                    .map(String::as_str)
                    .skip_while(|file| *file != path)
                    .chain([path])
                    .collect();
                let mut why = format!("require runs in a cycle: {}", cycle.join(" requires "));
                if let Some(hidden) = self.hidden.borrow().get(path) {
                    why += &format!("; {path} hides the package's {hidden}, so give it another name");
                }
                Err(mlua::Error::runtime(why))
            }
            ModuleState::Compiled(chunk) => {
                self.files.borrow_mut()[path] = ModuleState::Running;
                self.running.borrow_mut().push(path.to_owned());
                let result = chunk
                    .call(())
                    .map(|value| if value == LuaValue::Nil { LuaValue::Boolean(true) } else { value });
                self.running.borrow_mut().pop();
                self.files.borrow_mut()[path] =
                    result.clone().map_or_else(ModuleState::Failed, ModuleState::Loaded);
                result
            }
        }
    }

    /// What each file has returned.
    pub(crate) fn values(&self) -> Vec<(String, LuaValue)> {
        let files = self.files.borrow();
        let loaded = files.iter().filter_map(|(path, state)| match state {
            ModuleState::Loaded(value) => Some((path.clone(), value.clone())),
            _ => None,
        });
        loaded.collect()
    }

    /// Makes any later `require` of a file fail.
    pub(crate) fn withdraw(&self, path: &str, why: Diagnostic) {
        self.files.borrow_mut()[path] = ModuleState::Failed(mlua::Error::runtime(why));
    }
}
