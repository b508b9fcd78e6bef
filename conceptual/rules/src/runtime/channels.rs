//! `dee.channel`: lines published to the players that the rules have made members.

use std::rc::Rc;

use dee_client_protocol::message::Notice;
use dee_model::ids::EntityId;
use dee_model::value::Value;
use dee_script::charge;
use dee_store::RowKind;
use mlua::{AnyUserData, IntoLua, Lua, MetaMethod, UserData, UserDataMethods, Value as LuaValue};

use super::bindings::{Bindings, Functions};
use super::context::{HandlerContext, REQUEST_COST};
use super::handles::object_receiver;
use super::options::{self, line_argument, text_argument};
use super::speech::Speech;
use crate::limits::MAX_ENTITY_NAME_BYTES;
use crate::state::{Read, Step};

/// A channel in Lua. It is only a name, so it may be made while files load and kept in a local.
struct Channel(Rc<str>, Rc<Functions>);

impl UserData for Channel {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, Self(name, methods), key: String| match &*key {
            "name" => name.into_lua(lua),
            key => methods.require("a channel", key),
        });
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: AnyUserData| {
            Ok(other.borrow::<Self>().is_ok_and(|other| other.0 == this.0))
        });
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("channel \"{}\"", this.0)));
    }
}

fn name(this: &LuaValue, method: &str) -> mlua::Result<Rc<str>> {
    object_receiver(this, "channel", method, |channel: &Channel| channel.0.clone())
}

fn member(lua: &Lua, given: &LuaValue) -> mlua::Result<EntityId> {
    const WHAT: &str = "a channel's member";
    options::entity(options::data(lua, given, WHAT)?, WHAT).map_err(Into::into)
}

pub(super) fn bind(
    lua: &Lua,
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let api = Rc::new(ChannelApi { context: context.clone(), speech: speech.clone() });
    let mut methods = Functions::new(lua);
    methods.add("add", &api, ChannelApi::add)?;
    methods.add("remove", &api, ChannelApi::remove)?;
    methods.add("has", &api, ChannelApi::has)?;
    methods.add("members", &api, ChannelApi::members)?;
    methods.add("publish", &api, ChannelApi::publish)?;
    let methods = Rc::new(methods);
    bindings.dee.add("channel", context, move |_, lua, name| channel(&methods, lua, name))
}

fn channel(methods: &Rc<Functions>, lua: &Lua, name: LuaValue) -> mlua::Result<Channel> {
    let name = text_argument(lua, &name, "a channel's name")?;
    if name.is_empty() || name.len() > MAX_ENTITY_NAME_BYTES {
        return Err(mlua::Error::runtime(format!("a channel's name has 1 to {MAX_ENTITY_NAME_BYTES} bytes")));
    }
    charge(REQUEST_COST)?;
    Ok(Channel(name.into(), methods.clone()))
}

struct ChannelApi {
    context: Rc<HandlerContext>,
    speech: Rc<Speech>,
}

impl ChannelApi {
    fn has(&self, lua: &Lua, (this, avatar): (LuaValue, LuaValue)) -> mlua::Result<bool> {
        let (channel, avatar) = (name(&this, "has")?, member(lua, &avatar)?);
        self.context.note([Read::Rows(avatar, RowKind::Membership)])?;
        self.context.read(|state| Ok(state.channels.is_member(&channel, avatar)))
    }

    fn members(&self, lua: &Lua, this: LuaValue) -> mlua::Result<mlua::Table> {
        let channel = name(&this, "members")?;
        self.context.note([Read::AnyRow(RowKind::Membership)])?;
        self.context.list(lua, |state| Ok(state.channels.members(&channel).collect()))
    }

    fn add(&self, lua: &Lua, (this, avatar): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let (channel, avatar) = (name(&this, "add")?, member(lua, &avatar)?);
        self.context.write(|state| state.channels.add(&mut state.undo, &state.entities, &channel, avatar))
    }

    fn remove(&self, lua: &Lua, (this, avatar): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let (channel, avatar) = (name(&this, "remove")?, member(lua, &avatar)?);
        self.context.write(|state| {
            state.channels.remove(&mut state.undo, &channel, avatar);
            Ok(())
        })
    }

    fn publish(&self, lua: &Lua, (this, said, from): (LuaValue, LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let (channel, text) = (name(&this, "publish")?, line_argument(lua, &said, "a published line")?);
        let (from, cost) = (options::data(lua, &from, "publish")?, REQUEST_COST + text.len() as u64);
        let speaker = (from != Value::Nil).then(|| options::entity(from, "who publishes a line"));
        let speaker = speaker.transpose()?;
        let from = self.context.read(|state| {
            speaker.map_or(Ok(None), |speaker| {
                state.looks.shown_name(&state.entities, state.accounts(), speaker)
            })
        })?;
        if !self.speech.may_publish(&text, speaker)? {
            return Ok(());
        }
        let text = self.speech.masked(text, None)?;
        let recipients = self.context.read(|state| {
            Ok(Vec::from_iter(state.channels.members(&channel).filter(|id| state.entities.is_online(*id))))
        })?;
        charge(recipients.len() as u64 * cost)?;
        let notice = Rc::new(Notice::Published { channel: channel.to_string(), from, text });
        self.context.write(|state| {
            state.undo.extend(recipients.into_iter().map(|avatar| Step::Told(avatar, notice.clone())));
            Ok(())
        })
    }
}
