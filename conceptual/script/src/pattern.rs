//! Lua's patterns, matched under the budget. Lua's own matcher backtracks natively, where no hook can stop it.

use std::ops::Range;

use crate::meter::charge;

const MAX_CAPTURES: usize = 32;
/// How many quantifiers and captures may be open at once, as in Lua.
const MAX_DEPTH: usize = 200;
/// Steps between payments.
const BATCH: u64 = 256;

/// What a pair of brackets has captured.
#[derive(Clone, Copy)]
pub(crate) enum Capture {
    Position(usize),
    Open(usize),
    Text(usize, usize),
}

/// One pattern against one subject. Positions are offsets in bytes.
pub(crate) struct Matcher<'a> {
    subject: &'a [u8],
    pattern: &'a [u8],
    pub(crate) captures: Vec<Capture>,
    unpaid_steps: u64,
}

type Outcome = mlua::Result<Option<usize>>;

fn malformed<T>(message: &str) -> mlua::Result<T> {
    Err(mlua::Error::runtime(message))
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(subject: &'a [u8], pattern: &'a [u8]) -> Self {
        Self { subject, pattern, captures: Vec::new(), unpaid_steps: 0 }
    }

    /// Where a match that starts exactly at `start` ends.
    pub(crate) fn match_at(&mut self, start: usize) -> Outcome {
        self.captures.clear();
        self.rest(start, 0, 0)
    }

    /// The first match that starts at or after `from`.
    pub(crate) fn search(&mut self, from: usize, anchored: bool) -> mlua::Result<Option<Range<usize>>> {
        for start in from..=if anchored { from } else { self.subject.len() } {
            if let Some(end) = self.match_at(start)? {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }

    /// The first place at or after `from` where the pattern occurs as plain text.
    pub(crate) fn search_plain(&mut self, from: usize) -> mlua::Result<Option<Range<usize>>> {
        let length = self.pattern.len();
        for start in from..(self.subject.len() + 1).saturating_sub(length) {
            let same = self.subject[start..].iter().zip(self.pattern).take_while(|(a, b)| a == b).count();
            self.step(1 + same / 4)?;
            if same == length {
                return Ok(Some(start..start + length));
            }
        }
        Ok(None)
    }

    fn step(&mut self, steps: usize) -> mlua::Result<()> {
        self.unpaid_steps += steps as u64;
        if self.unpaid_steps < BATCH { Ok(()) } else { charge(std::mem::take(&mut self.unpaid_steps)) }
    }

    /// Matches the pattern from `p` against the subject from `s`.
    fn rest(&mut self, mut s: usize, mut p: usize, depth: usize) -> Outcome {
        if depth > MAX_DEPTH {
            return malformed("pattern too complex");
        }
        loop {
            self.step(3)?;
            let advanced = match self.pattern[p..] {
                [] => return Ok(Some(s)),
                [b'$'] => return Ok((s == self.subject.len()).then_some(s)),
                [b'(', b')', ..] => return self.open(Capture::Position(s), s, p + 2, depth),
                [b'(', ..] => return self.open(Capture::Open(s), s, p + 1, depth),
                [b')', ..] => return self.close(s, p + 1, depth),
                [b'%', b'b', open, close, ..] => self.balance(s, open, close)?.map(|end| (end, p + 4)),
                [b'%', b'b', ..] => return malformed("malformed pattern (missing arguments to '%b')"),
                [b'%', b'f', ..] => self.frontier(s, p + 2)?.map(|next| (s, next)),
                [b'%', digit @ b'0'..=b'9', ..] => self.repeat_capture(s, digit)?.map(|end| (end, p + 2)),
                _ => {
                    let class = p..self.class_end(p)?;
                    let (matches, next) = (self.single(s, &class)?, class.end + 1);
                    match self.pattern.get(class.end) {
                        Some(b'*' | b'?' | b'-') if !matches => Some((s, next)),
                        _ if !matches => None,
                        Some(b'?') => match self.rest(s + 1, next, depth + 1)? {
                            None => Some((s, next)),
                            found => return Ok(found),
                        },
                        Some(b'+') => return self.longest(s + 1, &class, depth),
                        Some(b'*') => return self.longest(s, &class, depth),
                        Some(b'-') => return self.shortest(s, &class, depth),
                        _ => Some((s + 1, class.end)),
                    }
                }
            };
            let Some(next) = advanced else { return Ok(None) };
            (s, p) = next;
        }
    }

    fn longest(&mut self, s: usize, class: &Range<usize>, depth: usize) -> Outcome {
        let mut last = s;
        while self.single(last, class)? {
            last += 1;
        }
        for end in (s..=last).rev() {
            if let found @ Some(_) = self.rest(end, class.end + 1, depth + 1)? {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn shortest(&mut self, mut s: usize, class: &Range<usize>, depth: usize) -> Outcome {
        loop {
            match self.rest(s, class.end + 1, depth + 1)? {
                None if self.single(s, class)? => s += 1,
                outcome => return Ok(outcome),
            }
        }
    }

    fn open(&mut self, capture: Capture, s: usize, p: usize, depth: usize) -> Outcome {
        if self.captures.len() == MAX_CAPTURES {
            return malformed("too many captures");
        }
        self.captures.push(capture);
        let outcome = self.rest(s, p, depth + 1)?;
        if outcome.is_none() {
            self.captures.pop();
        }
        Ok(outcome)
    }

    fn close(&mut self, s: usize, p: usize, depth: usize) -> Outcome {
        let innermost = self.captures.iter().enumerate().rev().find_map(|(index, capture)| match capture {
            Capture::Open(start) => Some((index, *start)),
            _ => None,
        });
        let Some((index, start)) = innermost else { return malformed("invalid pattern capture") };
        self.captures[index] = Capture::Text(start, s);
        let outcome = self.rest(s, p, depth + 1)?;
        if outcome.is_none() {
            self.captures[index] = Capture::Open(start);
        }
        Ok(outcome)
    }

    fn balance(&mut self, s: usize, open: u8, close: u8) -> Outcome {
        if self.subject.get(s) != Some(&open) {
            return Ok(None);
        }
        let mut unclosed = 1;
        for (at, &byte) in self.subject.iter().enumerate().skip(s + 1) {
            self.step(1)?;
            unclosed += if byte == close { -1 } else { i32::from(byte == open) };
            if unclosed == 0 {
                return Ok(Some(at + 1));
            }
        }
        Ok(None)
    }

    /// Where the pattern goes on, if `s` is at the edge of the set that starts at `p`.
    fn frontier(&mut self, s: usize, p: usize) -> Outcome {
        if self.pattern.get(p) != Some(&b'[') {
            return malformed("missing '[' after '%f' in pattern");
        }
        let end = self.class_end(p)?;
        let holds = |at: Option<usize>| {
            in_set(
                at.and_then(|at| self.subject.get(at)).copied().unwrap_or(0),
                &self.pattern[p + 1..end - 1],
            )
        };
        Ok((!holds(s.checked_sub(1)) && holds(Some(s))).then_some(end))
    }

    fn repeat_capture(&mut self, s: usize, digit: u8) -> Outcome {
        match digit.checked_sub(b'1').and_then(|index| self.captures.get(usize::from(index))) {
            Some(&Capture::Text(start, end)) => {
                self.step((end - start) / 16)?;
                Ok(self.subject[s..].starts_with(&self.subject[start..end]).then_some(s + end - start))
            }
            Some(Capture::Position(_)) => Ok(None),
            _ => malformed(&format!("invalid capture index %{} in pattern", char::from(digit))),
        }
    }

    /// The end of the single-character class that starts at `p`.
    fn class_end(&mut self, p: usize) -> mlua::Result<usize> {
        match self.pattern[p..] {
            [b'%'] => malformed("malformed pattern (ends with '%')"),
            [b'%', ..] => Ok(p + 2),
            [b'[', ..] => {
                let mut at = p + 1 + usize::from(self.pattern.get(p + 1) == Some(&b'^'));
                loop {
                    self.step(1)?;
                    match self.pattern.get(at) {
                        None => return malformed("malformed pattern (missing ']')"),
                        Some(b'%') => at += 2,
                        Some(_) => at += 1,
                    }
                    if self.pattern.get(at) == Some(&b']') {
                        return Ok(at + 1);
                    }
                }
            }
            _ => Ok(p + 1),
        }
    }

    fn single(&mut self, s: usize, class: &Range<usize>) -> mlua::Result<bool> {
        self.step(class.len())?;
        Ok(self.subject.get(s).is_some_and(|&byte| match &self.pattern[class.clone()] {
            [b'.'] => true,
            [b'%', letter] => in_class(byte, *letter),
            [b'[', set @ .., _] => in_set(byte, set),
            literal => literal == [byte],
        }))
    }
}

fn in_class(byte: u8, letter: u8) -> bool {
    let holds = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return byte == letter,
    };
    holds == letter.is_ascii_lowercase()
}

/// `set` is what stands between the square brackets.
fn in_set(byte: u8, set: &[u8]) -> bool {
    let (wanted, mut set) = set.strip_prefix(b"^").map_or((true, set), |rest| (false, rest));
    loop {
        let (holds, rest) = match set {
            [] => return !wanted,
            [b'%', letter, rest @ ..] => (in_class(byte, *letter), rest),
            // A range that ends in '%' leaves Lua reading the closing bracket as an escaped character.
            [b'%'] => (byte == b']', &[][..]),
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [only, rest @ ..] => (byte == *only, rest),
        };
        if holds {
            return wanted;
        }
        set = rest;
    }
}
