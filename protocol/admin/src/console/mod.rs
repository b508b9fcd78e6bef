//! What the HTTP API asks of the rules, and what they answer.
//!
//! The answers' fields are also the API's JSON, and their comments its description, so none is ever renamed or
//! removed. Times are seconds since the epoch, and values are as [`Value::to_json`](dee_model::value::Value::to_json)
//! writes them.

mod accounts;
mod content;
mod entities;

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::ToSchema;

pub use self::accounts::*;
pub use self::content::*;
pub use self::entities::*;
use dee_model::ids::EntityId;
use dee_model::secret::Secret;

/// The most items on one page.
pub const MAX_PAGE_ITEMS: u32 = 500;

/// Part of a list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The `next` of the page before; nothing for the first.
    pub from: Option<u64>,
    /// At most [`MAX_PAGE_ITEMS`].
    pub limit: u32,
}

/// The items in a [`Window`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// Where the next page starts, if there is one.
    pub next: Option<u64>,
}

/// Something to find out or to do. Whoever sends it has checked that the caller may.
///
/// The rules put each one that changes anything in the audit log, in the same commit, under the caller's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ask {
    /// Make an account, from this name, password, address and token of its guest: [`Told::Grant`].
    SignUp(String, Secret, Option<IpAddr>, Option<Secret>),
    /// Check a password, from this address: [`Told::Grant`].
    SignIn(String, Secret, Option<IpAddr>),
    /// End the session that has this token, or revoke a named one: [`Told::Done`].
    SignOut(Secret),
    /// Say whose a token is: [`Told::Caller`].
    Whose(Secret),
    /// Make a token with this name and role, in place of any of that name, that lasts so many seconds or for
    /// ever: [`Told::Grant`].
    MakeToken(String, Rank, Option<f64>),
    /// Make a token that for a day opens any account with no password, where guests are off: [`Told::Grant`].
    Pass,
    /// List the named tokens: [`Told::Tokens`].
    Tokens,
    /// Revoke the token of this name: [`Told::Done`].
    RevokeToken(String),
    /// List the accounts whose names contain this, in any letter case: [`Told::Accounts`].
    Accounts(String, AccountFilter, Window),
    /// Describe the account of this name: [`Told::Account`].
    Account(String),
    /// Act on the account of this name, for a caller of this role, which must be above the account's own unless
    /// it is the highest: [`Told::Account`].
    Moderate(String, Moderation, Rank),
    /// List a log, newest first: [`Told::Records`].
    Records(Ledger, RecordFilter, Window),
    /// Close the report of this number, or open it again: [`Told::Done`].
    CloseReport(u64, bool),
    /// Note in the audit log something that was done outside the rules: [`Told::Done`].
    Audit(String),

    /// List entities, in order of id: [`Told::Entities`].
    Search(Search, Window),
    /// Describe an entity: [`Told::Entity`].
    Entity(EntityId),
    /// Write an entity's fields, in one transaction; null returns one to its default: [`Told::Entity`].
    SetFields(EntityId, Map<String, Json>),
    /// Make an entity: [`Told::Entity`].
    Spawn(Spawn),
    /// Ask an entity's body to go to a place: [`Told::Done`].
    Move(EntityId, Spot),
    /// Destroy an entity: [`Told::Done`].
    Destroy(EntityId),
    /// Run an entity's verb with this actor and these arguments, from any range: [`Told::Done`].
    Verb(EntityId, String, EntityId, Map<String, Json>),
    /// Run Lua as one transaction: [`Told::Evaluated`].
    Eval(String),
    /// Start or stop recording each transaction that an entity takes part in: [`Told::Done`].
    Trace(EntityId, bool),
    /// Give the recorded transaction of this number: [`Told::Recording`].
    Recording(u64),
    /// List the worlds, instances too: [`Told::Worlds`].
    Worlds(Window),
    /// List at most so many bodies of the world of this name, as last saved, between these least and greatest x
    /// and z. What moves and what is large come first: [`Told::Map`].
    Map(String, [f64; 4], u32),
    /// Write what stands in the world of this name as its file in `worlds`: [`Told::Files`].
    ExportWorld(String),

    /// Describe the game: [`Told::Game`].
    Game,
    /// Describe every class: [`Told::Classes`].
    Classes,
    /// Describe every entity type: [`Told::Types`].
    Types,
    /// Sum up a number field over the entities of a class, from a sample if they are many: [`Told::Spread`].
    Spread(String, String),
    /// Give every sheet: [`Told::Sheets`].
    Sheets,
    /// Change one cell of a sheet, as a new version: [`Told::Change`].
    SetCell(Cell),
    /// Give the live text files, without packages' own: [`Told::Files`].
    Files,
    /// Change text files, as a new version: [`Told::Change`].
    Edit(Edit),
    /// Give the files that would make the folder match the live content, with tuned defaults written into their
    /// source: [`Told::Files`].
    ExportContent,
    /// List script errors by group, the most frequent first: [`Told::Faults`].
    Faults,
}

/// The answer to an [`Ask`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is described where it is asked for")]
pub enum Told {
    Done,
    Grant(Grant),
    Caller(Caller),
    Tokens(Vec<Token>),
    Accounts(Page<Account>),
    Account(Account),
    Records(Page<Record>),
    Entities(Page<EntityLine>),
    Entity(Box<EntityDetail>),
    Evaluated(Evaluated),
    Recording(Recording),
    Worlds(Page<WorldLine>),
    Map(Chart),
    Game(Game),
    Classes(Vec<Class>),
    Types(Vec<Type>),
    Spread(Spread),
    Sheets(Vec<Sheet>),
    Files(Vec<File>),
    Change(Change),
    Faults(Vec<Fault>),
}

/// Why an [`Ask`] was refused. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    /// What sort of reason it is.
    pub kind: RefusalKind,
    /// The reason.
    pub detail: String,
    /// The mistakes in content or in a chunk of Lua, if those are why.
    pub errors: Vec<Mistake>,
    /// How long until another attempt would be taken, if there have been too many.
    pub wait: Duration,
}

impl Refusal {
    /// A refusal that points at no file.
    pub fn new(kind: RefusalKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), errors: Vec::new(), wait: Duration::ZERO }
    }
}

/// The sorts of [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefusalKind {
    /// What was named does not exist.
    Missing,
    /// A value, a file or a chunk is wrong.
    Invalid,
    /// The name is taken, the edit is stale, or the rules said no.
    Conflict,
    /// The password or token is wrong, or has expired.
    Unknown,
    /// The caller is banned, or does not outrank the account.
    Forbidden,
    /// There have been too many attempts.
    TooOften,
}

/// A mistake at a line of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Mistake {
    /// The file's path in the game's folder.
    pub file: String,
    /// The line, from 1; zero for the file as a whole.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}
