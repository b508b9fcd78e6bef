//! `avatar:ask` and `avatar:show`.

use std::rc::Rc;

use dee_model::ids::EntityId;
use dee_model::interface::{Button, Dialog, Panel, Row};
use dee_model::value::Value;
use dee_script::{charge, did_you_mean};
use mlua::{Lua, Value as LuaValue, Variadic};

use super::handles::receiver;
use super::members::Methods;
use super::{Runtime, calls, options};
use crate::limits::MAX_SCREEN_BYTES;
use crate::state::{Asked, Shown, State};
use dee_compiler as content;
use dee_model::table;

pub(super) fn methods(lua: &Lua, runtime: &Rc<Runtime>) -> mlua::Result<Methods> {
    Ok(vec![("ask", runtime.function(lua, Runtime::ask)?), ("show", runtime.function(lua, Runtime::show)?)])
}

impl Runtime {
    fn ask(
        &self,
        lua: &Lua,
        (this, given, listener, rest): (LuaValue, LuaValue, LuaValue, Variadic<LuaValue>),
    ) -> mlua::Result<()> {
        let avatar = receiver(&this, "ask")?;
        let given = self.screenful(lua, &given, avatar, "a dialogue")?;
        let listener = match options::data(lua, &listener, "ask")? {
            Value::Nil if rest.is_empty() => None,
            listener => {
                let id =
                    options::entity(listener, "what hears the answer").map_err(mlua::Error::RuntimeError)?;
                Some((id, calls::callback(self, lua, id, "ask", &rest)?))
            }
        };
        self.write(|state| {
            let asked = (given != Value::Nil).then(|| content::parse_dialog(&given)).transpose()?;
            if state.has_player(avatar, "asked")? {
                state.ask(
                    avatar,
                    asked.map(|Dialog { title, text, choices, .. }| Asked { title, text, choices, listener }),
                );
            }
            Ok(())
        })
    }

    fn show(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let avatar = receiver(&this, "show")?;
        let given = self.screenful(lua, &given, avatar, "a panel")?;
        self.write(|state| {
            let shown = (given != Value::Nil).then(|| panel(state, &given).map(|_| Shown(given)));
            let shown = shown.transpose()?;
            if state.has_player(avatar, "shown")? {
                state.enter((avatar.0, 0), shown);
            }
            Ok(())
        })
    }

    fn screenful(&self, lua: &Lua, given: &LuaValue, reader: EntityId, what: &str) -> mlua::Result<Value> {
        self.count_request()?;
        let mut given = options::data(lua, given, what)?;
        let bytes = table::bytes(&given);
        charge(bytes as u64)?;
        if bytes > MAX_SCREEN_BYTES {
            return Err(mlua::Error::runtime(format!(
                "{what} is over the limit of {MAX_SCREEN_BYTES} bytes"
            )));
        }
        self.mask(bytes, Some(reader), |mask| mask.value(&mut given, &["verb", "args"]))?;
        Ok(given)
    }
}

impl State {
    /// Whether an actor has a player to be told, asked or shown something. A creature has none.
    pub(super) fn has_player(&self, id: EntityId, done: &str) -> Result<bool, String> {
        let avatar = self.living(id)?.avatar;
        if avatar || self.is_creature(id) {
            return Ok(avatar);
        }
        Err(format!("only a player's avatar can be {done} anything, and {} is not one", self.describe(id)))
    }
}

/// What a client is sent for a panel that a script has given.
pub(crate) fn panel(state: &State, given: &Value) -> Result<Panel, String> {
    content::parse_panel(given, &|target, name| {
        let entity_type = state.type_of(target).and_then(|id| state.schema.catalog.types.get(&id));
        let verbs = entity_type.map_or(&[][..], |entity_type| &entity_type.verbs);
        verbs.iter().find(|verb| verb.name == name).cloned().ok_or_else(|| {
            let hint = did_you_mean(name, verbs.iter().map(|verb| &*verb.name));
            content::InvalidValue::new(format!("{} has no verb \"{name}\"{hint}", state.describe(target)))
        })
    })
    .map_err(String::from)
}

/// A panel in the shape that `avatar:show` takes. A row that is only text is that text.
pub fn panel_value(panel: &Panel) -> Value {
    let text = |text: &Option<String>| text.as_deref().map_or(Value::Nil, Value::from);
    let button = |button: &Button| {
        Value::record([
            ("label", button.label.as_str().into()),
            ("entity", Value::Entity(button.target)),
            ("verb", button.verb.name.as_str().into()),
            ("args", if button.args.is_empty() { Value::Nil } else { Value::record(button.args.clone()) }),
        ])
    };
    let color = |[r, g, b, a]: [u8; 4]| {
        let opacity = if a == u8::MAX { String::new() } else { format!("{a:02x}") };
        Value::Text(format!("#{r:02x}{g:02x}{b:02x}{opacity}"))
    };
    let meter = |(value, max)| Value::record([("value", Value::Number(value)), ("max", Value::Number(max))]);
    let row = |row: &Row| {
        if *row == (Row { text: row.text.clone(), ..Row::default() }) {
            return row.text.as_str().into();
        }
        let buttons = (!row.buttons.is_empty()).then(|| Value::list(row.buttons.iter().map(button)));
        Value::record([
            ("text", row.text.as_str().into()),
            ("detail", text(&row.detail)),
            ("color", row.color.map_or(Value::Nil, color)),
            ("meter", row.meter.map_or(Value::Nil, meter)),
            ("buttons", buttons.unwrap_or_default()),
        ])
    };
    let rows = Value::list(panel.rows.iter().map(row));
    Value::record([("title", text(&panel.title)), ("text", text(&panel.text)), ("rows", rows)])
}
