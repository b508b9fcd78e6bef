//! The properties and methods of `me` and of entity handles, for the length of one thought.

use std::cell::RefCell;

use dee_admin_protocol::debugging::OptionView;
use dee_geometry::terrain::Land;
use dee_model::ids::EntityId;
use dee_model::input::Control;
use dee_model::interface::built_in;
use dee_model::text;
use dee_model::value::Value;
use dee_script::{charge, contents, did_you_mean};
use mlua::{IntoLua, Lua, MultiValue, Table, Value as LuaValue};
use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Arguments;
use super::controls;
use super::handle::{self, entity_of, handle};
use super::tables::{self, to_lua};
use crate::actions::{Action, ActionQueue, Command, MAX_QUEUED};
use crate::senses::Senses;
use crate::utility;

const PROPERTIES: &[&str] =
    &["world", "memory", "band", "state", "busy", "moving", "armed", "driving", "hour", "sea_level"];
pub(super) const METHODS: &[&str] = &[
    "become",
    "nearby",
    "sees",
    "held",
    "height",
    "act",
    "cancel",
    "fire",
    "emote",
    "dialog",
    "choose",
    "panel",
    "close",
    "offers",
    "options",
    "queue",
    "queued",
    "interrupt",
];

/// The instructions charged for any call, for a search of the surroundings, and for each body in that.
const CALL_INSTRUCTIONS: u64 = 100;
const SEARCH_INSTRUCTIONS: u64 = 2000;
const BODY_INSTRUCTIONS: u64 = 10;
/// A height may need its patch of land worked out.
const HEIGHT_INSTRUCTIONS: u64 = 1000;
/// How many of its options are kept for an operator to see.
const OPTIONS_KEPT: usize = 12;

pub(super) struct BrainApi<'a> {
    senses: &'a dyn Senses,
    actions: RefCell<&'a mut ActionQueue>,
    /// Fields are copied once in a thought, however often they are read.
    fields: RefCell<FxHashMap<EntityId, Table>>,
}

impl<'a> BrainApi<'a> {
    pub(super) fn new(senses: &'a dyn Senses, actions: &'a mut ActionQueue) -> Self {
        Self { senses, actions: RefCell::new(actions), fields: RefCell::default() }
    }

    /// `call` is a method's name, or "." for a property, then the handle, then any arguments.
    pub(super) fn dispatch(&self, lua: &Lua, mut call: MultiValue) -> mlua::Result<LuaValue> {
        charge(CALL_INSTRUCTIONS)?;
        let Some(LuaValue::String(method)) = call.pop_front() else {
            unreachable!("engine.lua names the question")
        };
        let (method, senses) = (method.to_str()?, self.senses);
        let entity = call.pop_front().as_ref().and_then(entity_of);
        let mut args = Arguments { lua, senses, method: &method, values: call };
        match (&*method, entity) {
            (".", Some(entity)) => self.property(lua, entity, &args.any().to_string()?),
            ("describe", Some(entity)) => {
                format!("{} #{entity}", senses.type_of(entity).map_or("entity", |of| &of.name)).into_lua(lua)
            }
            ("exists", Some(entity)) => senses.type_of(entity).is_some().into_lua(lua),
            ("is", Some(entity)) => {
                let kind = args.text("the name of a type or class")?;
                senses.type_of(entity).is_some_and(|of| of.is(&kind)).into_lua(lua)
            }
            ("no_such_state", _) => Err(no_such_state(args.any().to_string()?, args.any())),
            (_, Some(entity)) if entity == senses.me() => self.query(args),
            _ if handle::METHODS.contains(&&*method) => {
                Err(args.error(format_args!("call it with a colon, as e:{method}(...)")))
            }
            _ => Err(args.error(format_args!("call it on `me`, with a colon, as me:{method}(...)"))),
        }
    }

    fn property(&self, lua: &Lua, entity: EntityId, name: &str) -> mlua::Result<LuaValue> {
        let (senses, is_me) = (self.senses, entity == self.senses.me());
        match name {
            "fields" => {
                let known = self.fields.borrow().get(&entity).cloned();
                let table = known.map_or_else(|| handle::fields(lua, senses, entity), Ok)?;
                self.fields.borrow_mut().insert(entity, table.clone());
                Ok(LuaValue::Table(table))
            }
            "world" if is_me => senses.world().name.as_str().into_lua(lua),
            "busy" if is_me => senses.busy().is_some().into_lua(lua),
            "moving" if is_me => self.actions.borrow().is_moving().into_lua(lua),
            "driving" if is_me => matches!(senses.control(), Control::Steers(_)).into_lua(lua),
            "hour" if is_me => senses.hour().into_lua(lua),
            "sea_level" if is_me => senses.land().and_then(Land::sea_level).into_lua(lua),
            "armed" if is_me => match senses.personal().weapon.as_ref().map(|weapon| weapon.rounds) {
                Some(None) => true.into_lua(lua),
                rounds => rounds.flatten().into_lua(lua),
            },
            _ => handle::property(lua, senses, entity, name)?.ok_or_else(|| {
                handle::no_member(senses, entity, name, &[PROPERTIES, METHODS, controls::METHODS])
            }),
        }
    }

    /// The methods that give something back.
    fn query(&self, mut args: Arguments<'_>) -> mlua::Result<LuaValue> {
        let (lua, senses) = (args.lua, self.senses);
        let handles = |entities: Vec<EntityId>| {
            lua.create_sequence_from(entities.into_iter().map(handle))?.into_lua(lua)
        };
        match args.method {
            "nearby" => {
                let (kind, metres) = (args.optional(Arguments::kind)?, args.optional(Arguments::metres)?);
                let mut looked_at = 0;
                let found = senses.nearby(metres.unwrap_or(f64::INFINITY), &mut |seen| {
                    looked_at += 1;
                    kind.as_ref().is_none_or(|kind| seen.of.is(kind))
                });
                charge(SEARCH_INSTRUCTIONS + BODY_INSTRUCTIONS * looked_at)?;
                handles(found.into_iter().map(|(seen, _)| seen.entity).collect())
            }
            "held" => {
                let (kind, held) = (args.optional(Arguments::kind)?, &senses.personal().held);
                charge(BODY_INSTRUCTIONS * held.len() as u64)?;
                let is_wanted = |entity: &EntityId| {
                    kind.as_ref().is_none_or(|kind| senses.type_of(*entity).is_some_and(|of| of.is(kind)))
                };
                handles(held.keys().copied().filter(is_wanted).collect())
            }
            "sees" => {
                charge(SEARCH_INSTRUCTIONS)?;
                senses
                    .seen(args.entity()?)
                    .is_some_and(|seen| seen.is_in_sight(senses, senses.position()))
                    .into_lua(lua)
            }
            "height" => {
                charge(HEIGHT_INSTRUCTIONS)?;
                senses.ground_height(args.coordinate()?, args.coordinate()?).into_lua(lua)
            }
            "offers" => {
                charge(SEARCH_INSTRUCTIONS)?;
                let offers =
                    utility::offers(senses, args.optional(Arguments::metres)?.unwrap_or(f64::INFINITY));
                to_lua(lua, &Value::list(offers.iter().map(|offer| tables::offer(offer, None))))
            }
            "options" => self.options(args),
            "dialog" => {
                to_lua(lua, &senses.personal().dialog.as_ref().map(tables::dialog).unwrap_or_default())
            }
            "panel" => to_lua(lua, &senses.personal().panel.as_ref().map(tables::panel).unwrap_or_default()),
            "queued" => self.actions.borrow().len().into_lua(lua),
            method if controls::METHODS.contains(&method) => {
                controls::call(args, &self.actions).map(|()| LuaValue::Nil)
            }
            _ => self.command(args).map(|()| LuaValue::Nil),
        }
    }

    fn options(&self, mut args: Arguments<'_>) -> mlua::Result<LuaValue> {
        charge(2 * SEARCH_INSTRUCTIONS)?;
        let ((utility_weights, metres), mut actions) = (args.utility_weights()?, self.actions.borrow_mut());
        let users = self.senses.nearby(f64::INFINITY, &mut |seen| seen.busy().is_some());
        let in_use: FxHashSet<_> = users.iter().filter_map(|(seen, _)| Some(seen.busy()?.target)).collect();
        let mut offers = utility::offers(self.senses, metres);
        offers.retain(|it| {
            !(actions.is_on_cooldown(it.entity, &it.verb.name)
                || it.verb.exclusive && in_use.contains(&it.entity))
        });
        let mut scored: Vec<_> =
            offers.into_iter().map(|offer| (utility_weights.score(&offer), offer)).collect();
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let kept = scored.iter().take(OPTIONS_KEPT).map(|(score, offer)| OptionView {
            entity: offer.entity,
            entity_type: offer.of.name.clone(),
            verb: offer.verb.name.clone(),
            distance: offer.distance_m,
            score: *score,
        });
        actions.set_options(kept.collect());
        to_lua(args.lua, &Value::list(scored.iter().map(|(score, offer)| tables::offer(offer, Some(*score)))))
    }

    /// The methods that do something. Reading an argument may run the game's Lua, so that comes first.
    fn command(&self, mut args: Arguments<'_>) -> mlua::Result<()> {
        let (senses, actions) = (self.senses, || self.actions.borrow_mut());
        match args.method {
            "act" => {
                let action = args.action()?;
                actions().act_aimed(senses, action);
            }
            "queue" if actions().len() >= MAX_QUEUED => {
                return Err(
                    args.error(format_args!("a queue holds at most {MAX_QUEUED} actions; see me:queued()"))
                );
            }
            "queue" => {
                let action = args.action()?;
                actions().push(action);
            }
            "cancel" => actions().cancel(senses),
            "interrupt" => {
                actions().cancel(senses);
                actions().go(None);
            }
            "choose" => self.choose(args)?,
            "close" => {
                let args = vec![("screen".to_owned(), Value::Text(args.text("the name of a screen")?))];
                actions().act(Action { entity: senses.me(), verb: built_in::CLOSE.to_owned(), args });
            }
            "fire" => {
                let direction =
                    args.point()?.and_then(|point| (point - senses.position()).try_normalize(1e-9));
                direction.into_iter().for_each(|direction| actions().send(Command::Fire(direction)));
            }
            "emote" => self.emote(args)?,
            // `become` is in engine.lua, which asks only to have its handle checked.
            _ => {}
        }
        Ok(())
    }

    fn emote(&self, mut args: Arguments<'_>) -> mlua::Result<()> {
        let name = args.text("the name of an emote")?;
        let visual = self.senses.type_of(self.senses.me()).and_then(|of| of.visual.as_ref());
        let names = || visual.into_iter().flat_map(|visual| visual.emotes.keys().map(String::as_str));
        if !names().any(|known| known == name) {
            return Err(
                args.error(format_args!("its type has no emote {name:?}{}", did_you_mean(&name, names())))
            );
        }
        self.actions.borrow_mut().send(Command::Emote(name));
        Ok(())
    }

    /// With no dialogue open it does nothing, since one may close at any moment.
    fn choose(&self, mut args: Arguments<'_>) -> mlua::Result<()> {
        let Some(dialog) = &self.senses.personal().dialog else { return Ok(()) };
        let wanted = args.any();
        let plain = Vec::from_iter(dialog.choices.iter().map(|choice| text::plain(choice).into_owned()));
        let mut choices = plain.iter().zip(1..);
        let choice = choices.find(|(text, place)| match &wanted {
            LuaValue::String(wanted) => wanted == text.as_str(),
            other => other.as_integer() == Some(*place),
        });
        if choice.is_none() && !wanted.is_nil() {
            return Err(args.error(format_args!(
                "{} is not among the choices {:?}",
                wanted.to_string()?,
                plain
            )));
        }
        let mut args = vec![("dialog".to_owned(), Value::Integer(dialog.number as i64))];
        args.extend(choice.map(|(text, _)| ("choice".to_owned(), text.as_str().into())));
        self.actions.borrow_mut().act(Action {
            entity: self.senses.me(),
            verb: built_in::ANSWER.to_owned(),
            args,
        });
        Ok(())
    }
}

fn no_such_state(name: String, states: LuaValue) -> mlua::Error {
    let states = states.as_table().map(contents);
    let names: Vec<String> = states
        .iter()
        .flat_map(|states| states.pairs::<String, LuaValue>())
        .flatten()
        .map(|(name, _)| name)
        .collect();
    mlua::Error::runtime(format!(
        "this brain has no state {name:?}{}",
        did_you_mean(&name, names.iter().map(String::as_str))
    ))
}
