//! What the linter is sure that a register holds.

use std::rc::Rc;

use mlua::Value as LuaValue;

use crate::content::Class;

#[derive(Clone, Default)]
pub(crate) enum AbstractValue<'a> {
    #[default]
    Nothing,
    Text(Rc<str>),
    /// A table or a function that has been there since loading, and what the source calls it.
    Fixed(LuaValue, Rc<str>),
    /// Nil, from a failed look-up. Calling or indexing it is reported with this message.
    Missing(Rc<str>),
    /// An entity of this class or of one that descends from it.
    Own(&'a Class),
    /// An entity of any class.
    Entity,
    /// The body of an entity of this class, or of any.
    Body(Option<&'a Class>),
    Look,
    Camera,
    World,
    WorldLook,
    /// One of the engine's methods on such an entity, its body, its look, its camera or its world.
    Method(Option<&'a Class>, Rc<str>),
    /// A table being built: its named keys, with the line and value of each.
    Table(Rc<Vec<(Rc<str>, u32, AbstractValue<'a>)>>),
    /// A function written inside this one.
    Closure(usize),
}

impl AbstractValue<'_> {
    pub(crate) fn of(value: LuaValue, name: &str) -> Self {
        match value {
            LuaValue::String(text) => Self::Text(text.to_string_lossy().into()),
            LuaValue::Table(_) | LuaValue::Function(_) => Self::Fixed(value, name.into()),
            _ => Self::Nothing,
        }
    }

    /// Whether two paths through a function agree about a register.
    pub(crate) fn agrees(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) | (Self::Missing(a), Self::Missing(b)) => a == b,
            (Self::Method(_, a), Self::Method(_, b)) => Rc::ptr_eq(a, b),
            (Self::Fixed(a, _), Self::Fixed(b, _)) => a.to_pointer() == b.to_pointer(),
            (Self::Table(a), Self::Table(b)) => Rc::ptr_eq(a, b),
            (Self::Own(_), Self::Own(_)) | (Self::Entity, Self::Entity) => true,
            _ => false,
        }
    }

    /// What is still sure after a loop or a closure has had the chance to assign to it.
    pub(crate) fn lasting(&self) -> Self {
        if matches!(self, Self::Own(_) | Self::Entity) { self.clone() } else { Self::Nothing }
    }
}
