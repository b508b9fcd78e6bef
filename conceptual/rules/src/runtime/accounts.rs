//! `dee.account`: the account behind an avatar.

use std::rc::Rc;

use dee_admin_protocol::accounts::{AccountRole, Moderation, StaffLog, StaffRecord};
use dee_model::value::Value;
use dee_script::charge;
use mlua::{AnyUserData, IntoLua, Lua, MetaMethod, UserData, UserDataMethods, Value as LuaValue};

use super::calls::{line, text};
use super::handles::needs_colon;
use super::members::Methods;
use super::{Runtime, options};
use crate::accounts::alias;
use crate::limits::MAX_SECONDS;
use crate::state::State;

/// How many of a player's lines `chat_lines` gives.
const CHAT_LINES: usize = 10;
/// The instructions that looking through a log counts as.
const SEARCH_COST: u64 = 50_000;

const PROPERTIES: [&str; 9] =
    ["name", "shown_name", "online", "guest", "role", "trust", "muted", "banned", "name_approved"];

/// An account in Lua: its name, and the function that looks up a key of it.
struct Account(Rc<str>, mlua::Function);

impl UserData for Account {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |_, Self(name, index), key: LuaValue| {
            index.call::<LuaValue>((&**name, key))
        });
        methods.add_meta_method(MetaMethod::NewIndex, |_, _, ()| {
            Err::<(), _>(mlua::Error::runtime("an account is changed only by its methods, such as set_role"))
        });
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: AnyUserData| {
            Ok(other.borrow::<Self>().is_ok_and(|other| other.0 == this.0))
        });
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("account \"{}\"", this.0)));
    }
}

fn name(this: &LuaValue, method: &str) -> mlua::Result<Rc<str>> {
    let account = this.as_userdata().and_then(|this| this.borrow::<Account>().ok());
    account.map(|account| account.0.clone()).ok_or_else(|| needs_colon("account", method))
}

/// Reads the arguments of a method that judges an account.
type Judge = fn(&Lua, &LuaValue, &LuaValue) -> mlua::Result<Moderation>;

const JUDGEMENTS: [(&str, Judge); 8] = [
    ("mute", |lua, seconds, _| Ok(Moderation::Mute(span(lua, seconds)?.unwrap_or(MAX_SECONDS)))),
    ("unmute", |_, _, _| Ok(Moderation::Unmute)),
    ("kick", |lua, why, _| Ok(Moderation::Kick(reason(lua, why)?))),
    ("ban", |lua, seconds, why| Ok(Moderation::Ban(span(lua, seconds)?, reason(lua, why)?))),
    ("unban", |_, _, _| Ok(Moderation::Unban)),
    ("approve_name", |_, approved, _| match approved {
        LuaValue::Boolean(approved) => Ok(Moderation::ApproveName(*approved)),
        _ => Err(mlua::Error::runtime("approve_name takes true or false")),
    }),
    ("set_role", |lua, role, _| {
        let (name, names) = (text(lua, role, "a role")?, AccountRole::ALL.map(AccountRole::name));
        let unknown =
            || format!("there is no role {name:?}{}", options::hint(&name, "the roles are", &names));
        let role = AccountRole::ALL.into_iter().find(|role| role.name() == name);
        role.map(Moderation::SetRole).ok_or_else(|| mlua::Error::runtime(unknown()))
    }),
    ("forget_password", |_, _, _| Ok(Moderation::ForgetPassword)),
];

fn span(lua: &Lua, seconds: &LuaValue) -> mlua::Result<Option<f64>> {
    let seconds = Some(options::data(lua, seconds, "seconds")?).filter(|seconds| *seconds != Value::Nil);
    let span = seconds.map(|seconds| options::number(seconds, 0.0..=MAX_SECONDS, "seconds"));
    span.transpose().map_err(mlua::Error::RuntimeError)
}

fn reason(lua: &Lua, given: &LuaValue) -> mlua::Result<String> {
    if given.is_nil() { Ok(String::new()) } else { line(lua, given, "a reason") }
}

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let mut methods: Methods = vec![
        ("report", runtime.function(lua, Runtime::report)?),
        ("reports", runtime.function(lua, Runtime::reports)?),
        ("close_reports", runtime.function(lua, Runtime::close_reports)?),
        ("log_chat", runtime.function(lua, Runtime::log_chat)?),
        ("chat_lines", runtime.function(lua, Runtime::chat_lines)?),
        ("require_name_approval", runtime.function(lua, Runtime::require_name_approval)?),
    ];
    for (method, read) in JUDGEMENTS {
        let judge =
            move |runtime: &Runtime, lua: &Lua, (this, first, second): (LuaValue, LuaValue, LuaValue)| {
                runtime.judge(&name(&this, method)?, read(lua, &first, &second)?)
            };
        methods.push((method, runtime.function(lua, judge)?));
    }
    let index = runtime.function(lua, move |runtime, lua, (name, key): (String, String)| {
        match methods.iter().find(|(method, _)| *method == key) {
            Some((_, method)) => method.into_lua(lua),
            None => {
                let value = runtime.read(|state| {
                    let named = state.player(&name).filter(|_| key == "name");
                    named.into_iter().for_each(|avatar| runtime.speech.note_name_read(state, avatar));
                    property(state, &name, &key, &methods)
                })?;
                dee_script::to_lua(lua, &value)
            }
        }
    })?;
    let account = move |runtime: &Runtime, lua: &Lua, avatar: LuaValue| {
        Ok(runtime
            .account_named(lua, &avatar, "dee.account's argument")?
            .map(|name| Account(name, index.clone())))
    };
    let reported = |runtime: &Runtime, lua: &Lua, ()| {
        charge(SEARCH_COST)?;
        runtime.list(lua, |state| Ok(state.reported()))
    };
    let unapproved = |runtime: &Runtime, lua: &Lua, ()| runtime.list(lua, |state| Ok(state.unapproved()));
    dee.set("reported", runtime.function(lua, reported)?)?;
    dee.set("unapproved", runtime.function(lua, unapproved)?)?;
    dee.set("account", runtime.function(lua, account)?)
}

fn property(state: &State, name: &str, key: &str, methods: &Methods) -> Result<Value, String> {
    let view = state.account_view(name);
    Ok(match key {
        "name" => name.into(),
        "shown_name" => state.player(name).and_then(|it| alias(state, it)).map_or(name.into(), Value::Text),
        "online" => Value::Boolean(view.online),
        "guest" => Value::Boolean(view.guest),
        "role" => view.role.name().into(),
        "trust" => Value::Number(view.trust),
        "muted" => Value::Boolean(view.muted),
        "banned" => Value::Boolean(view.banned),
        "name_approved" => Value::Boolean(view.name_approved == Some(true)),
        _ => {
            let known =
                Vec::from_iter(PROPERTIES.into_iter().chain(methods.iter().map(|(method, _)| *method)));
            return Err(format!("an account has no {key:?}{}", options::hint(key, "it has", &known)));
        }
    })
}

impl Runtime {
    fn account_named(&self, lua: &Lua, avatar: &LuaValue, what: &str) -> mlua::Result<Option<Rc<str>>> {
        let avatar = options::data(lua, avatar, what)?;
        self.read(|state| Ok(state.account_of(options::entity(avatar, what)?).map(Rc::from)))
    }

    fn judge(&self, name: &str, moderation: Moderation) -> mlua::Result<()> {
        self.count_request()?;
        self.write(|state| state.moderate(&self.judge_name(state), name, moderation))
    }

    /// Whom the audit log credits with what this handler decides.
    fn judge_name(&self, state: &State) -> String {
        self.scope.get().acting.map_or("rules".to_owned(), |id| format!("rules ({})", state.describe(id)))
    }

    fn require_name_approval(&self, _: &Lua, (this, required): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let name = name(&this, "require_name_approval")?;
        self.write(|state| {
            let required = required.as_boolean().ok_or("require_name_approval takes true or false")?;
            state.require_name_approval(&name, required);
            Ok(())
        })
    }

    fn reports(&self, lua: &Lua, this: LuaValue) -> mlua::Result<LuaValue> {
        charge(SEARCH_COST)?;
        let name = name(&this, "reports")?;
        let describe = |StaffRecord { by, text, time, .. }| {
            Value::record([
                ("by", Value::Text(by)),
                ("reason", Value::Text(text)),
                ("time", Value::Number(time)),
            ])
        };
        let reports =
            self.read(|state| Ok(Value::list(state.open_reports_of(&name).into_iter().map(describe))))?;
        dee_script::to_lua(lua, &reports)
    }

    fn close_reports(&self, _: &Lua, this: LuaValue) -> mlua::Result<()> {
        charge(SEARCH_COST)?;
        let name = name(&this, "close_reports")?;
        self.write(|state| state.close_reports_of(&self.judge_name(state), &name).map_err(|it| it.detail))
    }

    fn chat_lines(&self, lua: &Lua, (this, until): (LuaValue, LuaValue)) -> mlua::Result<Vec<String>> {
        charge(SEARCH_COST)?;
        let (name, until) = (name(&this, "chat_lines")?, options::data(lua, &until, "a time")?);
        self.read(|state| {
            let until = match until {
                Value::Nil => f64::MAX,
                until => options::number(until, 0.0..=f64::MAX, "a time")?,
            };
            Ok(state.chat_lines(&name, until, CHAT_LINES))
        })
    }

    /// Whether the report counts and, if not, why.
    fn report(
        &self,
        lua: &Lua,
        (this, by, why): (LuaValue, LuaValue, LuaValue),
    ) -> mlua::Result<(bool, Option<&'static str>)> {
        self.count_request()?;
        let (name, why) = (name(&this, "report")?, reason(lua, &why)?);
        let by = self.account_named(lua, &by, "a reporter")?;
        let by = by.ok_or_else(|| mlua::Error::runtime("a reporter must be an avatar"))?;
        let refusal = self.write(|state| Ok(state.report(&by, &name, &why).err()))?;
        Ok((refusal.is_none(), refusal))
    }

    fn log_chat(&self, lua: &Lua, (this, channel, said): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let (name, channel) = (name(&this, "log_chat")?, text(lua, &channel, "a channel's name")?);
        let said = line(lua, &said, "a line of chat")?;
        self.write(|state| {
            state.write_down(StaffLog::Chat, &name, &channel, &said);
            Ok(())
        })
    }
}
