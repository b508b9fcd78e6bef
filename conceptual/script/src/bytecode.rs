//! Reads a compiled function back, for the checks that look inside functions without running them.
//!
//! The format is that of Lua 5.4's `ldump.c` and `lopcodes.h`. The bytes come only from this process's own
//! compiler, so a malformed one is a bug here and not bad input.

use std::rc::Rc;

use mlua::Function;

/// The signature, version, sizes and sample numbers, then the count of upvalues.
const HEADER_BYTES: usize = 32;
/// In place of a line's difference from the last: look in the table of absolute lines.
const ABSOLUTE_LINE: i8 = -0x80;

/// A function's code.
#[derive(Debug)]
pub struct Prototype {
    pub file: Rc<str>,
    /// Its instructions, each with its line.
    pub code: Vec<(Instruction, u32)>,
    /// The locals of enclosing functions that it uses.
    pub upvalues: Vec<Upvalue>,
    /// The functions written inside it.
    pub functions: Vec<Prototype>,
    /// The names of its parameters.
    pub parameters: Vec<String>,
}

/// A local of an enclosing function.
#[derive(Debug)]
pub struct Upvalue {
    pub name: String,
    /// Whether `index` is a register of the enclosing function, and not one of its upvalues.
    pub is_local: bool,
    pub index: u8,
}

/// An instruction, in as much detail as the checks need. Operands are registers unless named otherwise.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant's line names its operands")]
pub enum Instruction {
    /// `to = from`.
    Move { to: u8, from: u8 },
    /// `to = "text"`.
    LoadText { to: u8, text: Rc<str> },
    /// `to = upvalue`.
    GetUpvalue { to: u8, upvalue: u8 },
    /// Assigns to an upvalue.
    SetUpvalue { upvalue: u8 },
    /// `to = table.key`. With `is_method`, the table also goes in the next register.
    Get { to: u8, table: Operand, key: Rc<str>, is_method: bool },
    /// `table.key = value`; the value is a register, or else a constant, which may be text.
    Set { table: Operand, key: Rc<str>, value: Result<u8, Option<Rc<str>>> },
    /// `to = {}`.
    NewTable { to: u8 },
    /// Calls `function` with the registers after it; the count is absent if it is not known.
    Call { function: u8, arguments: Option<u8> },
    /// `to =` a closure of one of [`Prototype::functions`].
    Closure { to: u8, function: usize },
    /// Goes to the instruction at this index.
    Jump { target: usize },
    /// The start or the end of a `for`, which uses the registers from `first`.
    Loop { first: u8 },
    /// May skip the next instruction, depending on this register; one form also writes `to`.
    Test { register: u8, to: Option<u8> },
    /// Writes something else to `first..=last`.
    Write { first: u8, last: u8 },
    /// Writes no register.
    Other,
}

/// Where a table is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(u8),
    /// In this upvalue, as globals are.
    Upvalue(u8),
}

impl Prototype {
    /// The code of a function written in Lua.
    pub fn of(function: &Function) -> Option<Self> {
        let bytes = function.dump(false);
        Some(Reader(bytes.get(HEADER_BYTES..)?).function(&Rc::from("")))
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn bytes(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("a dump is whole")
    }

    fn byte(&mut self) -> u8 {
        self.bytes(1)[0]
    }

    /// Seven bits a byte, most significant first; the last byte has its top bit set.
    fn size(&mut self) -> usize {
        let mut size = 0;
        loop {
            let byte = self.byte();
            size = size << 7 | usize::from(byte & 0x7f);
            if byte & 0x80 != 0 {
                return size;
            }
        }
    }

    fn text(&mut self) -> Option<String> {
        let length = self.size().checked_sub(1)?;
        Some(String::from_utf8_lossy(self.bytes(length)).into_owned())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.size()).map(|_| item(self)).collect()
    }

    /// A constant, if it is text.
    fn constant(&mut self) -> Option<Rc<str>> {
        const NUMBER: u8 = 3;
        const STRING: u8 = 4;
        match self.byte() & 0x0f {
            STRING => return self.text().map(Rc::from),
            NUMBER => _ = self.bytes(8),
            _ => {}
        }
        None
    }

    fn function(&mut self, enclosing_file: &Rc<str>) -> Prototype {
        let file = self.text().map_or_else(|| enclosing_file.clone(), |source| Rc::from(&source[1..]));
        let (first_line, _last_line) = (self.size(), self.size());
        let parameter_count = usize::from(self.bytes(3)[0]);
        let words = self.list(|reader| u32::from_ne_bytes([(); 4].map(|()| reader.byte())));
        let constants = self.list(Self::constant);
        let captures = self.list(|reader| reader.bytes(3));
        let functions = self.list(|reader| reader.function(&file));
        let lines = self.lines(first_line);
        let mut parameters =
            self.list(|reader| (reader.text().unwrap_or_default(), reader.size(), reader.size()).0);
        parameters.truncate(parameter_count);
        let names = self.list(|reader| reader.text().unwrap_or_default());

        let upvalues = captures.iter().zip(names);
        let upvalues =
            upvalues.map(|(capture, name)| Upvalue { name, is_local: capture[0] != 0, index: capture[1] });
        let code = words.iter().enumerate().map(|(at, word)| decode(*word, at, &constants)).zip(lines);
        Prototype { file, code: code.collect(), upvalues: upvalues.collect(), functions, parameters }
    }

    fn lines(&mut self, mut line: usize) -> Vec<u32> {
        let differences = self.list(|reader| reader.byte() as i8);
        let mut absolutes = self.list(|reader| (reader.size(), reader.size()).1).into_iter();
        let step = |difference: i8| {
            line = match difference {
                ABSOLUTE_LINE => absolutes.next().expect("each absolute line is listed"),
                _ => line.wrapping_add_signed(difference.into()),
            };
            line as u32
        };
        differences.into_iter().map(step).collect()
    }
}

fn decode(word: u32, at: usize, constants: &[Option<Rc<str>>]) -> Instruction {
    use Instruction as I;
    use Operand::{Register, Upvalue};

    let (a, b, c) = ((word >> 7) as u8, (word >> 16) as u8, (word >> 24) as u8);
    let (is_constant, wide) = (word & 0x8000 != 0, (word >> 15) as usize);
    let text = |index: usize| constants.get(index).cloned().flatten();
    let write = |last: u8| I::Write { first: a, last };
    let get = |table, is_method| text(c.into()).map(|key| I::Get { to: a, table, key, is_method });
    let value = || if is_constant { Err(text(c.into())) } else { Ok(c) };
    let set = |table| text(b.into()).map(|key| I::Set { table, key, value: value() });
    match word & 0x7f {
        0 => I::Move { to: a, from: b },
        3 => text(wide).map_or(write(a), |text| I::LoadText { to: a, text }),
        8 => write(a + b),
        9 => I::GetUpvalue { to: a, upvalue: b },
        10 => I::SetUpvalue { upvalue: b },
        11 => get(Upvalue(b), false).unwrap_or(write(a)),
        14 => get(Register(b), false).unwrap_or(write(a)),
        15 => set(Upvalue(a)).unwrap_or(I::Other),
        18 => set(Register(a)).unwrap_or(I::Other),
        19 => I::NewTable { to: a },
        20 => get(Register(b), true).filter(|_| is_constant).unwrap_or(write(a + 1)),
        // Constants, other indexing and arithmetic.
        1 | 2 | 4..=7 | 12 | 13 | 21..=45 | 49..=52 => write(a),
        56 => I::Jump { target: (at + 1 + (word >> 7) as usize) - ((1 << 24) - 1) },
        57..=66 => I::Test { register: a, to: None },
        67 => I::Test { register: b, to: Some(a) },
        68 | 69 => I::Call { function: a, arguments: b.checked_sub(1) },
        79 => I::Closure { to: a, function: wide },
        // Concatenation and `...`.
        53 | 80 => write(u8::MAX),
        73..=77 => I::Loop { first: a },
        _ => I::Other,
    }
}
