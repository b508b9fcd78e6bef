//! `dee.camera`, and `dee.play`, which runs one timeline over several entities and cameras.

use std::rc::Rc;

use dee_compiler as content;
use dee_model::ids::EntityId;
use dee_model::table;
use dee_model::value::Value;
use dee_script::charge;
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value as LuaValue};

use super::bindings::{Bindings, Functions};
use super::context::HandlerContext;
use super::handles::object_receiver;
use super::options;
use super::screens::has_player;
use super::speech::Speech;
use crate::state::{RuleError, State};

/// An avatar's camera in Lua.
struct Camera(EntityId, Rc<Functions>);

impl UserData for Camera {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |_, this, key: String| this.1.require("a camera", &key));
    }
}

pub(super) fn bind(
    lua: &Lua,
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let api = Rc::new(CameraApi { context: context.clone(), speech: speech.clone() });
    let mut methods = Functions::new(lua);
    methods.add("set", &api, CameraApi::set)?;
    methods.add("play", &api, CameraApi::play)?;
    let methods = Rc::new(methods);
    bindings.dee.add("camera", context, move |_, lua, avatar: LuaValue| {
        Ok(Camera(options::entity_argument(lua, &avatar, "the argument of dee.camera")?, methods.clone()))
    })?;
    bindings.dee.add("play", &api, CameraApi::play_together)
}

fn has_camera(state: &State, id: EntityId) -> Result<bool, RuleError> {
    has_player(state, id, "given a camera")
}

fn receiver(this: &LuaValue, method: &str) -> mlua::Result<EntityId> {
    object_receiver(this, "camera", method, |camera: &Camera| camera.0)
}

struct CameraApi {
    context: Rc<HandlerContext>,
    speech: Rc<Speech>,
}

impl CameraApi {
    fn set(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let (avatar, given) = (receiver(&this, "set")?, self.argument(lua, &given, "set")?);
        self.context.write(|state| {
            let settings = content::apply_camera_change(&given, state.cameras.settings(avatar))?;
            if has_camera(state, avatar)? {
                state.cameras.set(&mut state.undo, avatar, settings);
            }
            Ok(())
        })
    }

    /// Returns the timeline's seconds.
    fn play(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<f64> {
        let (avatar, given) = (receiver(&this, "play")?, self.argument(lua, &given, "play")?);
        self.context.write(|state| {
            let timeline = content::parse_camera_timeline(&given, &state.schema().assets)?;
            let seconds = timeline.seconds();
            if has_camera(state, avatar)? {
                state.cameras.play(&mut state.undo, state.now, avatar, timeline);
            }
            Ok(seconds)
        })
    }

    /// Starts each actor's part at the same instant, and returns the seconds of the whole.
    fn play_together(&self, lua: &Lua, given: LuaValue) -> mlua::Result<f64> {
        let given = self.argument(lua, &given, "dee.play")?;
        let mut play = self.context.read(|state| {
            let model_of = |id| state.looks.model(&state.entities, id).map(str::to_owned);
            Ok(content::parse_play(&given, &model_of, &state.schema().assets)?)
        })?;
        for (actor, timeline) in &mut play.looks {
            self.context.count_request()?;
            self.speech.filter_timeline(timeline, *actor)?;
        }
        self.context.atomically(|| {
            self.context.write(|state| {
                for (actor, timeline) in play.looks {
                    state.looks.play(&mut state.undo, &state.entities, state.now, actor, timeline)?;
                }
                for (avatar, timeline) in play.cameras {
                    if has_camera(state, avatar)? {
                        state.cameras.play(&mut state.undo, state.now, avatar, timeline);
                    }
                }
                Ok(play.seconds)
            })
        })
    }

    fn argument(&self, lua: &Lua, given: &LuaValue, call: &str) -> mlua::Result<Value> {
        self.context.count_request()?;
        let given = options::data(lua, given, call)?;
        charge(table::bytes(&given) as u64).map(|()| given)
    }
}
