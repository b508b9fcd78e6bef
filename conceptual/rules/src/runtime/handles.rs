//! Entities, bodies, looks and worlds as Lua values.
//!
//! A handle is a light userdata whose address is an id and a tag. It needs no memory, two for one thing are
//! equal as values and as keys, and it means the same in every VM.

use std::ptr;

use dee_model::ids::{EntityId, WorldId};
use mlua::{IntoLua, LightUserData, Lua, UserData, Value as LuaValue};

const TAG_SHIFT: u32 = 60;
const _: () = assert!(usize::BITS == 64, "a handle is a 64-bit address");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Entity(EntityId),
    Body(EntityId),
    Look(EntityId),
    World(WorldId),
    WorldLook(WorldId),
}

impl Handle {
    pub(crate) fn of(value: &LuaValue) -> Option<Self> {
        let address = value.as_light_userdata()?.0.addr() as u64;
        let number = address & ((1 << TAG_SHIFT) - 1);
        Some(match address >> TAG_SHIFT {
            0 => Self::Entity(EntityId(number)),
            1 => Self::Body(EntityId(number)),
            2 => Self::Look(EntityId(number)),
            3 => Self::World(WorldId(number)),
            _ => Self::WorldLook(WorldId(number)),
        })
    }

    pub(crate) fn value(self) -> LuaValue {
        let address = match self {
            Self::Entity(id) => id.0,
            Self::Body(id) => 1 << TAG_SHIFT | id.0,
            Self::Look(id) => 2 << TAG_SHIFT | id.0,
            Self::World(id) => 3 << TAG_SHIFT | id.0,
            Self::WorldLook(id) => 4 << TAG_SHIFT | id.0,
        };
        LuaValue::LightUserData(LightUserData(ptr::without_provenance_mut(address as usize)))
    }
}

impl IntoLua for Handle {
    fn into_lua(self, _: &Lua) -> mlua::Result<LuaValue> {
        Ok(self.value())
    }
}

/// The entity that a method was called on.
pub(super) fn receiver(this: &LuaValue, method: &str) -> mlua::Result<EntityId> {
    match Handle::of(this) {
        Some(Handle::Entity(id)) => Ok(id),
        _ => Err(needs_colon("entity", method)),
    }
}

/// The world that a method was called on.
pub(super) fn world_receiver(this: &LuaValue, method: &str) -> mlua::Result<WorldId> {
    if let Some(Handle::World(id)) = Handle::of(this) { Ok(id) } else { Err(needs_colon("world", method)) }
}

/// Reads the camera, channel or account that a method was called on.
pub(super) fn object_receiver<T: UserData + 'static, R>(
    this: &LuaValue,
    owner: &str,
    method: &str,
    read: impl FnOnce(&T) -> R,
) -> mlua::Result<R> {
    let object = this.as_userdata().and_then(|this| this.borrow::<T>().ok());
    object.map(|object| read(&object)).ok_or_else(|| needs_colon(owner, method))
}

pub(super) fn needs_colon(owner: &str, method: &str) -> mlua::Error {
    mlua::Error::runtime(format!("{method} is a method, so call it with a colon: {owner}:{method}(...)"))
}
