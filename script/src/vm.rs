//! A Lua state with the meter wired into its allocator and its instruction hook. All of the crate's unsafe
//! code is here: mlua can neither charge for allocation nor read an upvalue.
#![expect(unsafe_code, reason = "this module is the boundary with Lua's C API")]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::rc::Rc;
use std::{mem, ptr};

use mlua::{Function, Lua, LuaOptions, StdLib, Value, ffi};
use rustc_hash::FxHashMap;

use crate::meter::{self, BYTES_PER_INSTRUCTION, MAX_CALL_DEPTH, MAX_STRING_BYTES, Overrun};

/// Instructions between calls of the hook.
const HOOK_INTERVAL: c_int = 250;
/// The interval once a run has made a long string, which one instruction may take milliseconds to read.
const WARY_HOOK_INTERVAL: c_int = 8;
const LONG_STRING_BYTES: usize = 128 << 10;
/// What making, tracing and freeing a table costs, besides its bytes.
const TABLE_INSTRUCTIONS: u64 = 40;
const TRACED_CALLS: c_int = 10;
/// More than Lua's own header on a string.
const STRING_OVERHEAD_BYTES: usize = 64;

/// What stands between Lua and mlua's allocator.
pub(crate) struct Heap {
    inner: ffi::lua_Alloc,
    inner_data: *mut c_void,
    state: *mut ffi::lua_State,
    /// When each live table was made. Addresses differ between runs, so this is what orders tables as keys.
    births: RefCell<FxHashMap<usize, u64>>,
    tables_made: Cell<u64>,
    table_bytes: Cell<usize>,
}

impl Heap {
    pub(crate) fn birth_of(&self, table: *const c_void) -> u64 {
        self.births.borrow().get(&table.addr()).copied().unwrap_or(0)
    }

    /// Refuses a block that is too large to try. Anything smaller is granted and the hook stops the script at
    /// its next instruction, because mlua does not expect its own allocations to fail.
    fn refuses(&self, is_string: bool, bytes: usize) -> bool {
        if bytes <= MAX_STRING_BYTES + STRING_OVERHEAD_BYTES {
            return false;
        }
        let Some(budget) = meter::budget() else { return false };
        let is_huge = bytes / 2 > budget.memory_bytes;
        if is_string {
            meter::exhaust(Overrun::StringLength);
        } else if is_huge {
            meter::exhaust(Overrun::Memory(budget.memory_bytes));
        }
        if is_huge && !meter::knows_where_it_stopped() {
            meter::stopped_at(self.positions());
        }
        is_huge
    }

    /// The innermost calls, in the form of a traceback. Lua makes none for a failed allocation.
    fn positions(&self) -> String {
        let position = |level| {
            // SAFETY: these calls read the call frames and allocate nothing. A block this large is never the
            // stack, so the frames are whole.
            unsafe {
                let mut frame: ffi::lua_Debug = mem::zeroed();
                (ffi::lua_getstack(self.state, level, &mut frame) != 0).then(|| {
                    ffi::lua_getinfo(self.state, c"Sl".as_ptr(), &mut frame);
                    let file = CStr::from_ptr(frame.short_src.as_ptr()).to_string_lossy();
                    format!("\n{file}:{}: in a function", frame.currentline)
                })
            }
        };
        (0..TRACED_CALLS).map_while(position).collect()
    }
}

/// A metered Lua state.
pub(crate) struct Vm {
    pub(crate) lua: Lua,
    pub(crate) heap: Rc<Heap>,
}

impl Vm {
    pub(crate) fn new(libraries: StdLib) -> mlua::Result<Self> {
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        let (state, mut inner_data) = (lua.state(), ptr::null_mut());
        // SAFETY: `state` is the main thread of `lua`, which is not running.
        let inner = unsafe { ffi::lua_getallocf(state, &mut inner_data) };
        let (births, tables_made, table_bytes) = Default::default();
        let heap = Rc::new(Heap { inner, inner_data, state, births, tables_made, table_bytes });
        // SAFETY: `allocate` forwards to the allocator that made every earlier block, and `drop` removes it
        // before the heap is freed.
        unsafe { ffi::lua_setallocf(state, allocate, Rc::as_ptr(&heap).cast_mut().cast()) };
        let vm = Self { lua, heap };
        vm.restart_count();
        Ok(vm)
    }

    /// Starts the hook's interval afresh, so that no run pays for the one before.
    pub(crate) fn restart_count(&self) {
        // SAFETY: the state lives as long as `self.lua`. Threads made from it inherit the hook.
        unsafe { count_every(self.heap.state, HOOK_INTERVAL) };
    }
}

impl Drop for Vm {
    fn drop(&mut self) {
        // SAFETY: the state is still open, and every block came from this allocator.
        unsafe { ffi::lua_setallocf(self.heap.state, self.heap.inner, self.heap.inner_data) };
    }
}

/// For a new block, Lua passes the type of the object in place of the old size.
unsafe extern "C" fn allocate(data: *mut c_void, block: *mut c_void, old: usize, new: usize) -> *mut c_void {
    // SAFETY: `data` is the heap given to `lua_setallocf`.
    let heap = unsafe { &*data.cast::<Heap>() };
    let (kind, old_bytes) = if block.is_null() { (old as c_int, 0) } else { (ffi::LUA_TNIL, old) };
    let refused = new > old_bytes && heap.refuses(kind == ffi::LUA_TSTRING, new);
    // SAFETY: `lua_sethook` only sets flags, and may be called at any moment, even from a signal.
    unsafe {
        if refused || !meter::allocate(new as i64 - old_bytes as i64) {
            count_every(heap.state, 1);
        } else if kind == ffi::LUA_TSTRING && new > LONG_STRING_BYTES {
            count_every(heap.state, WARY_HOOK_INTERVAL);
        }
    }
    if refused {
        return ptr::null_mut();
    }
    // SAFETY: the arguments are Lua's own, passed on unchanged.
    let result = unsafe { (heap.inner)(heap.inner_data, block, old, new) };
    if kind == ffi::LUA_TTABLE {
        meter::spend(TABLE_INSTRUCTIONS);
        heap.table_bytes.set(new);
        heap.tables_made.set(heap.tables_made.get() + 1);
        heap.births.borrow_mut().insert(result.addr(), heap.tables_made.get());
    } else if new == 0 && old_bytes == heap.table_bytes.get() {
        heap.births.borrow_mut().remove(&block.addr());
    }
    result
}

unsafe fn count_every(state: *mut ffi::lua_State, instructions: c_int) {
    // SAFETY: the caller gives a live thread.
    unsafe { ffi::lua_sethook(state, Some(hook), ffi::LUA_MASKCOUNT, instructions) };
}

/// Once the budget is spent this fails at every instruction, so no `pcall` or `__close` gets any further.
unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: Lua calls a hook with a live thread that has room to push a few values. Nothing with a destructor
    // is alive here across a call that may raise an error.
    unsafe {
        let interval = ffi::lua_gethookcount(state);
        meter::spend(interval as u64);
        if meter::overrun().is_none() {
            check_limits(state);
        }
        if meter::overrun().is_none() {
            if interval == 1 {
                count_every(state, HOOK_INTERVAL);
            }
            return;
        }
        count_every(state, 1);
        if !meter::knows_where_it_stopped() {
            ffi::luaL_traceback(state, state, ptr::null(), 0);
            meter::stopped_at(CStr::from_ptr(ffi::lua_tostring(state, -1)).to_string_lossy().into_owned());
        }
        ffi::lua_pushstring(state, c"the script has spent its budget".as_ptr());
        ffi::lua_error(state);
    }
}

unsafe fn check_limits(state: *mut ffi::lua_State) {
    let Some(budget) = meter::budget() else { return };
    // SAFETY: the caller gives a live thread; `lua_Debug` is plain data; scripts can set no finaliser.
    unsafe {
        if ffi::lua_getstack(state, MAX_CALL_DEPTH, &mut mem::zeroed()) != 0 {
            meter::exhaust(Overrun::CallDepth);
        }
        if meter::may_be_over_memory() {
            // Garbage does not count, but looking for it does.
            ffi::lua_gc(state, ffi::LUA_GCCOLLECT);
            if meter::is_over_memory(budget) {
                meter::exhaust(Overrun::Memory(budget.memory_bytes));
            }
            meter::spend((budget.memory_bytes / BYTES_PER_INSTRUCTION) as u64);
        }
    }
    meter::consult_watchdog();
}

/// The value of a function's upvalue, counting from 0; nil past the last.
pub(crate) fn upvalue(lua: &Lua, function: &Function, index: u8) -> mlua::Result<Value> {
    // SAFETY: the function is the only value on the stack, and one value is left in its place.
    unsafe {
        lua.exec_raw(function, |state| {
            if ffi::lua_getupvalue(state, -1, c_int::from(index) + 1).is_null() {
                ffi::lua_pushnil(state);
            }
            ffi::lua_remove(state, -2);
        })
    }
}
