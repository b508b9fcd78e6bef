//! What Rust callbacks need of their sandbox. They reach it through the Lua state.

use std::cell::{OnceCell, Ref, RefCell};
use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::value::Value;
use mlua::{Function, Lua, Table, Value as LuaValue};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashSet;

/// The owner of a sandbox's entities, which alone knows what they look like in Lua.
pub trait Host {
    /// What a userdata, or a table with a metatable, stands for, if it is one of the host's.
    fn identify(&self, lua: &Lua, value: &LuaValue) -> mlua::Result<Option<Value>>;

    /// The handle of an entity.
    fn entity(&self, lua: &Lua, id: EntityId) -> mlua::Result<LuaValue>;
}

/// The parts of the library that only the engine may use.
pub(crate) struct Internals {
    pub(crate) yield_function: Function,
    pub(crate) new_vector: Function,
    pub(crate) read_only_vector: Function,
    pub(crate) vector_metatable: Table,
    pub(crate) reach: Function,
    pub(crate) freeze: Function,
}

pub(crate) struct SandboxState {
    pub(crate) random: RefCell<Pcg64Mcg>,
    host: RefCell<Option<Box<dyn Host>>>,
    internals: OnceCell<Internals>,
    files: RefCell<FxHashSet<String>>,
}

impl SandboxState {
    pub(crate) fn new() -> Self {
        let (host, internals, files) = Default::default();
        Self { random: RefCell::new(Pcg64Mcg::seed_from_u64(0)), host, internals, files }
    }

    pub(crate) fn set_host(&self, host: Box<dyn Host>) {
        self.host.replace(Some(host));
    }

    pub(crate) fn set_internals(&self, internals: Internals) {
        self.internals.get_or_init(|| internals);
    }

    pub(crate) fn add_file(&self, file: &str) {
        self.files.borrow_mut().insert(file.to_owned());
    }

    pub(crate) fn of(lua: &Lua) -> Rc<Self> {
        Rc::clone(&lua.app_data_ref::<Rc<Self>>().expect("the Lua state belongs to a sandbox"))
    }

    pub(crate) fn host(&self) -> Option<Ref<'_, dyn Host>> {
        Ref::filter_map(self.host.borrow(), |host| host.as_deref()).ok()
    }

    pub(crate) fn internals(&self) -> &Internals {
        self.internals.get().expect("the library is installed when the sandbox is made")
    }

    /// The compiled file that Lua calls this. It shortens a long path to "..." and its end.
    pub(crate) fn file_named(&self, shown: &str) -> Option<String> {
        let files = self.files.borrow();
        let by_end = || {
            let end = shown.strip_prefix("...")?;
            files.iter().filter(|file| file.ends_with(end)).min()
        };
        files.get(shown).or_else(by_end).cloned()
    }
}
