//! A hash of all that is inside each of a tree of Lua tables.
//!
//! It walks Lua's own stack, since mlua makes a reference for every key and value, at ten times the cost.

#![expect(unsafe_code, reason = "this module reads tables through Lua's C API")]

use std::hash::{BuildHasher, Hasher};

use mlua::{Lua, Table, Value as LuaValue, ffi};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::meter::charge;

/// Tables may contain themselves, so the walk gives up past this depth, and after so many values.
const MAX_DEPTH: usize = 48;
const MAX_VALUES: usize = 50_000;
/// So many bytes of a string count as one value.
const BYTES_PER_VALUE: usize = 64;

/// By the table's address, so it holds only while the tables are alive and unchanged.
#[derive(Default)]
pub struct Fingerprints {
    by_address: FxHashMap<usize, u64>,
    values: usize,
}

impl Fingerprints {
    pub fn of(lua: &Lua, root: &LuaValue) -> mlua::Result<Self> {
        let mut all = Self::default();
        // SAFETY: `root` is on top of the stack, and the walk makes no call that can raise an error.
        unsafe { lua.exec_raw::<()>(root, |state| _ = all.top(state, 0))? };
        charge(all.values as u64).map(|()| all)
    }

    /// A table has none if it holds anything but plain data, such as a stored field, whose contents are elsewhere.
    pub fn get(&self, table: &Table) -> Option<u64> {
        self.by_address.get(&table.to_pointer().addr()).copied()
    }

    /// Hashes the value on top of the stack, which must have room for one more, and leaves the stack as it was.
    unsafe fn top(&mut self, state: *mut ffi::lua_State, depth: usize) -> Option<u64> {
        self.values += 1;
        // SAFETY: each call reads the top value as the type that it has. A string's bytes last while it is there.
        unsafe {
            let kind = ffi::lua_type(state, -1);
            let bits = match kind {
                ffi::LUA_TBOOLEAN => (0, ffi::lua_toboolean(state, -1) as u64),
                ffi::LUA_TLIGHTUSERDATA => (1, ffi::lua_touserdata(state, -1).addr() as u64),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, -1) != 0 => {
                    (2, ffi::lua_tointeger(state, -1) as u64)
                }
                ffi::LUA_TNUMBER => (3, ffi::lua_tonumber(state, -1).to_bits()),
                ffi::LUA_TSTRING => {
                    let mut length = 0;
                    let bytes = ffi::lua_tolstring(state, -1, &mut length).cast::<u8>();
                    self.values += length / BYTES_PER_VALUE;
                    (4, FxBuildHasher.hash_one(std::slice::from_raw_parts(bytes, length)))
                }
                ffi::LUA_TTABLE => (5, self.table(state, depth)?),
                _ => return None,
            };
            Some(mix(bits.0, bits.1))
        }
    }

    unsafe fn table(&mut self, state: *mut ffi::lua_State, depth: usize) -> Option<u64> {
        // SAFETY: a table is on top. The stack is grown first, and each key is left as `lua_next` gave it.
        unsafe {
            if depth > MAX_DEPTH || ffi::lua_checkstack(state, 4) == 0 {
                return None;
            } else if ffi::lua_getmetatable(state, -1) != 0 {
                ffi::lua_pop(state, 1);
                return None;
            }
            let mut hash = Some(0);
            ffi::lua_pushnil(state);
            while ffi::lua_next(state, -2) != 0 {
                if self.values > MAX_VALUES {
                    ffi::lua_pop(state, 2);
                    return None;
                }
                let value = self.top(state, depth + 1);
                ffi::lua_pop(state, 1);
                let key = self.top(state, depth + 1);
                hash = hash.zip(key.zip(value)).map(|(hash, (key, value))| mix(mix(hash, key), value));
            }
            hash.inspect(|hash| _ = self.by_address.insert(ffi::lua_topointer(state, -1).addr(), *hash))
        }
    }
}

fn mix(first: u64, second: u64) -> u64 {
    let mut hasher = FxBuildHasher.build_hasher();
    hasher.write(&(u128::from(first) << 64 | u128::from(second)).to_le_bytes());
    hasher.finish()
}
