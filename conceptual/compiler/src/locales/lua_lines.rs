//! Finds the string literals of a Lua file that players may be shown.
//!
//! A client looks a line up whole, so a literal that is joined to something else, or formatted, is not one. A whole
//! literal is taken if it is in a place that shows it. One that is merely passed on is taken if it reads as prose,
//! since a spare line costs a translator less than a missing one costs a player.

use full_moon::LuaVersion;
use full_moon::tokenizer::{Lexer, LexerResult, Symbol, Token, TokenType};
use mlua::Lua;

/// The keys whose value, or whose list's items, are shown. A sheet's columns of these names are too.
pub(super) const SHOWN_KEYS: &[&str] = &[
    "label",
    "title",
    "text",
    "detail",
    "say",
    "message",
    "description",
    "button",
    "tooltip",
    "placeholder",
    "choices",
    "options",
    "rows",
    "row",
    "column",
    "grid",
    "scroll",
    "stack",
    "content",
];
/// The keys whose values look like words, but are names.
const NAMING_KEYS: &[&str] = &["key", "bone", "clip", "animation", "method", "was", "name", "json", "__name"];
const SHOWING_CALLS: &[&str] = &["refuse", "tell", "say"];
/// The calls whose arguments are for the designer, or are patterns.
const SILENT_CALLS: &[&str] =
    &["error", "assert", "print", "log", "warn", "require", "format", "match", "gmatch", "gsub", "request"];

pub(super) struct FoundLine {
    pub(super) line: u32,
    pub(super) source: String,
    pub(super) plural: Option<String>,
    /// Whether it is in a place that shows it.
    pub(super) is_certain: bool,
}

#[derive(PartialEq)]
enum Piece {
    Name(String),
    Text(String),
    Symbol(Symbol),
    Other,
}

/// What a token is within.
#[derive(Default)]
struct Scope {
    kind: ScopeKind,
    /// What is being assigned to, or "return".
    key: Option<String>,
    /// The commas so far, in a call or a `return`.
    position: usize,
    /// Whether nothing in it is shown.
    is_silent: bool,
    /// For a call of `dee.text`, where its lines are among those found.
    sources: Vec<usize>,
}

#[derive(Default, PartialEq)]
enum ScopeKind {
    #[default]
    Block,
    /// Brackets that only group or index.
    Group,
    /// With the key that it is the value of.
    Table(Option<String>),
    Call(String),
    /// A call of `dee.text`.
    Message,
}

/// `lua` is any state, for reading escapes.
pub(super) fn find(source: &str, lua: &Lua) -> Vec<FoundLine> {
    let (lines, pieces): (Vec<_>, Vec<_>) = pieces(source, lua).into_iter().unzip();
    let mut finder =
        Finder { pieces: &pieces, aliases: Vec::new(), scopes: vec![Scope::default()], found: Vec::new() };
    (0..pieces.len()).for_each(|at| finder.step(at, lines[at]));
    finder.found
}

/// Whether a text begins as a sentence or a label does, and is neither a name nor a format.
pub(super) fn reads_as_prose(text: &str) -> bool {
    let mut letters = text.chars().filter(|it| it.is_alphabetic());
    let is_foreign = letters.clone().any(|it| !it.is_ascii());
    let is_capitalised = letters.next().is_some_and(char::is_uppercase) && letters.any(char::is_lowercase);
    let is_word =
        || text.trim_end_matches(['.', '!', '?']).chars().skip(1).all(|it| it.is_lowercase() || it == '\'');
    let is_format = ["%s", "%d", "%q", "%."].iter().any(|it| text.contains(it) && !text.ends_with("%."));
    !is_format && (is_foreign || is_capitalised && (text.contains(' ') || is_word()))
}

/// The tokens, with their lines. Literals that are joined to each other make one.
fn pieces(source: &str, lua: &Lua) -> Vec<(u32, Piece)> {
    let (LexerResult::Ok(tokens) | LexerResult::Recovered(tokens, _)) =
        Lexer::new(source, LuaVersion::lua54()).collect()
    else {
        return Vec::new();
    };
    let piece = |token: &Token| match token.token_type() {
        TokenType::Identifier { identifier } => Piece::Name(identifier.to_string()),
        TokenType::Symbol { symbol } => Piece::Symbol(*symbol),
        TokenType::StringLiteral { .. } => {
            lua.load(format!("return {token}")).eval().map_or(Piece::Other, Piece::Text)
        }
        _ => Piece::Other,
    };
    let mut pieces = Vec::new();
    for token in tokens.iter().filter(|token| !token.token_type().is_trivia()) {
        match (&mut pieces[..], piece(token)) {
            ([.., (_, Piece::Text(first)), (_, Piece::Symbol(Symbol::TwoDots))], Piece::Text(second)) => {
                *first += &second;
                pieces.pop();
            }
            (_, piece) => pieces.push((token.start_position().line() as u32, piece)),
        }
    }
    pieces
}

struct Finder<'a> {
    pieces: &'a [Piece],
    /// The locals that hold `dee.text`.
    aliases: Vec<&'a str>,
    scopes: Vec<Scope>,
    found: Vec<FoundLine>,
}

impl<'a> Finder<'a> {
    fn step(&mut self, at: usize, line: u32) {
        use Symbol::*;
        let (before, pieces) = (&self.pieces[..at], self.pieces);
        let scope = self.scopes.last_mut().expect("the file's own scope stays");
        match (before, &pieces[at]) {
            ([.., Piece::Name(key)], Piece::Symbol(Equal)) => {
                (scope.key, scope.position) = (Some(key.clone()), 0);
                if pieces.get(at + 1..at + 4).is_some_and(is_dee_text)
                    && pieces.get(at + 4) != Some(&Piece::Symbol(LeftParen))
                {
                    self.aliases.push(key);
                }
            }
            (_, Piece::Symbol(Return)) => (scope.key, scope.position) = (Some("return".to_owned()), 0),
            (_, Piece::Symbol(Equal | Then | Else | ElseIf | Local)) => scope.key = None,
            (_, Piece::Symbol(Comma | Semicolon)) => {
                scope.position += 1;
                scope.key.take_if(|key| key != "return");
            }
            (_, Piece::Symbol(LeftParen)) => self.open(self.call(before).unwrap_or(ScopeKind::Group)),
            (_, Piece::Symbol(LeftBracket)) => self.open(ScopeKind::Group),
            (_, Piece::Symbol(LeftBrace)) => {
                let key = scope.key.clone();
                self.open(ScopeKind::Table(key));
            }
            (_, Piece::Symbol(Function | Do | If | Repeat)) => self.scopes.push(Scope::default()),
            (_, Piece::Symbol(RightParen | RightBracket | RightBrace | End | Until))
                if self.scopes.len() > 1 =>
            {
                self.scopes.pop();
            }
            // A call needs no brackets round a single string.
            ([.., Piece::Name(_)], Piece::Text(text)) => {
                self.open(self.call(before).unwrap_or(ScopeKind::Group));
                self.take(text, line);
                self.scopes.pop();
            }
            (_, Piece::Text(text)) if is_whole(before, &pieces[at + 1..]) => self.take(text, line),
            _ => {}
        }
    }

    /// The call whose arguments follow these pieces, if it is of something with a name.
    fn call(&self, before: &[Piece]) -> Option<ScopeKind> {
        let Some(Piece::Name(name)) = before.last() else { return None };
        let is_message = before.last_chunk::<3>().is_some_and(|it| is_dee_text(it))
            || self.aliases.contains(&name.as_str());
        Some(if is_message { ScopeKind::Message } else { ScopeKind::Call(name.clone()) })
    }

    fn open(&mut self, kind: ScopeKind) {
        let is_silent = self.scopes.last().is_some_and(Scope::is_silent)
            || matches!(&kind, ScopeKind::Call(name) if SILENT_CALLS.contains(&name.as_str()));
        self.scopes.push(Scope { kind, is_silent, ..Scope::default() });
    }

    fn take(&mut self, text: &str, line: u32) {
        let scope = self
            .scopes
            .iter_mut()
            .rfind(|scope| scope.kind != ScopeKind::Group)
            .expect("the file's is a block");
        let is_shown_key = |key: &Option<String>| key.as_deref().is_some_and(|key| SHOWN_KEYS.contains(&key));
        let is_certain = match (&scope.kind, scope.position) {
            (ScopeKind::Message, 0) => {
                scope.sources.push(self.found.len());
                true
            }
            (ScopeKind::Message, 2) => {
                return scope
                    .sources
                    .iter()
                    .for_each(|index| self.found[*index].plural = Some(text.to_owned()));
            }
            _ if scope.is_silent() => return,
            (ScopeKind::Call(name), position) => position == 0 && SHOWING_CALLS.contains(&name.as_str()),
            (ScopeKind::Table(list), _) if scope.key.is_none() => is_shown_key(list),
            // A `when` gives its reason second.
            (_, position) => {
                is_shown_key(&scope.key) || scope.key.as_deref() == Some("return") && position == 1
            }
        };
        if is_certain || reads_as_prose(text) {
            self.found.push(FoundLine { line, source: text.to_owned(), plural: None, is_certain });
        }
    }
}

impl Scope {
    fn is_silent(&self) -> bool {
        self.is_silent || self.key.as_deref().is_some_and(|key| NAMING_KEYS.contains(&key))
    }
}

fn is_dee_text(pieces: &[Piece]) -> bool {
    matches!(pieces, [Piece::Name(dee), Piece::Symbol(Symbol::Dot), Piece::Name(text)] if dee == "dee" && text == "text")
}

/// Whether the literal between these pieces is a value as it stands, and is not joined, compared, indexed or formatted.
fn is_whole(before: &[Piece], after: &[Piece]) -> bool {
    use Symbol::*;
    let begins_value = matches!(
        before,
        [.., Piece::Symbol(LeftParen | LeftBrace | Comma | Semicolon | Equal | Return | And | Or)]
    );
    let is_receiver = matches!(after, [Piece::Symbol(RightParen), Piece::Symbol(Colon), ..]);
    begins_value && !is_receiver && !matches!(after, [Piece::Symbol(TwoDots | TwoEqual | TildeEqual), ..])
}
