//! Follows one function's instructions, keeping track of what each register is sure to hold.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dee_script::Diagnostic;
use dee_script::bytecode::{Instruction, Operand, Prototype};
use mlua::{Function, Value as LuaValue};

use crate::lint::names::NameChecker;
use crate::lint::value::AbstractValue;

/// More keys than any table of options has.
const MAX_KEYS: usize = 64;

type Registers<'a> = BTreeMap<u8, AbstractValue<'a>>;

pub(crate) struct Flow<'a, 'b> {
    names: &'b NameChecker<'a>,
    is_test: bool,
    /// Missing names that the function has tested for, and so may handle.
    guarded: BTreeSet<Rc<str>>,
    /// The game's functions that this one calls.
    pub(crate) called: Vec<Function>,
}

/// One function being followed.
struct Frame<'a, 'c> {
    code: &'c Prototype,
    registers: Registers<'a>,
    upvalues: &'c [AbstractValue<'a>],
    /// Inner functions still to be followed, with their upvalues.
    closures: BTreeMap<usize, Rc<[AbstractValue<'a>]>>,
}

impl<'a> Frame<'a, '_> {
    fn register(&self, index: u8) -> AbstractValue<'a> {
        self.registers.get(&index).cloned().unwrap_or_default()
    }

    fn operand(&self, operand: Operand) -> AbstractValue<'a> {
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
    pub(crate) fn new(names: &'b NameChecker<'a>, is_test: bool) -> Self {
        Self { names, is_test, guarded: BTreeSet::new(), called: Vec::new() }
    }

    pub(crate) fn follow(
        &mut self,
        code: &Prototype,
        parameters: &[AbstractValue<'a>],
        upvalues: &[AbstractValue<'a>],
    ) {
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
            Instruction::LoadText { to, ref text } => (to, AbstractValue::Text(text.clone())),
            Instruction::GetUpvalue { to, upvalue } => (to, frame.operand(Operand::Upvalue(upvalue))),
            Instruction::NewTable { to } => (to, AbstractValue::Table(Rc::default())),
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
                    Err(constant) => constant.clone().map(AbstractValue::Text).unwrap_or_default(),
                };
                match (table, self.used(frame.operand(table), &at)) {
                    (Operand::Register(index), AbstractValue::Table(keys)) if keys.len() < MAX_KEYS => (
                        index,
                        AbstractValue::Table(Rc::new([&keys[..], &[(key.clone(), line, value)]].concat())),
                    ),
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
                (to, AbstractValue::Nothing)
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

    fn guard(&mut self, known: &AbstractValue<'a>) {
        if let AbstractValue::Missing(mistake) = known {
            self.guarded.insert(mistake.clone());
        }
    }

    /// Notes that a value is being called or indexed, which nil cannot be.
    fn used(&self, known: AbstractValue<'a>, at: &Diagnostic) -> AbstractValue<'a> {
        if let AbstractValue::Missing(mistake) = &known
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
    ) -> AbstractValue<'a> {
        let function = self.used(frame.register(first), at);
        let last = count
            .map_or(frame.registers.last_key_value().map_or(0, |(last, _)| *last), |count| first + count);
        let arguments: Vec<_> = (first + 1..=last).map(|index| frame.register(index)).collect();
        frame.registers.split_off(&first);
        arguments.iter().for_each(|argument| self.guard(argument));
        if let AbstractValue::Fixed(LuaValue::Function(function), name) = &function {
            self.called.push(function.clone());
            if let ("pcall" | "xpcall", Some(AbstractValue::Closure(protected))) =
                (&**name, arguments.first())
            {
                frame.closures.remove(protected);
            }
        }
        // After `self:is(Other)`, the entity may be of a class that mixes in both, so its class is no longer known.
        if let (AbstractValue::Method(Some(_), name), Some(AbstractValue::Text(other))) =
            (&function, arguments.get(1))
            && &**name == "is"
            && self.names.is_class(other)
        {
            let own = frame.registers.values_mut().filter(|known| matches!(known, AbstractValue::Own(_)));
            own.for_each(|known| *known = AbstractValue::Entity);
        }
        self.names.call(&function, &arguments, at)
    }

    fn closure(frame: &mut Frame<'a, '_>, index: usize) -> AbstractValue<'a> {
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
        AbstractValue::Closure(index)
    }
}
