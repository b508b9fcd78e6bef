//! A Lua state with the meter wired into its allocator and its instruction hook. All of the crate's unsafe
//! code is here: mlua can neither charge for allocation nor read an upvalue or a local.
#![expect(unsafe_code, reason = "this module is the boundary with Lua's C API")]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::rc::Rc;
use std::{mem, ptr};

use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Value, ffi};
use rustc_hash::FxHashMap;

use crate::meter::{BYTES_PER_INSTRUCTION, MAX_CALL_DEPTH, MAX_STRING_BYTES, Overrun};
use crate::{locals, meter, origins};

/// Instructions between calls of the hook.
const HOOK_INTERVAL: c_int = 250;
/// The interval once a run has made a long string, which one instruction may take milliseconds to read.
const LONG_STRING_HOOK_INTERVAL: c_int = 8;
const LONG_STRING_BYTES: usize = 128 << 10;
/// What making, tracing and freeing a table costs, besides its bytes.
const TABLE_INSTRUCTIONS: u64 = 40;
const TRACED_CALLS: c_int = 10;
/// More than Lua's own header on a string.
const STRING_OVERHEAD_BYTES: usize = 64;
/// Where the registry has [`locals::frame_recorder`].
const FRAME_RECORDER: &CStr = c"dee.witness";

/// What stands between Lua and mlua's allocator.
pub(crate) struct Heap {
    inner: ffi::lua_Alloc,
    inner_data: *mut c_void,
    state: *mut ffi::lua_State,
    /// When each live table was made. Addresses differ between runs, so this is what orders tables as keys.
    serials: RefCell<FxHashMap<usize, u64>>,
    tables_made: Cell<u64>,
    table_bytes: Cell<usize>,
    max_string_bytes: Cell<usize>,
    hook_interval: Cell<c_int>,
}

impl Heap {
    pub(crate) fn tighten(&self, max_string_bytes: usize, hook_interval: u16) {
        self.max_string_bytes.set(max_string_bytes);
        self.hook_interval.set(hook_interval.into());
    }

    pub(crate) fn serial_of(&self, table: *const c_void) -> u64 {
        self.serials.borrow().get(&table.addr()).copied().unwrap_or(0)
    }

    /// Refuses a block that is too large to try. Anything smaller is granted and the hook stops the script at
    /// its next instruction, because mlua does not expect its own allocations to fail.
    fn refuses(&self, is_string: bool, bytes: usize) -> bool {
        if is_string && bytes > self.max_string_bytes.get() + STRING_OVERHEAD_BYTES {
            meter::exhaust(Overrun::StringLength(self.max_string_bytes.get()));
        }
        if bytes <= MAX_STRING_BYTES + STRING_OVERHEAD_BYTES {
            return false;
        }
        let Some(budget) = meter::budget() else { return false };
        let is_huge = bytes / 2 > budget.memory_bytes;
        if is_huge {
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
        let (serials, tables_made, table_bytes) = Default::default();
        let (max_string_bytes, hook_interval) = (Cell::new(MAX_STRING_BYTES), Cell::new(HOOK_INTERVAL));
        let heap = Rc::new(Heap {
            inner,
            inner_data,
            state,
            serials,
            tables_made,
            table_bytes,
            max_string_bytes,
            hook_interval,
        });
        // SAFETY: `allocate` forwards to the allocator that made every earlier block, and `drop` removes it
        // before the heap is freed.
        unsafe { ffi::lua_setallocf(state, allocate, Rc::as_ptr(&heap).cast_mut().cast()) };
        let vm = Self { lua, heap };
        vm.lua
            .set_named_registry_value(&FRAME_RECORDER.to_string_lossy(), locals::frame_recorder(&vm.lua)?)?;
        vm.restart_count();
        Ok(vm)
    }

    /// Starts the hook's interval afresh, so that no run pays for the one before.
    pub(crate) fn restart_count(&self) {
        // SAFETY: the state lives as long as `self.lua`. Threads made from it inherit the hook.
        unsafe {
            let lines = if locals::wants_lines() { ffi::LUA_MASKLINE } else { 0 };
            ffi::lua_sethook(
                self.heap.state,
                Some(hook),
                ffi::LUA_MASKCOUNT | lines,
                self.heap.hook_interval.get(),
            );
        }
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
            count_every(heap.state, LONG_STRING_HOOK_INTERVAL);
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
        heap.serials.borrow_mut().insert(result.addr(), heap.tables_made.get());
        if origins::table_made(result.addr()) {
            // SAFETY: as above.
            unsafe { count_every(heap.state, 1) };
        }
    } else if new == 0 && old_bytes == heap.table_bytes.get() {
        heap.serials.borrow_mut().remove(&block.addr());
    }
    result
}

unsafe fn usual_interval(state: *mut ffi::lua_State) -> c_int {
    let mut data = ptr::null_mut();
    // SAFETY: the caller gives a live thread. While `allocate` is its allocator, the data is the heap, and no Lua runs
    // once `Vm::drop` has removed it.
    unsafe {
        ffi::lua_getallocf(state, &mut data);
        (*data.cast::<Heap>()).hook_interval.get()
    }
}

unsafe fn count_every(state: *mut ffi::lua_State, instructions: c_int) {
    // SAFETY: the caller gives a live thread.
    unsafe { ffi::lua_sethook(state, Some(hook), ffi::lua_gethookmask(state), instructions) };
}

/// Once the budget is spent this fails at every instruction, so no `pcall` or `__close` gets any further.
unsafe extern "C-unwind" fn hook(state: *mut ffi::lua_State, event: *mut ffi::lua_Debug) {
    // SAFETY: Lua calls a hook with a live thread that has room to push a few values. Nothing with a destructor
    // is alive here across a call that may raise an error.
    unsafe {
        let interval = ffi::lua_gethookcount(state);
        if (*event).event == ffi::LUA_HOOKLINE {
            if !locals::wants_lines() {
                ffi::lua_sethook(state, Some(hook), ffi::LUA_MASKCOUNT, interval);
            } else if game_frame(state, 0).is_some() {
                record_frame(state, false);
            }
            return;
        }
        origins::instruction_reached(|| {
            let frame = game_frame(state, 0)?;
            Some((
                CStr::from_ptr(frame.short_src.as_ptr()).to_string_lossy().into_owned(),
                frame.currentline as u32,
            ))
        });
        meter::spend(interval as u64);
        if meter::overrun().is_none() {
            check_limits(state);
        }
        if meter::overrun().is_none() {
            if interval == 1 {
                count_every(state, usual_interval(state));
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

/// The value of a function's upvalue, by its index in [`Prototype::upvalues`](crate::bytecode::Prototype::upvalues);
/// nil past the last.
pub fn upvalue(lua: &Lua, function: &Function, index: u8) -> mlua::Result<Value> {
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

/// Calls a handler as [`Function::call`] does, so that a [`ScriptError`](crate::Fault) in it has its locals.
pub fn call<R: FromLuaMulti>(
    lua: &Lua,
    function: &Function,
    arguments: impl IntoLuaMulti,
) -> mlua::Result<R> {
    // SAFETY: the stack holds just the function and its arguments, with room for more, and is left with just the
    // results. mlua protects the closure, which holds nothing with a destructor.
    unsafe {
        lua.exec_raw((function, arguments), |state| {
            ffi::lua_pushcfunction(state, on_error);
            ffi::lua_insert(state, 1);
            if ffi::lua_pcall(state, ffi::lua_gettop(state) - 2, ffi::LUA_MULTRET, 1) != ffi::LUA_OK {
                ffi::lua_error(state);
            }
            ffi::lua_remove(state, 1);
        })
    }
}

/// Runs while the calls that led to an error are still there. An error from Rust has its traceback already.
unsafe extern "C-unwind" fn on_error(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Lua calls it with a live thread, the error, and room to push a few values.
    unsafe {
        record_frame(state, true);
        if ffi::lua_type(state, 1) != ffi::LUA_TUSERDATA {
            let message = ffi::luaL_tolstring(state, 1, ptr::null_mut());
            ffi::luaL_traceback(state, state, message, 0);
        }
    }
    1
}

/// The call at a level of the stack, if there is one and the game wrote its function.
unsafe fn game_frame(state: *mut ffi::lua_State, level: c_int) -> Option<ffi::lua_Debug> {
    // SAFETY: the caller gives a live thread; `lua_Debug` is plain data; a source is never null.
    unsafe {
        let mut frame: ffi::lua_Debug = mem::zeroed();
        let found = ffi::lua_getstack(state, level, &mut frame) != 0
            && ffi::lua_getinfo(state, c"Sl".as_ptr(), &mut frame) != 0;
        (found && frame.source.cast::<u8>().read() == b'@').then_some(frame)
    }
}

/// Gives the innermost of the game's calls to [`locals::frame_recorder`].
unsafe fn record_frame(state: *mut ffi::lua_State, raised: bool) {
    /// How far down the stack it looks.
    const LEVELS: c_int = 64;
    // SAFETY: the caller gives a live thread. Room is checked for before each push, the call is protected, and
    // the stack is left as it was.
    unsafe {
        let mut frames = (0..LEVELS).filter_map(|level| game_frame(state, level));
        let Some(frame) =
            frames.next().filter(|_| meter::overrun().is_none() && ffi::lua_checkstack(state, 8) != 0)
        else {
            return;
        };
        let top = ffi::lua_gettop(state);
        ffi::lua_getfield(state, ffi::LUA_REGISTRYINDEX, FRAME_RECORDER.as_ptr());
        ffi::lua_pushboolean(state, raised.into());
        ffi::lua_pushstring(state, frame.source);
        ffi::lua_pushinteger(state, frame.currentline.into());
        ffi::lua_pushinteger(state, if raised { 0 } else { frames.count() as i64 });
        for index in (1..).take_while(|_| ffi::lua_checkstack(state, 4) != 0) {
            let name = ffi::lua_getlocal(state, &frame, index);
            if name.is_null() {
                break;
            } else if CStr::from_ptr(name) == c"(temporary)" {
                // Lua goes on to list the rest of the stack, which has what is being pushed here.
                ffi::lua_pop(state, 1);
                break;
            }
            ffi::lua_pushstring(state, name);
            ffi::lua_insert(state, -2);
        }
        ffi::lua_pcall(state, ffi::lua_gettop(state) - top - 1, 0, 0);
        ffi::lua_settop(state, top);
    }
}
