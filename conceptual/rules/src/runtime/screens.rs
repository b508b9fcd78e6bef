//! `avatar:tell`, `avatar:ask` and `avatar:show`.

use std::rc::Rc;

use dee_client_protocol::message::Notice;
use dee_compiler as content;
use dee_model::ids::EntityId;
use dee_model::interface::{Button, Dialog, Panel, Row};
use dee_model::table;
use dee_model::value::Value;
use dee_script::{charge, did_you_mean};
use mlua::{Lua, Value as LuaValue, Variadic};

use super::bindings::Bindings;
use super::context::HandlerContext;
use super::handles::receiver;
use super::options::{self, line_argument};
use super::speech::Speech;
use super::timers::callback;
use crate::limits::MAX_SCREEN_BYTES;
use crate::plain::make_plain;
use crate::state::{OpenDialog, RuleError, State, Step};

pub(super) fn bind(
    bindings: &mut Bindings,
    context: &Rc<HandlerContext>,
    speech: &Rc<Speech>,
) -> mlua::Result<()> {
    let api = Rc::new(ScreenApi { context: context.clone(), speech: speech.clone() });
    bindings.entity.add("tell", &api, ScreenApi::tell)?;
    bindings.entity.add("ask", &api, ScreenApi::ask)?;
    bindings.entity.add("show", &api, ScreenApi::show)
}

struct ScreenApi {
    context: Rc<HandlerContext>,
    speech: Rc<Speech>,
}

impl ScreenApi {
    fn tell(&self, lua: &Lua, (this, line): (LuaValue, LuaValue)) -> mlua::Result<()> {
        self.context.count_request()?;
        let (id, line) = (receiver(&this, "tell")?, line_argument(lua, &line, "a told line")?);
        charge(line.len() as u64)?;
        let line = self.speech.masked(line, Some(id))?;
        self.context.write(|state| {
            if has_player(state, id, "told")? {
                state.undo.push(Step::Told(id, Rc::new(Notice::Tell(line))));
            }
            Ok(())
        })
    }

    fn ask(
        &self,
        lua: &Lua,
        (this, given, listener, rest): (LuaValue, LuaValue, LuaValue, Variadic<LuaValue>),
    ) -> mlua::Result<()> {
        let avatar = receiver(&this, "ask")?;
        let given = self.screen_argument(lua, &given, avatar, "a dialogue")?;
        let listener = match options::data(lua, &listener, "ask")? {
            Value::Nil if rest.is_empty() => None,
            listener => {
                let id = options::entity(listener, "what hears the answer")?;
                Some((id, callback(&self.context, lua, id, "ask", &rest)?))
            }
        };
        self.context.write(|state| {
            let asked = (given != Value::Nil).then(|| content::parse_dialog(&given)).transpose()?;
            if has_player(state, avatar, "asked")? {
                state.screens.set_dialog(
                    &mut state.undo,
                    avatar,
                    asked.map(|Dialog { title, text, choices, .. }| OpenDialog {
                        title,
                        text,
                        choices,
                        listener,
                    }),
                );
            }
            Ok(())
        })
    }

    fn show(&self, lua: &Lua, (this, given): (LuaValue, LuaValue)) -> mlua::Result<()> {
        let avatar = receiver(&this, "show")?;
        let given = self.screen_argument(lua, &given, avatar, "a panel")?;
        self.context.write(|state| {
            let shown = (given != Value::Nil).then(|| panel(state, &given).map(|_| given));
            let shown = shown.transpose()?;
            if has_player(state, avatar, "shown")? {
                state.screens.set_panel(&mut state.undo, avatar, shown);
            }
            Ok(())
        })
    }

    fn screen_argument(
        &self,
        lua: &Lua,
        given: &LuaValue,
        reader: EntityId,
        what: &str,
    ) -> mlua::Result<Value> {
        self.context.count_request()?;
        let mut given = options::data(lua, given, what)?;
        let bytes = table::bytes(&given);
        charge(bytes as u64)?;
        if bytes > MAX_SCREEN_BYTES {
            return Err(mlua::Error::runtime(format!(
                "{what} is over the limit of {MAX_SCREEN_BYTES} bytes"
            )));
        }
        self.speech.mask(bytes, Some(reader), |mask| mask.value(&mut given, &["verb", "args"]))?;
        Ok(given)
    }
}

/// Whether an actor has a player to be told, asked or shown something. A creature has none.
pub(super) fn has_player(state: &State, id: EntityId, done: &str) -> Result<bool, RuleError> {
    let avatar = state.entities.require(id)?.avatar;
    if avatar || state.entities.is_creature(id) {
        return Ok(avatar);
    }
    Err(RuleError(format!(
        "only a player's avatar can be {done} anything, and {} is not one",
        state.entities.describe(id)
    )))
}

/// What a client is sent for a panel that a script has given.
pub(crate) fn panel(state: &State, given: &Value) -> Result<Panel, RuleError> {
    let mut panel = content::parse_panel(given, &|target, name| {
        let entity_type = state.entities.type_of(target).and_then(|id| state.schema().catalog.types.get(&id));
        let verbs = entity_type.map_or(&[][..], |entity_type| &entity_type.verbs);
        verbs.iter().find(|verb| verb.name == name).cloned().ok_or_else(|| {
            let hint = did_you_mean(name, verbs.iter().map(|verb| &*verb.name));
            content::InvalidValue::new(format!(
                "{} has no verb \"{name}\"{hint}",
                state.entities.describe(target)
            ))
        })
    })?;
    // A client sends these back, and may send no message.
    let buttons = panel.rows.iter_mut().flat_map(|row| &mut row.buttons);
    buttons.flat_map(|button| &mut button.args).for_each(|(_, value)| make_plain(value));
    Ok(panel)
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
