//! The methods of `me` that move it: going somewhere by a path, and the keys that a player would press.

use std::cell::RefCell;

use dee_model::input::Input;

use super::arguments::Arguments;
use crate::actions::{ActionQueue, Command};
use crate::held::{check_mode, input_along};
use crate::nav::{Destination, MoveOrder};

pub(super) const METHODS: &[&str] =
    &["go_to", "flee", "wander", "move", "steer", "jump", "aim", "hold", "release"];
const DEFAULT_WANDER_M: f64 = 10.0;

/// Runs one of [`METHODS`]. Reading an argument may run the game's Lua, so that comes before `actions` is borrowed.
pub(super) fn call(mut args: Arguments<'_>, actions: &RefCell<&mut ActionQueue>) -> mlua::Result<()> {
    let (senses, actions) = (args.senses, || actions.borrow_mut());
    match args.method {
        "go_to" => {
            let (target, swims) = (args.optional(Arguments::target)?, args.swims()?);
            actions().go(target.map(|target| MoveOrder { destination: Destination::To(target), swims }));
        }
        "flee" => {
            if let (Some(threat), swims) = (args.point()?, args.swims()?) {
                actions().go(Some(MoveOrder { destination: Destination::AwayFrom(threat), swims }));
            }
        }
        "wander" => {
            let (metres, swims) =
                (args.optional(Arguments::metres)?.unwrap_or(DEFAULT_WANDER_M), args.swims()?);
            if actions().is_idle() {
                actions().go(Some(MoveOrder { destination: Destination::Wander(metres), swims }));
            }
        }
        "move" => {
            let direction = args.optional(Arguments::direction)?;
            actions().press(direction.map(input_along));
        }
        "steer" => {
            let controls = args.optional(Arguments::controls)?;
            actions().press(controls.map(|controls| Input { controls, ..Input::default() }));
        }
        "jump" => actions().held_mut().jump(),
        "aim" => {
            let target = args.optional(Arguments::target)?;
            actions().held_mut().set_aim(target);
        }
        "hold" if args.has_entity_next() => {
            let (entity, verb) = (args.entity()?, args.text("the name of a verb")?);
            if senses.type_of(entity).is_some_and(|of| !of.verb(&verb).is_some_and(|verb| verb.hold)) {
                return Err(
                    args.error(format_args!("{verb:?} is not a verb of that entity with hold = true"))
                );
            }
            actions().send(Command::Press(entity, verb));
        }
        "release" if args.has_entity_next() => {
            let action = args.action()?;
            actions().act_aimed(senses, action);
        }
        _ => {
            let name = args.text("the name of a mode, or an entity and a verb")?;
            // A mount's mode can still be let go after getting off it.
            if !actions().held().is_holding(&name) {
                let steered = senses.steered_body().map(|body| body.of);
                check_mode(senses.type_of(senses.me()), steered, &name).map_err(|error| args.error(error))?;
            }
            actions().held_mut().set_mode(&name, args.method == "hold");
        }
    }
    Ok(())
}
