//! The line at which each table was made, so that a mistake in a table can be reported where it was written.

use std::cell::{Cell, RefCell};

use mlua::Table;
use rustc_hash::FxHashMap;

thread_local! {
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    /// The address of the table that has just been made.
    static UNPLACED: Cell<Option<usize>> = const { Cell::new(None) };
    /// By the table's address.
    static ORIGINS: RefCell<FxHashMap<usize, (String, u32)>> = RefCell::default();
}

/// Lets [`table_origin`] place the tables that are made while `run` lasts. That makes each several times slower.
pub fn record_table_origins<R>(run: impl FnOnce() -> R) -> R {
    IS_RECORDING.set(true);
    let result = run();
    IS_RECORDING.set(false);
    UNPLACED.take();
    ORIGINS.take();
    result
}

/// The file, as Lua's messages name it, and the line.
pub fn table_origin(table: &Table) -> Option<(String, u32)> {
    ORIGINS.with_borrow(|origins| origins.get(&table.to_pointer().addr()).cloned())
}

/// Whether [`instruction_reached`] must be called before the next instruction. Lua gives the instruction that makes a
/// table the line of the token before its brace, which in a list is often the line above.
pub(crate) fn table_made(address: usize) -> bool {
    IS_RECORDING.get() && {
        ORIGINS.with_borrow_mut(|origins| origins.remove(&address));
        UNPLACED.set(Some(address));
        true
    }
}

pub(crate) fn instruction_reached(position: impl FnOnce() -> Option<(String, u32)>) {
    if let Some(address) = UNPLACED.take() {
        ORIGINS.with_borrow_mut(|origins| origins.extend(position().map(|position| (address, position))));
    }
}
