//! `dee.poses`: where a verb's actor and target were, as the gateway had them.

use std::rc::Rc;

use dee_cluster_protocol::message::ObservedPose;
use dee_model::value::Value;
use dee_script::to_lua;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;

pub(super) fn bind(bindings: &mut Bindings, context: &Rc<HandlerContext>) -> mlua::Result<()> {
    bindings.dee.add("poses", context, poses)
}

fn poses(context: &HandlerContext, lua: &Lua, (): ()) -> mlua::Result<LuaValue> {
    context.read(|_| Ok(()))?;
    let table = |ObservedPose { position, yaw, velocity }| {
        Value::record([
            ("position", Value::Vector(position)),
            ("yaw", Value::Number(yaw.to_degrees())),
            ("velocity", Value::Vector(velocity)),
        ])
    };
    let poses = context.poses();
    let known = [("actor", poses.actor), ("target", poses.target)];
    to_lua(lua, &Value::record(known.map(|(name, pose)| (name, pose.map(table).unwrap_or_default()))))
}
