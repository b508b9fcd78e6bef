//! Reads a catalogue's `Plural-Forms`, such as `nplurals=2; plural=(n > 1);`. Its expression is C's.

use dee_model::locale::{PluralOp, PluralRule};

use crate::locales::po::MAX_FORMS;

/// It bounds the parser's depth too. The longest real rule, Cornish's, has about half as many.
const MAX_EXPRESSION_BYTES: usize = 1000;
/// The counts up to this are tried, as `msgfmt --check` does.
const LAST_TRIED_COUNT: u64 = 1000;

/// Each with how tightly it binds. One that begins another comes after it.
const OPERATORS: [(&str, PluralOp, u8); 13] = [
    ("||", PluralOp::Or, 1),
    ("&&", PluralOp::And, 2),
    ("==", PluralOp::Equal, 3),
    ("!=", PluralOp::NotEqual, 3),
    ("<=", PluralOp::AtMost, 4),
    (">=", PluralOp::AtLeast, 4),
    ("<", PluralOp::Less, 4),
    (">", PluralOp::Greater, 4),
    ("+", PluralOp::Add, 5),
    ("-", PluralOp::Subtract, 5),
    ("*", PluralOp::Multiply, 6),
    ("/", PluralOp::Divide, 6),
    ("%", PluralOp::Remainder, 6),
];

#[derive(Debug, thiserror::Error)]
pub(super) enum PluralError {
    #[error("must read like \"nplurals=2; plural=(n != 1);\", with from 1 to {MAX_FORMS} forms")]
    Shape,
    #[error("may have at most {MAX_EXPRESSION_BYTES} characters")]
    TooLong,
    #[error("ends too soon")]
    Unfinished,
    #[error("cannot be read from {0:?} on")]
    Unexpected(String),
    #[error("gives msgstr[{form}] for n = {count}, but has nplurals={forms}")]
    NoSuchForm { form: usize, count: u64, forms: usize },
}

/// How many forms there are, and the rule that chooses among them.
pub(super) fn parse(header: &str) -> Result<(usize, PluralRule), PluralError> {
    let value = |key| header.split(';').filter_map(|it| it.split_once('=')).find(|it| it.0.trim() == key);
    let forms = value("nplurals").and_then(|(_, forms)| forms.trim().parse().ok());
    let forms = forms.filter(|forms| (1..=MAX_FORMS).contains(forms)).ok_or(PluralError::Shape)?;
    let (_, expression) = value("plural").ok_or(PluralError::Shape)?;
    if expression.len() > MAX_EXPRESSION_BYTES {
        return Err(PluralError::TooLong);
    }
    let mut parser = Parser { rest: expression.trim(), ops: Vec::new() };
    parser.choice()?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected());
    }
    let rule = PluralRule(parser.ops);
    match (0..=LAST_TRIED_COUNT).find(|count| rule.form(*count) >= forms) {
        Some(count) => Err(PluralError::NoSuchForm { form: rule.form(count), count, forms }),
        None => Ok((forms, rule)),
    }
}

struct Parser<'a> {
    rest: &'a str,
    ops: Vec<PluralOp>,
}

impl Parser<'_> {
    fn take(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Result<(), PluralError> {
        if self.take(symbol) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> PluralError {
        match self.rest {
            "" => PluralError::Unfinished,
            rest => PluralError::Unexpected(rest.chars().take(20).collect()),
        }
    }

    fn choice(&mut self) -> Result<(), PluralError> {
        self.binary(1)?;
        if self.take("?") {
            self.choice()?;
            self.expect(":")?;
            self.choice()?;
            self.ops.push(PluralOp::Choose);
        }
        Ok(())
    }

    /// Reads operands joined by operators that bind at least this tightly.
    fn binary(&mut self, least: u8) -> Result<(), PluralError> {
        self.operand()?;
        while let Some(&(symbol, op, binding)) = OPERATORS.iter().find(|it| self.rest.starts_with(it.0))
            && binding >= least
        {
            self.take(symbol);
            self.binary(binding + 1)?;
            self.ops.push(op);
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<(), PluralError> {
        let op = if self.take("(") {
            self.choice()?;
            return self.expect(")");
        } else if self.take("!") {
            self.operand()?;
            PluralOp::Not
        } else if self.take("n") {
            PluralOp::Count
        } else {
            let rest = self.rest;
            let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
            let number = digits.parse().map_err(|_| self.unexpected())?;
            self.take(digits);
            PluralOp::Constant(number)
        };
        self.ops.push(op);
        Ok(())
    }
}
