//! `e.look`: an entity's channel to its visual representatives.

use std::rc::Rc;

use dee_compiler as content;
use dee_model::ids::EntityId;
use dee_model::timeline::Timeline;
use dee_model::value::{Key, Value};
use dee_script::charge;
use mlua::{Lua, Value as LuaValue};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::{Handle, needs_colon};
use super::options::{self, line_argument};
use super::speech::Speech;
use crate::state::{RuleError, State};

pub(super) fn bind(
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let api = Rc::new(LookApi { context: context.clone(), speech: speech.clone() });
    bindings.look.add("set", &api, LookApi::set)?;
    bindings.look.add("play", &api, LookApi::play)?;
    bindings.look.add("sound", &api, LookApi::sound)?;
    bindings.look.add("say", &api, LookApi::say)
}

struct LookApi {
    context: Rc<HandlerContext>,
    speech: Rc<Speech>,
}

impl LookApi {
    fn set(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, mut given) = self.arguments(&this, "set", || options::data(lua, &given, "set"))?;
        if let Value::Table(keys) = &mut given
            && let Some(Value::Text(label)) = keys.get_mut(&Key::Text("label".to_owned()))
        {
            self.speech.mask(label.len(), None, |mask| mask.string(label))?;
        }
        self.context.write(|state| {
            let schema = state.entities.schema();
            state.looks.change(&mut state.undo, &state.entities, id, |look, visual| {
                let new = content::apply_look_change(&given, look, visual, &schema.assets)?;
                let sign = new.sign.as_deref().filter(|name| !name.is_empty() && new.sign != look.sign);
                sign.map_or(Ok(()), |name| schema.check_screen(name)).map(|()| new)
            })
        })
    }

    fn play(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, given) = self.arguments(&this, "play", || options::data(lua, &given, "play"))?;
        self.start(id, |state| {
            Ok(content::parse_timeline(
                &given,
                state.looks.model(&state.entities, id),
                &state.schema().assets,
            )?)
        })
    }

    fn sound(&self, lua: &Lua, (this, file): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (id, file) = self.arguments(&this, "sound", || options::data(lua, &file, "sound"))?;
        self.start(id, |state| Ok(content::parse_sound(&file, &state.schema().assets)?))
    }

    fn say(&self, lua: &Lua, (this, line): (LuaValue, LuaValue)) -> mlua::Result<()> {
        const WHAT: &str = "what is said";
        let (id, line) = self.arguments(&this, "say", || line_argument(lua, &line, WHAT).map(Value::Text))?;
        self.start(id, |_| Ok(content::parse_speech(&options::text(line, WHAT)?)?))
    }

    /// Reads a method's receiver and its one argument, and charges for them.
    fn arguments(
        &self,
        this: &LuaValue,
        method: &str,
        read: impl FnOnce() -> mlua::Result<Value>,
    ) -> mlua::Result<(EntityId, Value)> {
        self.context.count_request()?;
        let Some(Handle::Look(id)) = Handle::of(this) else { return Err(needs_colon("look", method)) };
        let given = read()?;
        charge(dee_model::table::bytes(&given) as u64)?;
        Ok((id, given))
    }

    fn start(
        &self,
        id: EntityId,
        parse: impl FnOnce(&State) -> Result<Timeline, RuleError>,
    ) -> mlua::Result<()> {
        let mut timeline = self.context.read(parse)?;
        self.speech.filter_timeline(&mut timeline, id)?;
        self.context
            .write(|state| state.looks.play(&mut state.undo, &state.entities, state.now, id, timeline))
    }
}
