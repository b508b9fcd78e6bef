//! `dee.account`: the account behind an avatar.

use std::rc::Rc;

use dee_admin_protocol::accounts::{AccountRole, Moderation, StaffLog, StaffRecord};
use dee_model::text::plain;
use dee_model::value::Value;
use dee_script::charge;
use dee_store::RowKind;
use mlua::{AnyUserData, IntoLua, Lua, MetaMethod, UserData, UserDataMethods, Value as LuaValue};

use super::bindings::{Bindings, Functions};
use super::context::{ACCESS_COST, HandlerContext};
use super::handles::object_receiver;
use super::options::{self, line_argument, text_argument};
use super::speech::Speech;
use crate::limits::MAX_SECONDS;
use crate::state::{Read, RuleError, State};

/// How many of a player's lines `chat_lines` gives.
const CHAT_LINES: usize = 10;
/// The instructions that looking through a log counts as.
const SEARCH_COST: u64 = 50_000;

const PROPERTIES: [&str; 10] =
    ["name", "shown_name", "online", "guest", "role", "trust", "muted", "banned", "name_approved", "locale"];

/// An account in Lua, by its name.
struct Account(Rc<str>, Rc<AccountApi>, Rc<Functions>);

impl UserData for Account {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, Self(name, api, methods), key: String| {
            charge(ACCESS_COST)?;
            match methods.get(&key) {
                Some(method) => method.into_lua(lua),
                None => dee_script::to_lua(
                    lua,
                    &api.context.read(|state| api.property(state, name, &key, methods))?,
                ),
            }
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
    object_receiver(this, "account", method, |account: &Account| account.0.clone())
}

/// Reads the arguments of a method that moderates an account.
type ParseModeration = fn(&Lua, &LuaValue, &LuaValue) -> mlua::Result<Moderation>;

const MODERATION_METHODS: [(&str, ParseModeration); 8] = [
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
        let (name, names) = (text_argument(lua, role, "a role")?, AccountRole::ALL.map(AccountRole::name));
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
    span.transpose().map_err(Into::into)
}

fn reason(lua: &Lua, given: &LuaValue) -> mlua::Result<String> {
    if given.is_nil() {
        Ok(String::new())
    } else {
        line_argument(lua, given, "a reason").map(|it| plain(&it).into_owned())
    }
}

pub(super) fn bind(
    lua: &Lua,
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let api = Rc::new(AccountApi { context: context.clone(), speech: speech.clone() });
    let mut methods = Functions::new(lua);
    methods.add("report", &api, AccountApi::report)?;
    methods.add("reports", &api, AccountApi::reports)?;
    methods.add("close_reports", &api, AccountApi::close_reports)?;
    methods.add("log_chat", &api, AccountApi::log_chat)?;
    methods.add("chat_lines", &api, AccountApi::chat_lines)?;
    methods.add("require_name_approval", &api, AccountApi::require_name_approval)?;
    for (method, parse) in MODERATION_METHODS {
        methods.add(
            method,
            &api,
            move |api, lua, (this, first, second): (LuaValue, LuaValue, LuaValue)| {
                api.moderate(&name(&this, method)?, parse(lua, &first, &second)?)
            },
        )?;
    }
    let methods = Rc::new(methods);
    bindings.dee.add("account", context, move |_, lua, avatar: LuaValue| {
        let name = api.account_named(lua, &avatar, "dee.account's argument")?;
        Ok(name.map(|name| Account(name, api.clone(), methods.clone())))
    })?;
    bindings.dee.add("reported", context, reported)?;
    bindings.dee.add("unapproved", context, unapproved)
}

fn reported(context: &HandlerContext, lua: &Lua, (): ()) -> mlua::Result<mlua::Table> {
    charge(SEARCH_COST)?;
    context.note([Read::AnyRow(RowKind::LogRecord)])?;
    context.list(lua, |state| Ok(state.accounts().reported()))
}

fn unapproved(context: &HandlerContext, lua: &Lua, (): ()) -> mlua::Result<mlua::Table> {
    context.note([Read::AnyRow(RowKind::Profile), Read::Players])?;
    context.list(lua, |state| Ok(state.accounts().awaiting_approval()))
}

struct AccountApi {
    context: Rc<HandlerContext>,
    speech: Rc<Speech>,
}

impl AccountApi {
    fn property(
        &self,
        state: &State,
        name: &str,
        key: &str,
        methods: &Functions,
    ) -> Result<Value, RuleError> {
        let (account, avatar) = (state.accounts().summary(name), state.entities.avatar_of(name));
        state.reads.note(avatar.map_or(Read::AnyRow(RowKind::Profile), Read::Account));
        // Mutes and bans end, and trust comes back, with time alone.
        if matches!(
            (key, account.muted, account.banned),
            ("muted", true, _) | ("banned", _, true) | ("trust", ..)
        ) {
            state.reads.note(Read::Clock);
        }
        Ok(match key {
            "locale" => {
                state.reads.note_all(avatar.map(|avatar| Read::Rows(avatar, RowKind::Locale)));
                avatar
                    .and_then(|it| state.locales.of(it))
                    .unwrap_or(&state.schema().catalog.locales.source)
                    .into()
            }
            "name" => {
                avatar.into_iter().for_each(|avatar| self.speech.note_name_read(state, avatar));
                name.into()
            }
            "shown_name" => avatar.and_then(|it| state.accounts().alias(it)).map_or(name.into(), Value::Text),
            "online" => Value::Boolean(account.online),
            "guest" => Value::Boolean(account.guest),
            "role" => account.role.name().into(),
            "trust" => Value::Number(account.trust),
            "muted" => Value::Boolean(account.muted),
            "banned" => Value::Boolean(account.banned),
            "name_approved" => Value::Boolean(account.name_approved == Some(true)),
            _ => {
                let known =
                    Vec::from_iter(PROPERTIES.into_iter().chain(methods.iter().map(|(method, _)| method)));
                return Err(RuleError(format!(
                    "an account has no {key:?}{}",
                    options::hint(key, "it has", &known)
                )));
            }
        })
    }

    fn account_named(&self, lua: &Lua, avatar: &LuaValue, what: &str) -> mlua::Result<Option<Rc<str>>> {
        let avatar = options::data(lua, avatar, what)?;
        self.context.read(|state| Ok(state.entities.account_of(options::entity(avatar, what)?).map(Rc::from)))
    }

    fn moderate(&self, name: &str, moderation: Moderation) -> mlua::Result<()> {
        self.context.count_request()?;
        self.context.write(|state| {
            let by = self.audit_name(state);
            state.accounts_mut().moderate(&by, name, moderation).map_err(|error| RuleError(error.to_string()))
        })
    }

    /// Whom the audit log credits with what this handler decides.
    fn audit_name(&self, state: &State) -> String {
        self.context
            .acting()
            .map_or("rules".to_owned(), |id| format!("rules ({})", state.entities.describe(id)))
    }

    fn require_name_approval(&self, _: &Lua, (this, required): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let name = name(&this, "require_name_approval")?;
        self.context.write(|state| {
            let required = required.as_boolean().ok_or("require_name_approval takes true or false")?;
            state.accounts_mut().require_name_approval(&name, required);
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
        self.context.note([Read::AnyRow(RowKind::LogRecord)])?;
        let reports = self.context.read(|state| {
            Ok(Value::list(state.accounts().open_reports_of(&name).into_iter().map(describe)))
        })?;
        dee_script::to_lua(lua, &reports)
    }

    fn close_reports(&self, _: &Lua, this: LuaValue) -> mlua::Result<()> {
        charge(SEARCH_COST)?;
        let name = name(&this, "close_reports")?;
        self.context.write(|state| {
            let by = self.audit_name(state);
            state.accounts_mut().close_reports_of(&by, &name).map_err(|refusal| RuleError(refusal.detail))
        })
    }

    fn chat_lines(&self, lua: &Lua, (this, until): (LuaValue, LuaValue)) -> mlua::Result<Vec<String>> {
        charge(SEARCH_COST)?;
        let (name, until) = (name(&this, "chat_lines")?, options::data(lua, &until, "a time")?);
        self.context.note([Read::AnyRow(RowKind::LogRecord)])?;
        self.context.read(|state| {
            let until = match until {
                Value::Nil => f64::MAX,
                until => options::number(until, 0.0..=f64::MAX, "a time")?,
            };
            Ok(state.accounts().chat_lines(&name, until, CHAT_LINES))
        })
    }

    /// Whether the report counts and, if not, why.
    fn report(
        &self,
        lua: &Lua,
        (this, by, why): (LuaValue, LuaValue, LuaValue),
    ) -> mlua::Result<(bool, Option<String>)> {
        self.context.count_request()?;
        let (name, why) = (name(&this, "report")?, reason(lua, &why)?);
        let by = self.account_named(lua, &by, "a reporter")?;
        let by = by.ok_or_else(|| mlua::Error::runtime("a reporter must be an avatar"))?;
        let refusal = self.context.write(|state| Ok(state.accounts_mut().report(&by, &name, &why).err()))?;
        Ok((refusal.is_none(), refusal.map(|why| why.to_string())))
    }

    fn log_chat(&self, lua: &Lua, (this, channel, said): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let (name, channel) = (name(&this, "log_chat")?, text_argument(lua, &channel, "a channel's name")?);
        let said = line_argument(lua, &said, "a line of chat")?;
        self.context.write(|state| {
            state.accounts_mut().log(StaffLog::Chat, &name, &channel, &plain(&said));
            Ok(())
        })
    }
}
