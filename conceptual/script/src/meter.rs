//! Budgets, and the account of what the running script has spent.
//!
//! Work is counted in Lua instructions, of about 5 ns each. Allocation and native functions are charged in
//! the same unit. Once a budget is spent it stays spent, whatever catches the error.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::time::Duration;

use crate::watchdog::RunTimer;

/// The longest string that a script may make.
pub const MAX_STRING_BYTES: usize = 4 << 20;
/// How deeply a script's calls may nest.
pub const MAX_CALL_DEPTH: i32 = 5000;

/// Making and later collecting this many bytes takes about as long as one instruction.
pub(crate) const BYTES_PER_INSTRUCTION: usize = 8;
/// What a call into Rust costs, before it does anything.
pub(crate) const CALLBACK_INSTRUCTIONS: u64 = 25;

/// What one run of a script may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Lua instructions, and native work counted as such.
    pub instructions: u64,
    /// How much more memory it may hold at once than there was when it began.
    pub memory_bytes: usize,
    /// Processor time, which counts only after [`arm_watchdog`](crate::arm_watchdog).
    pub time: Duration,
}

impl Budget {
    /// For one transaction.
    pub const HANDLER: Self =
        Self { instructions: 25_000_000, memory_bytes: 64 << 20, time: Duration::from_millis(350) };
    /// For running one file of a game.
    pub const LOADING: Self =
        Self { instructions: 50_000_000, memory_bytes: 128 << 20, time: Duration::from_secs(3) };

    /// Without this margin, a script just under its limit would start a collection at every step.
    fn room_for_garbage(self) -> i64 {
        self.memory_bytes as i64 / 4
    }

    fn memory_with_garbage(self) -> i64 {
        self.memory_bytes as i64 + self.room_for_garbage()
    }
}

/// The limit that a script has passed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Overrun {
    /// The limit, and how much memory the script had taken by then.
    Instructions(u64, i64),
    Memory(usize),
    StringLength(usize),
    CallDepth,
    Time(Duration),
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the script has spent its budget: ")?;
        match self {
            Self::Instructions(limit, bytes) if *bytes > 16 << 20 => {
                write!(f, "more than {limit} instructions, while taking {} MiB of memory", bytes >> 20)
            }
            Self::Instructions(limit, _) => write!(f, "more than {limit} instructions; is a loop endless?"),
            Self::Memory(limit) => write!(f, "more than {} MiB of memory", limit >> 20),
            Self::StringLength(limit) if *limit < 1 << 20 => {
                write!(f, "more than {} KiB of memory in one string", limit >> 10)
            }
            Self::StringLength(limit) => write!(f, "more than {} MiB of memory in one string", limit >> 20),
            Self::CallDepth => write!(f, "more than {MAX_CALL_DEPTH} nested calls; is a recursion endless?"),
            Self::Time(limit) => write!(f, "more than {} ms of processor time", limit.as_millis()),
        }
    }
}

/// One run's account.
#[derive(Clone, Copy)]
pub(crate) struct Account {
    budget: Budget,
    watch: RunTimer,
    overrun: Option<Overrun>,
}

/// The innermost run on this thread. The allocator reads it, so nothing here may allocate or lock.
struct Meter {
    account: Cell<Option<Account>>,
    instructions_left: Cell<i64>,
    bytes_left: Cell<i64>,
}

thread_local! {
    static METER: Meter = const {
        Meter { account: Cell::new(None), instructions_left: Cell::new(i64::MAX), bytes_left: Cell::new(i64::MAX) }
    };
    static WORK_DONE: Cell<u64> = const { Cell::new(0) };
    /// Where the script was when the hook first found its budget spent.
    static STOPPED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// A run in progress. Dropping it returns to the run that it interrupted, if any.
pub(crate) struct Run {
    outer: (Option<Account>, i64, i64),
    outer_stop: Option<String>,
}

impl Run {
    pub(crate) fn begin(budget: Budget) -> Self {
        let account = Account { budget, watch: RunTimer::Idle, overrun: None };
        let outer = METER.with(|meter| {
            (
                meter.account.replace(Some(account)),
                meter.instructions_left.replace(budget.instructions.try_into().unwrap_or(i64::MAX)),
                meter.bytes_left.replace(budget.memory_with_garbage()),
            )
        });
        Self { outer, outer_stop: STOPPED_AT.take() }
    }

    /// The limit that was passed, if one was, with the traceback of that moment.
    pub(crate) fn finish(self) -> Option<(Overrun, Option<String>)> {
        overrun().map(|overrun| (overrun, STOPPED_AT.take()))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        METER.with(|meter| {
            let allowed = meter.account.get().map_or(0, |account| account.budget.instructions);
            let left = meter.instructions_left.get().try_into().unwrap_or(0);
            WORK_DONE.set(WORK_DONE.get() + allowed.saturating_sub(left));
            meter.account.set(self.outer.0);
            meter.instructions_left.set(self.outer.1);
            meter.bytes_left.set(self.outer.2);
        });
        STOPPED_AT.set(self.outer_stop.take());
    }
}

/// The instructions that all the finished runs on this thread have spent. The difference between two readings is
/// what the scripts in between cost, and is the same on every machine.
pub fn work_done() -> u64 {
    WORK_DONE.get()
}

/// Pays for native work done for the running script, and fails once its budget is spent.
pub fn charge(instructions: u64) -> mlua::Result<()> {
    if spend(instructions) {
        Ok(())
    } else {
        overrun().map_or(Ok(()), |overrun| Err(mlua::Error::runtime(overrun)))
    }
}

/// Adds to the running script's budget, with time in proportion, unless that is spent. The caller bounds how often.
pub fn grant(instructions: u64) {
    METER.with(|meter| {
        let Some(mut account) = meter.account.get().filter(|_| meter.instructions_left.get() >= 0) else {
            return;
        };
        let budget = &mut account.budget;
        budget.time += budget.time.mul_f64(instructions as f64 / budget.instructions.max(1) as f64);
        budget.instructions = budget.instructions.saturating_add(instructions);
        meter.account.set(Some(account));
        meter.instructions_left.set(meter.instructions_left.get().saturating_add_unsigned(instructions));
    });
}

/// Whether anything is left after spending this much.
pub(crate) fn spend(instructions: u64) -> bool {
    METER.with(|meter| {
        let left = meter.instructions_left.get().saturating_sub_unsigned(instructions);
        meter.instructions_left.set(left);
        left >= 0
    })
}

/// Notes memory taken or, if negative, given back. Whether the script is still within its budget.
pub(crate) fn allocate(bytes: i64) -> bool {
    let within_memory = METER.with(|meter| {
        meter.bytes_left.set(meter.bytes_left.get().saturating_sub(bytes));
        meter.bytes_left.get() >= 0
    });
    bytes <= 0 || spend(bytes as u64 / BYTES_PER_INSTRUCTION as u64) && within_memory
}

pub(crate) fn budget() -> Option<Budget> {
    METER.with(|meter| meter.account.get()).map(|account| account.budget)
}

/// Whether the script has taken more memory than garbage is likely to explain.
pub(crate) fn may_be_over_memory() -> bool {
    METER.with(|meter| meter.bytes_left.get() < 0)
}

/// Whether the script holds too much, given that there is no garbage.
pub(crate) fn is_over_memory(budget: Budget) -> bool {
    METER.with(|meter| meter.bytes_left.get() < budget.room_for_garbage())
}

/// Spends the whole budget. The first reason given is the one reported.
pub(crate) fn exhaust(reason: Overrun) {
    METER.with(|meter| {
        if let Some(account) = meter.account.get() {
            meter.account.set(Some(Account { overrun: account.overrun.or(Some(reason)), ..account }));
            meter.instructions_left.set(-1);
        }
    });
}

/// Spends the whole budget, and gives the error to fail with.
pub(crate) fn exhausted(reason: Overrun) -> mlua::Error {
    exhaust(reason);
    mlua::Error::runtime(reason)
}

pub(crate) fn overrun() -> Option<Overrun> {
    METER.with(|meter| {
        if meter.instructions_left.get() >= 0 {
            return None;
        }
        let account = meter.account.get()?;
        let taken = account.budget.memory_with_garbage() - meter.bytes_left.get();
        let overrun = account.overrun.or(Some(Overrun::Instructions(account.budget.instructions, taken)));
        meter.account.set(Some(Account { overrun, ..account }));
        overrun
    })
}

pub(crate) fn consult_watchdog() {
    let Some(mut account) = METER.with(|meter| meter.account.get()) else { return };
    let expired = account.watch.expired(account.budget.time);
    METER.with(|meter| meter.account.set(Some(account)));
    if expired {
        exhaust(Overrun::Time(account.budget.time));
    }
}

pub(crate) fn knows_where_it_stopped() -> bool {
    STOPPED_AT.with_borrow(Option::is_some)
}

pub(crate) fn stopped_at(traceback: String) {
    STOPPED_AT.set(Some(traceback));
}
