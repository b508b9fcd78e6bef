//! Finds the line of a key inside a declaration. Lua knows only the line of the call, and a table has no lines.

use std::ops::Range;

use dee_model::value::Key;
use full_moon::LuaVersion;
use full_moon::tokenizer::{Lexer, LexerResult, Symbol, TokenType};

#[derive(PartialEq)]
enum Piece {
    Open,
    Close,
    OpenTable,
    Separator,
    Equals,
    Name(String),
    Other,
}

/// The tokens of one file, as far as they give tables their structure, each with its line and its bytes.
pub(crate) struct Outline(Vec<(Piece, u32, Range<usize>)>);

impl Outline {
    pub(crate) fn of(source: &str) -> Self {
        let (LexerResult::Ok(tokens) | LexerResult::Recovered(tokens, _)) =
            Lexer::new(source, LuaVersion::lua54()).collect()
        else {
            return Self(Vec::new());
        };
        let tokens = tokens.iter().filter(|token| !token.token_type().is_trivia());
        let outlined = tokens.map(|token| {
            let (start, end) = (token.start_position(), token.end_position());
            (piece(token.token_type()), start.line() as u32, start.bytes()..end.bytes())
        });
        Self(outlined.collect())
    }

    /// The line of the deepest of `keys` that is written out in the call that begins on `line`.
    pub(crate) fn line_of(&self, mut line: u32, keys: &[&Key]) -> u32 {
        let mut table = self.first_table(line);
        for key in keys {
            let Some((key_line, value)) = table.and_then(|table| self.entry(table, key)) else { break };
            line = key_line;
            table = self.0.get(value).filter(|(piece, ..)| *piece == Piece::OpenTable).map(|_| value);
        }
        line
    }

    /// What to put in place of which bytes to give `keys` a value, in the one call that begins on `line`. There is
    /// nothing if some table on the way is not written out there.
    pub(crate) fn setting(&self, line: u32, keys: &[&str], value: &str) -> Option<(Range<usize>, String)> {
        let mut at = self.first_table(line)?;
        for (depth, key) in keys.iter().enumerate() {
            (self.0[at].0 == Piece::OpenTable).then_some(())?;
            let Some((_, inner)) = self.entry(at, &Key::Text((*key).to_owned())) else {
                let nested = keys[depth + 1..]
                    .iter()
                    .rfold(value.to_owned(), |inner, key| format!("{{ {key} = {inner} }}"));
                return Some((self.0[at].2.end..self.0[at].2.end, format!(" {key} = {nested},")));
            };
            at = inner;
        }
        let mut depth = 0;
        let written = self.0[at..].iter().take_while(|(piece, ..)| {
            depth += i32::from(matches!(piece, Piece::Open | Piece::OpenTable))
                - i32::from(*piece == Piece::Close);
            depth > 0 || depth == 0 && *piece != Piece::Separator
        });
        Some((self.0[at].2.start..written.last()?.2.end, value.to_owned()))
    }

    fn first_table(&self, line: u32) -> Option<usize> {
        let mut depth = 0;
        for (at, (piece, piece_line, _)) in
            self.0.iter().enumerate().skip(self.0.partition_point(|piece| piece.1 < line))
        {
            match piece {
                _ if depth <= 0 && *piece_line > line => break,
                Piece::OpenTable => return Some(at),
                Piece::Open => depth += 1,
                Piece::Close => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// The line of an entry in the table that opens at `table`, and where its value starts.
    fn entry(&self, table: usize, key: &Key) -> Option<(u32, usize)> {
        let (mut depth, mut position) = (0, 0);
        for (at, window) in self.0.windows(3).enumerate().skip(table) {
            match window[0].0 {
                Piece::Open | Piece::OpenTable => depth += 1,
                Piece::Close if depth == 1 => break,
                Piece::Close => depth -= 1,
                _ => {}
            }
            if depth != 1 || at != table && window[0].0 != Piece::Separator {
                continue;
            }
            match (&window[1].0, &window[2].0, key) {
                (Piece::Name(name), Piece::Equals, Key::Text(wanted)) if name == wanted => {
                    return Some((window[1].1, at + 3));
                }
                (Piece::Name(_), Piece::Equals, _) | (Piece::Open, ..) => {}
                _ => {
                    position += 1;
                    if *key == Key::Integer(position) {
                        return Some((window[1].1, at + 1));
                    }
                }
            }
        }
        None
    }
}

fn piece(token: &TokenType) -> Piece {
    match token {
        TokenType::Identifier { identifier } => Piece::Name(identifier.to_string()),
        TokenType::Symbol { symbol } => match symbol {
            Symbol::LeftBrace => Piece::OpenTable,
            Symbol::LeftParen | Symbol::LeftBracket => Piece::Open,
            Symbol::Function | Symbol::Do | Symbol::If | Symbol::Repeat => Piece::Open,
            Symbol::RightBrace | Symbol::RightParen | Symbol::RightBracket => Piece::Close,
            Symbol::End | Symbol::Until => Piece::Close,
            Symbol::Comma | Symbol::Semicolon => Piece::Separator,
            Symbol::Equal => Piece::Equals,
            _ => Piece::Other,
        },
        _ => Piece::Other,
    }
}
