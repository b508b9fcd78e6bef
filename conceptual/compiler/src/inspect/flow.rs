//! Follows one function's instructions, keeping track of what each register is sure to hold.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_script::Diagnostic;
use dee_script::bytecode::{Instruction, Operand, Prototype};
use mlua::{Function, Value as LuaValue};

use super::names::Names;
use crate::model::Class;

/// More keys than any table of options has.
const MAX_KEYS: usize = 64;

/// What a register holds.
#[derive(Clone, Default)]
pub(super) enum Known<'a> {
    #[default]
    Nothing,
    Text(Rc<str>),
    /// A table or a function that has been there since loading, and what the source calls it.
    Fixed(LuaValue, Rc<str>),
    /// Nil, where a name was looked up in vain. Calling or indexing it is this mistake.
    Missing(Rc<str>),
    /// An entity of this class or of one that descends from it.
    Own(&'a Class),
    /// An entity of any class.
    Entity,
    /// The body of an entity of this class, or of any.
    Body(Option<&'a Class>),
    /// The look of an entity.
    Look,
    /// One of the engine's methods on such an entity, its body or its look.
    Method(Option<&'a Class>, Rc<str>),
    /// A table being built: its named keys, with the line and value of each.
    Table(Rc<Vec<(Rc<str>, u32, Known<'a>)>>),
    /// A function written inside this one.
    Closure(usize),
}

impl Known<'_> {
    pub(super) fn of(value: LuaValue, name: &str) -> Self {
        match value {
            LuaValue::String(text) => Self::Text(text.to_string_lossy().into()),
            LuaValue::Table(_) | LuaValue::Function(_) => Self::Fixed(value, name.into()),
            _ => Self::Nothing,
        }
    }

    /// Whether two paths through a function agree about a register.
    fn agrees(&self, other: &Self) -> bool {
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
    fn lasting(&self) -> Self {
        if matches!(self, Self::Own(_) | Self::Entity) { self.clone() } else { Self::Nothing }
    }
}

type Registers<'a> = BTreeMap<u8, Known<'a>>;

pub(super) struct Flow<'a, 'b> {
    names: &'b Names<'a>,
    is_test: bool,
    /// Missing things that the function has tested for, so that it may know better.
    guarded: BTreeSet<Rc<str>>,
    /// The game's functions that this one calls.
    pub(super) called: Vec<Function>,
}

/// One function being followed.
struct Frame<'a, 'c> {
    code: &'c Prototype,
    registers: Registers<'a>,
    upvalues: &'c [Known<'a>],
    /// Inner functions still to be followed, with their upvalues.
    closures: BTreeMap<usize, Rc<[Known<'a>]>>,
}

impl<'a> Frame<'a, '_> {
    fn register(&self, index: u8) -> Known<'a> {
        self.registers.get(&index).cloned().unwrap_or_default()
    }

    fn operand(&self, operand: Operand) -> Known<'a> {
        match operand {
            Operand::Register(index) => self.register(index),
            Operand::Upvalue(index) => self.upvalues[usize::from(index)].clone(),
        }
    }

    fn forget_what_may_change(&mut self) {
        self.registers.values_mut().for_each(|known| *known = known.lasting());
    }
}

impl<'a, 'b> Flow<'a, 'b> {
    pub(super) fn new(names: &'b Names<'a>, is_test: bool) -> Self {
        Self { names, is_test, guarded: BTreeSet::new(), called: Vec::new() }
    }

    pub(super) fn follow(&mut self, code: &Prototype, parameters: &[Known<'a>], upvalues: &[Known<'a>]) {
        let registers = (0..).zip(parameters.iter().take(code.parameters.len()).cloned()).collect();
        let mut frame = Frame { code, registers, upvalues, closures: BTreeMap::new() };
        let loop_starts: BTreeSet<_> = (code.code.iter().enumerate())
            .filter_map(|(at, (instruction, _))| match instruction {
                Instruction::Jump { target } if *target <= at => Some(*target),
                _ => None,
            })
            .collect();
        let mut arrivals = BTreeMap::<usize, Vec<Registers<'a>>>::new();
        for (at, (instruction, line)) in code.code.iter().enumerate() {
            for other in arrivals.remove(&at).unwrap_or_default() {
                frame
                    .registers
                    .retain(|index, known| other.get(index).is_some_and(|other| other.agrees(known)));
            }
            if loop_starts.contains(&at) {
                frame.forget_what_may_change();
            }
            match instruction {
                Instruction::Jump { target } => {
                    arrivals.entry(*target).or_default().push(frame.registers.clone())
                }
                _ => self.step(&mut frame, instruction, *line),
            }
        }
        // Tests hand functions that are meant to fail to helpers of their own.
        for (index, upvalues) in frame.closures.into_iter().filter(|_| !self.is_test).collect::<Vec<_>>() {
            self.follow(&code.functions[index], &[], &upvalues);
        }
    }

    fn step(&mut self, frame: &mut Frame<'a, '_>, instruction: &Instruction, line: u32) {
        let at = Diagnostic::new(&*frame.code.file, line, "");
        let (to, known) = match *instruction {
            Instruction::Move { to, from } => (to, frame.register(from)),
            Instruction::LoadText { to, ref text } => (to, Known::Text(text.clone())),
            Instruction::GetUpvalue { to, upvalue } => (to, frame.operand(Operand::Upvalue(upvalue))),
            Instruction::NewTable { to } => (to, Known::Table(Rc::default())),
            Instruction::Get { to, table, ref key, is_method } => {
                let table = self.used(frame.operand(table), &at);
                if is_method {
                    frame.registers.insert(to + 1, table.clone());
                }
                (to, self.names.get(&table, key, &at))
            }
            Instruction::Set { table, ref key, ref value } => {
                let value = match value {
                    Ok(register) => frame.register(*register),
                    Err(constant) => constant.clone().map(Known::Text).unwrap_or_default(),
                };
                match (table, self.used(frame.operand(table), &at)) {
                    (Operand::Register(index), Known::Table(keys)) if keys.len() < MAX_KEYS => {
                        (index, Known::Table(Rc::new([&keys[..], &[(key.clone(), line, value)]].concat())))
                    }
                    (_, table) => return self.names.set(&table, key, self.is_test, &at),
                }
            }
            Instruction::Call { function, arguments } => {
                (function, self.call(frame, function, arguments, &at))
            }
            Instruction::Closure { to, function } => (to, Self::closure(frame, function)),
            Instruction::Test { register, to } => {
                self.guard(&frame.register(register));
                let Some(to) = to else { return };
                (to, Known::Nothing)
            }
            Instruction::Loop { first } => {
                frame.registers.split_off(&first);
                return frame.forget_what_may_change();
            }
            Instruction::Write { first, last } => {
                return frame.registers.retain(|index, _| !(first..=last).contains(index));
            }
            Instruction::SetUpvalue { .. } | Instruction::Jump { .. } | Instruction::Other => return,
        };
        frame.registers.insert(to, known);
    }

    fn guard(&mut self, known: &Known<'a>) {
        if let Known::Missing(mistake) = known {
            self.guarded.insert(mistake.clone());
        }
    }

    /// Notes that a value is being called or indexed, which nil cannot be.
    fn used(&self, known: Known<'a>, at: &Diagnostic) -> Known<'a> {
        if let Known::Missing(mistake) = &known
            && !self.guarded.contains(mistake)
        {
            self.names.mistake(at, mistake.to_string());
        }
        known
    }

    fn call(
        &mut self,
        frame: &mut Frame<'a, '_>,
        first: u8,
        count: Option<u8>,
        at: &Diagnostic,
    ) -> Known<'a> {
        let function = self.used(frame.register(first), at);
        let last = count
            .map_or(frame.registers.last_key_value().map_or(0, |(last, _)| *last), |count| first + count);
        let arguments: Vec<_> = (first + 1..=last).map(|index| frame.register(index)).collect();
        frame.registers.split_off(&first);
        arguments.iter().for_each(|argument| self.guard(argument));
        if let Known::Fixed(LuaValue::Function(function), name) = &function {
            self.called.push(function.clone());
            if let ("pcall" | "xpcall", Some(Known::Closure(protected))) = (&**name, arguments.first()) {
                frame.closures.remove(protected);
            }
        }
        // An entity that is asked what else it is may be of a class that mixes in both.
        if let (Known::Method(Some(_), name), Some(Known::Text(other))) = (&function, arguments.get(1))
            && &**name == "is"
            && self.names.is_class(other)
        {
            let own = frame.registers.values_mut().filter(|known| matches!(known, Known::Own(_)));
            own.for_each(|known| *known = Known::Entity);
        }
        self.names.call(&function, &arguments, at)
    }

    fn closure(frame: &mut Frame<'a, '_>, index: usize) -> Known<'a> {
        let code = frame.code;
        let captured = code.functions[index].upvalues.iter().map(|upvalue| {
            if !upvalue.is_local {
                return frame.operand(Operand::Upvalue(upvalue.index));
            }
            let lasting = frame.register(upvalue.index).lasting();
            frame.registers.insert(upvalue.index, lasting.clone());
            lasting
        });
        let captured: Rc<[_]> = captured.collect();
        frame.closures.insert(index, captured);
        Known::Closure(index)
    }
}
