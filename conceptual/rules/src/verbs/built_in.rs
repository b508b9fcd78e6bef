//! The verbs that the engine itself gives every actor.

use dee_client_protocol::message::Act;
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::built_in;
use dee_model::look::{Look, Wardrobe};
use dee_model::text::plain;
use dee_model::tr;
use dee_model::value::Value;

use super::checks::GONE;
use super::timed;
use crate::runtime::options;
use crate::state::State;
use crate::transaction::{Handler, Transactions};

const NO_SUCH_VERB: &str = tr!("You cannot do that to it.");

/// The entity whose handler a verb would call.
pub(crate) fn handling_entity(state: &State, actor: EntityId, act: &Act) -> Option<EntityId> {
    match &*act.verb {
        built_in::ANSWER => {
            state.screens.open_dialog(actor)?.1.listener.as_ref().map(|(listener, _)| *listener)
        }
        built_in::CANCEL | built_in::CLOSE | built_in::DRESS | built_in::REPORT | built_in::EDIT => None,
        _ => Some(act.target),
    }
}

pub(crate) fn run_built_in(tx: &mut Transactions, actor: EntityId, act: &Act) -> Result<(), PlayerRefusal> {
    match &*act.verb {
        built_in::ANSWER => take_answer(tx, actor, argument(act, "dialog"), argument(act, "choice")),
        built_in::CANCEL => {
            tx.state.borrow().timed_actions.get(actor).ok_or(tr!("You are not doing anything."))?;
            timed::interrupt(tx, actor);
            Ok(())
        }
        built_in::CLOSE => {
            let name = options::text(argument(act, "screen").clone(), "screen")?;
            if tx.vm().content.screens.get(&name).is_some_and(|screen| !screen.closable) {
                return Err(tr!("That cannot be closed.").into());
            }
            tx.change(|state| state.open_screens.close(&mut state.undo, actor, &name));
            Ok(())
        }
        built_in::DRESS => Ok(tx.change(|state| {
            state.looks.change(&mut state.undo, &state.entities, actor, |look, visual| {
                let (color, parts) = (argument(act, "color"), argument(act, "parts"));
                let chosen = visual.and_then(|visual| chosen_look(&visual.wardrobe, color, parts));
                Ok(look.with(&chosen.ok_or(tr!("The wardrobe does not have that."))?))
            })
        })?),
        built_in::REPORT => tx.change(|state| {
            let account = |id| state.entities.account_of(id).map(str::to_owned);
            let player = options::entity(argument(act, "player").clone(), "player").ok().and_then(account);
            let (by, player) = account(actor).zip(player).ok_or(tr!("Only a player can be reported."))?;
            let reason = options::text(argument(act, "reason").clone(), "reason")?;
            Ok(state.accounts_mut().report(&by, &player, &reason)?)
        }),
        _ => Err(NO_SUCH_VERB.into()),
    }
}

/// If the method is undone, the dialogue stays open.
fn take_answer(
    tx: &mut Transactions,
    avatar: EntityId,
    number: &Value,
    choice: &Value,
) -> Result<(), PlayerRefusal> {
    let open = tx.state.borrow().screens.open_dialog(avatar).map(|(open, asked)| (open, asked.clone()));
    let open = open.filter(|(open, _)| number.number() == Some(*open as f64));
    let (_, asked) = open.ok_or(tr!("That question is no longer open."))?;
    // A client writes out a choice that is a message.
    let is_chosen = |it: &&String| matches!(choice, Value::Text(text) if plain(it) == plain(text));
    let (listener, choice) = match asked.choices.iter().find(is_chosen) {
        Some(chosen) => (asked.listener, Value::Text(chosen.clone())),
        None if *choice == Value::Nil => (None, Value::Nil),
        None => return Err(tr!("That is not one of the choices.").into()),
    };
    let gone = listener.as_ref().is_some_and(|(id, _)| tx.state.borrow().entities.get(*id).is_none());
    let Some((listener, mut callback)) = listener.filter(|_| !gone) else {
        tx.change(|state| state.screens.set_dialog(&mut state.undo, avatar, None));
        return if gone { Err(GONE.into()) } else { Ok(()) };
    };
    callback.args.splice(..0, [Value::Entity(avatar), choice]);
    tx.run(Handler::Method(listener, &callback.method), |runtime, lua| {
        runtime.context.write(|state| {
            state.screens.set_dialog(&mut state.undo, avatar, None);
            Ok(())
        })?;
        runtime.context.for_actor(Some(avatar), || {
            runtime.classes.call_saved(lua, listener, &callback.method, &callback.args)
        })
    })
    .map_err(PlayerRefusal::from)
}

fn argument<'a>(act: &'a Act, name: &str) -> &'a Value {
    act.args.iter().find(|(given, _)| given == name).map_or(&Value::Nil, |(_, value)| value)
}

/// The look that a player has chosen; nothing if any of it is not on offer.
fn chosen_look(wardrobe: &Wardrobe, color: &Value, parts: &Value) -> Option<Look> {
    let color = match color {
        Value::Nil => None,
        place => {
            let numbered =
                wardrobe.colors.iter().zip(1..).find(|(_, n)| place.number() == Some(f64::from(*n)));
            Some(*numbered?.0)
        }
    };
    let part = |(name, choice): (String, Value)| {
        let (choices, choice) = (wardrobe.parts.get(&name)?, options::text(choice, "").ok()?);
        Some((name, if choice.is_empty() { None } else { Some(choices.get(&choice)?.clone()) }))
    };
    let parts = options::named(parts.clone(), "").ok()?.into_iter().map(part).collect::<Option<_>>()?;
    Some(Look { color, parts, ..Look::default() })
}
