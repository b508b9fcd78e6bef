//! `dee.channel`: lines published to the players that the rules have made members.

use std::rc::Rc;

use dee_client_protocol::message::Notice;
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::charge;
use mlua::{AnyUserData, IntoLua, Lua, MetaMethod, UserData, UserDataMethods, Value as LuaValue};

use super::calls::{line, text};
use super::handles::needs_colon;
use super::members::{Methods, method_of};
use super::{REQUEST_COST, Runtime, options};
use crate::limits::MAX_ENTITY_NAME_BYTES;
use crate::state::Step;

/// A channel in Lua. It is only a name, so it may be made while files load and kept in a local.
struct Channel(Rc<str>, Rc<Methods>);

impl UserData for Channel {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, Self(name, methods), key: String| match &*key {
            "name" => name.into_lua(lua),
            key => method_of("a channel", methods, key),
        });
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: AnyUserData| {
            Ok(other.borrow::<Self>().is_ok_and(|other| other.0 == this.0))
        });
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("channel \"{}\"", this.0)));
    }
}

fn name(this: &LuaValue, method: &str) -> mlua::Result<Rc<str>> {
    let channel = this.as_userdata().and_then(|this| this.borrow::<Channel>().ok());
    channel.map(|channel| channel.0.clone()).ok_or_else(|| needs_colon("channel", method))
}

fn member(lua: &Lua, given: &LuaValue) -> mlua::Result<EntityId> {
    const WHAT: &str = "a channel's member";
    options::entity(options::data(lua, given, WHAT)?, WHAT).map_err(mlua::Error::RuntimeError)
}

pub(super) fn install(lua: &Lua, runtime: &Rc<Runtime>, dee: &mlua::Table) -> mlua::Result<()> {
    let has = |runtime: &Runtime, lua: &Lua, (this, avatar): (LuaValue, LuaValue)| {
        let (channel, avatar) = (name(&this, "has")?, member(lua, &avatar)?);
        runtime.read(|state| Ok(state.is_member(&channel, avatar)))
    };
    let members = |runtime: &Runtime, lua: &Lua, this: LuaValue| {
        let channel = name(&this, "members")?;
        runtime.list(lua, |state| Ok(state.members(&channel).collect()))
    };
    let methods = Rc::new(vec![
        ("add", runtime.function(lua, Runtime::add_member)?),
        ("remove", runtime.function(lua, Runtime::remove_member)?),
        ("has", runtime.function(lua, has)?),
        ("members", runtime.function(lua, members)?),
        ("publish", runtime.function(lua, Runtime::publish)?),
    ]);
    let channel = move |_: &Runtime, lua: &Lua, name: LuaValue| {
        let name = text(lua, &name, "a channel's name")?;
        if name.is_empty() || name.len() > MAX_ENTITY_NAME_BYTES {
            return Err(mlua::Error::runtime(format!(
                "a channel's name has 1 to {MAX_ENTITY_NAME_BYTES} bytes"
            )));
        }
        charge(REQUEST_COST)?;
        Ok(Channel(name.into(), methods.clone()))
    };
    dee.set("channel", runtime.function(lua, channel)?)
}

impl Runtime {
    fn add_member(&self, lua: &Lua, (this, avatar): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let (channel, avatar) = (name(&this, "add")?, member(lua, &avatar)?);
        self.write(|state| match state.living(avatar)?.avatar {
            true => state.add_member(&channel, avatar),
            false => {
                Err(format!("a channel's members are avatars, and {} is not one", state.describe(avatar)))
            }
        })
    }

    fn remove_member(&self, lua: &Lua, (this, avatar): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let (channel, avatar) = (name(&this, "remove")?, member(lua, &avatar)?);
        self.write(|state| {
            state.remove_member(&channel, avatar);
            Ok(())
        })
    }

    fn publish(&self, lua: &Lua, (this, said, from): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        self.count_request()?;
        let (channel, text) = (name(&this, "publish")?, line(lua, &said, "a published line")?);
        let (from, cost) = (options::data(lua, &from, "publish")?, REQUEST_COST + text.len() as u64);
        let speaker = (from != Value::Nil).then(|| options::entity(from, "who publishes a line"));
        let speaker = speaker.transpose().map_err(mlua::Error::RuntimeError)?;
        let from = self.read(|state| speaker.map_or(Ok(None), |speaker| state.shown_name(speaker)))?;
        if !self.may_publish(&text, speaker)? {
            return Ok(());
        }
        let text = self.masked(text, None)?;
        let hearers =
            self.read(|state| Ok(Vec::from_iter(state.members(&channel).filter(|id| state.is_online(*id)))))?;
        charge(hearers.len() as u64 * cost)?;
        let notice = Rc::new(Notice::Published { channel: channel.to_string(), from, text });
        self.write(|state| {
            state.steps.extend(hearers.into_iter().map(|avatar| Step::Told(avatar, notice.clone())));
            Ok(())
        })
    }
}
