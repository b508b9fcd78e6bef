//! Digests all that a world's file can read of the Lua state, so that an unchanged one need not run again.
//!
//! A file can read the globals, the members of `dee` and the modules that it names, and whatever those lead to. A
//! function is known by the file that it is written in, which leads on to what that file names.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};

use dee_script::{contents, upvalue};
use mlua::{Function, Lua, Table, Value as LuaValue};

use crate::lua::modules::Modules;
use crate::source::files::Files;
use crate::source::kinds::{SHEET_EXTENSIONS, has_extension};

/// Past this, digesting would take longer than a reload should.
const MAX_VALUES: usize = 100_000;

/// The checksums of a file's words.
pub(crate) struct Words(HashSet<u32>);

impl Words {
    pub(crate) fn of(source: &[u8]) -> Self {
        Self(words(source).map(crc32fast::hash).collect())
    }

    /// Whether the file may have this name, or the last word of it.
    fn has(&self, name: &[u8]) -> bool {
        words(name).last().is_some_and(|word| self.0.contains(&crc32fast::hash(word)))
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_').filter(|word| !word.is_empty())
}

/// Where the engine first put each of its functions, which have no file to be known by.
pub(crate) struct BuiltIns(HashMap<*const c_void, String>);

impl BuiltIns {
    /// Call it before any of the game's files has run.
    pub(crate) fn of(lua: &Lua) -> Self {
        let mut named = Vec::new();
        for (name, value) in lua.globals().pairs::<String, LuaValue>().flatten() {
            let members =
                value.as_table().into_iter().flat_map(|table| table.pairs::<String, LuaValue>().flatten());
            named.extend(members.map(|(member, value)| (format!("{name}.{member}"), value.to_pointer())));
            named.push((name, value.to_pointer()));
        }
        // One with two names must get the same of them every time.
        named.sort();
        Self(named.into_iter().map(|(name, pointer)| (pointer, name)).collect())
    }
}

/// A Lua state, and the files that have run in it.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) lua: &'a Lua,
    pub(crate) folder: &'a Files,
    pub(crate) modules: &'a Modules,
    pub(crate) built_ins: &'a BuiltIns,
}

#[derive(PartialEq)]
pub(crate) struct Digest {
    hash: u64,
    /// The modules whose values it covers, by path.
    pub(crate) modules: BTreeSet<String>,
}

impl Inputs<'_> {
    /// For a file with these words. There is none if it can reach too much, or something with no stable order.
    pub(crate) fn digest(self, words: &Words) -> Option<Digest> {
        let (globals, hasher) = (self.lua.globals(), DefaultHasher::new());
        let dee = globals.raw_get("dee").ok()?;
        let (queue, seen, files, modules) = Default::default();
        let mut walk = Walk { inputs: self, globals, dee, hasher, queue, seen, files, modules };
        // Every string has these as its methods.
        walk.queue.push(walk.globals.raw_get("string").ok()?);
        walk.follow_names(words)?;
        for _ in 0..MAX_VALUES {
            let Some(value) = walk.queue.pop() else {
                return Some(Digest { hash: walk.hasher.finish(), modules: walk.modules });
            };
            walk.visit(value)?;
        }
        None
    }
}

struct Walk<'a> {
    inputs: Inputs<'a>,
    globals: Table,
    dee: Table,
    hasher: DefaultHasher,
    queue: Vec<LuaValue>,
    /// The order in which each table and function was first met.
    seen: HashMap<*const c_void, usize>,
    files: HashSet<String>,
    modules: BTreeSet<String>,
}

impl Walk<'_> {
    fn follow_names(&mut self, words: &Words) -> Option<()> {
        let takes_all = words.has(b"_G") || words.has(b"_ENV");
        for table in [self.globals.clone(), self.dee.clone()] {
            self.add_entries(&table, |key| {
                takes_all || key.as_string().is_some_and(|key| words.has(&key.as_bytes()))
            })?;
        }
        if words.has(b"require") {
            for (name, path, value) in self.inputs.modules.named(|name| words.has(name.as_bytes())) {
                name.hash(&mut self.hasher);
                self.modules.insert(path);
                self.queue.push(value?);
            }
        }
        // Only `dee.rows` knows the order of a sheet's rows.
        if words.has(b"rows") {
            let sheets = self.inputs.folder.iter().filter(|(path, _)| has_extension(path, SHEET_EXTENSIONS));
            sheets.for_each(|sheet| sheet.hash(&mut self.hasher));
        }
        Some(())
    }

    fn visit(&mut self, value: LuaValue) -> Option<()> {
        value.type_name().hash(&mut self.hasher);
        if value.is_table() || value.is_function() {
            let next = self.seen.len();
            let number = *self.seen.entry(value.to_pointer()).or_insert(next);
            number.hash(&mut self.hasher);
            if number != next {
                return Some(());
            }
        }
        match value {
            LuaValue::Nil => {}
            LuaValue::Table(table) if table == self.globals || table == self.dee => {}
            LuaValue::Table(table) => {
                self.queue.push(table.metatable().map_or(LuaValue::Nil, LuaValue::Table));
                self.add_entries(&contents(&table), |_| true)?;
            }
            LuaValue::Function(function) => self.add_function(&function)?,
            plain => plain_bytes(&plain)?.hash(&mut self.hasher),
        }
        Some(())
    }

    fn add_entries(&mut self, table: &Table, is_wanted: impl Fn(&LuaValue) -> bool) -> Option<()> {
        let mut entries = Vec::new();
        for (key, value) in table.pairs().flatten().filter(|(key, _)| is_wanted(key)).take(MAX_VALUES) {
            entries.push(((key.type_name(), plain_bytes(&key)?), value));
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.len().hash(&mut self.hasher);
        for (key, value) in entries {
            key.hash(&mut self.hasher);
            self.queue.push(value);
        }
        (self.queue.len() < MAX_VALUES).then_some(())
    }

    fn add_function(&mut self, function: &Function) -> Option<()> {
        let info = function.info();
        (&info.source, info.line_defined).hash(&mut self.hasher);
        let Some(path) = info.source.as_deref().and_then(|source| source.strip_prefix('@')) else {
            self.inputs.built_ins.0.get(&function.to_pointer()).hash(&mut self.hasher);
            return Some(());
        };
        // Two functions may begin on one line.
        function.dump(true).hash(&mut self.hasher);
        for index in 0..info.num_upvalues {
            self.queue.push(upvalue(self.inputs.lua, function, index).ok()?);
        }
        if self.files.insert(path.to_owned()) {
            self.follow_names(&Words::of(self.inputs.folder.get(path)?))?;
        }
        Some(())
    }
}

fn plain_bytes(value: &LuaValue) -> Option<Vec<u8>> {
    match value {
        LuaValue::Boolean(boolean) => Some(vec![u8::from(*boolean)]),
        LuaValue::Integer(integer) => Some(integer.to_le_bytes().to_vec()),
        LuaValue::Number(number) => Some(number.to_le_bytes().to_vec()),
        LuaValue::String(text) => Some(text.as_bytes().to_vec()),
        _ => None,
    }
}
