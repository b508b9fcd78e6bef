//! Each type's class in this VM, and calling its methods.

use std::cell::RefCell;
use std::rc::Rc;

use dee_compiler::{Class, Content};
use dee_model::ids::{EntityId, TypeId};
use dee_model::value::Value;
use mlua::{Function, IntoLuaMulti, Lua, MultiValue};
use rustc_hash::FxHashMap;

use super::context::HandlerContext;
use super::handles::Handle;
use crate::state::{Schema, State};

#[derive(Clone)]
pub(super) enum ClassMember {
    Field(usize),
    Method(Function),
}

struct BoundClass {
    class: Rc<Class>,
    members: FxHashMap<Box<[u8]>, ClassMember>,
}

impl BoundClass {
    fn new(class: Rc<Class>) -> Self {
        let methods = class.methods.iter().map(|(name, method)| (name, ClassMember::Method(method.clone())));
        let fields = class.fields.keys().zip(0..).map(|(name, slot)| (name, ClassMember::Field(slot)));
        let members = methods.chain(fields).map(|(name, member)| (name.as_bytes().into(), member)).collect();
        Self { class, members }
    }
}

pub(crate) struct Classes {
    context: Rc<HandlerContext>,
    by_type: RefCell<Vec<Option<BoundClass>>>,
}

impl Classes {
    pub(super) fn new(context: &Rc<HandlerContext>) -> Rc<Self> {
        Rc::new(Self { context: context.clone(), by_type: RefCell::default() })
    }

    pub(super) fn bind(&self, content: &Content, schema: &Schema) {
        let layouts = schema.numbering.types.iter();
        let classes =
            layouts.map(|layout| content.types.get(&layout.name)?.class.clone().map(BoundClass::new));
        self.by_type.replace(classes.collect());
    }

    pub(super) fn class_of(&self, state: &State, id: EntityId) -> Option<Rc<Class>> {
        let entity_type = state.entities.get(id)?.entity_type;
        Some(self.by_type.borrow()[entity_type.0 as usize].as_ref()?.class.clone())
    }

    pub(super) fn member(&self, entity_type: TypeId, name: &[u8]) -> Option<ClassMember> {
        self.by_type.borrow()[entity_type.0 as usize].as_ref()?.members.get(name).cloned()
    }

    /// An entity's method, if it exists and its class has one of that name.
    pub(crate) fn method(&self, id: EntityId, name: &str) -> mlua::Result<Option<Function>> {
        let entity_type = self.context.read(|state| Ok(state.entities.get(id).map(|it| it.entity_type)))?;
        Ok(match entity_type.and_then(|entity_type| self.member(entity_type, name.as_bytes())) {
            Some(ClassMember::Method(method)) => Some(method),
            _ => None,
        })
    }

    /// Calls a method that was named earlier, which a reload may since have removed.
    pub(crate) fn call_saved(
        &self,
        lua: &Lua,
        id: EntityId,
        method: &str,
        args: &[Value],
    ) -> mlua::Result<()> {
        let Some(function) = self.method(id, method)? else {
            return self.context.read(|state| state.entities.check_method(id, method));
        };
        let args = args.iter().map(|arg| dee_script::to_lua(lua, arg)).collect::<mlua::Result<_>>()?;
        dee_script::call(lua, &function, (Handle::Entity(id), MultiValue::from_vec(args)))
    }

    /// Calls one of an entity's handlers, if its class has it.
    pub(crate) fn call(&self, id: EntityId, handler: &str, args: impl IntoLuaMulti) -> mlua::Result<()> {
        let Some(method) = self.method(id, handler)? else { return Ok(()) };
        dee_script::call(&self.context.lua(), &method, (Handle::Entity(id), args))
    }

    /// Calls a handler from inside another.
    pub(super) fn call_nested(
        &self,
        id: EntityId,
        handler: &str,
        args: impl IntoLuaMulti,
    ) -> mlua::Result<()> {
        self.context.acting_as(id, || self.call(id, handler, args))
    }
}
