//! Where each topic registers its Lua functions.

use std::rc::Rc;

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, Value as LuaValue};

use super::context::ACCESS_COST;
use super::options::hint;

/// Makes a Lua function that charges for each call. `call` is handed its topic's own state.
pub(super) fn function<T: 'static, A: FromLuaMulti, R: IntoLuaMulti>(
    lua: &Lua,
    topic: &Rc<T>,
    call: impl Fn(&T, &Lua, A) -> mlua::Result<R> + 'static,
) -> mlua::Result<Function> {
    let topic = topic.clone();
    lua.create_function(move |lua, args| {
        dee_script::charge(ACCESS_COST)?;
        call(&topic, lua, args)
    })
}

/// Named functions, in the order that messages list them.
pub(super) struct Functions {
    lua: mlua::WeakLua,
    named: Vec<(&'static str, Function)>,
}

impl Functions {
    pub(super) fn new(lua: &Lua) -> Self {
        Self { lua: lua.weak(), named: Vec::new() }
    }

    pub(super) fn add<T: 'static, A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &'static str,
        topic: &Rc<T>,
        call: impl Fn(&T, &Lua, A) -> mlua::Result<R> + 'static,
    ) -> mlua::Result<()> {
        self.named.push((name, function(&self.lua.upgrade(), topic, call)?));
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&'static str, &Function)> {
        self.named.iter().map(|(name, function)| (*name, function))
    }

    pub(super) fn get(&self, name: &str) -> Option<&Function> {
        self.iter().find(|(known, _)| *known == name).map(|(_, function)| function)
    }

    /// A method, or an error that says what `owner` has instead.
    pub(super) fn require(&self, owner: &str, name: &str) -> mlua::Result<LuaValue> {
        self.get(name).cloned().map(LuaValue::Function).ok_or_else(|| {
            let hint = hint(name, "it has", &Vec::from_iter(self.iter().map(|(known, _)| known)));
            mlua::Error::runtime(format!("{owner} has no \"{name}\"{hint}"))
        })
    }
}

/// The functions of `dee`, and the engine's methods on each kind of handle.
pub(super) struct Bindings {
    pub(super) dee: Functions,
    pub(super) entity: Functions,
    pub(super) body: Functions,
    pub(super) look: Functions,
    pub(super) world: Functions,
    pub(super) world_look: Functions,
}

impl Bindings {
    pub(super) fn new(lua: &Lua) -> Self {
        let [dee, entity, body, look, world, world_look] = std::array::from_fn(|_| Functions::new(lua));
        Self { dee, entity, body, look, world, world_look }
    }
}
