//! The reminders of what the controls do, which follow how the avatar is getting about.

use dee_model::tr;
use dee_model::vehicle::Propulsion;
use dee_replica::Replica;

use super::context::UiContext;
use super::hotkeys::{Hotkeys, PRIMARY_KEY};
use super::labels;
use super::view::{View, row};
use super::widgets::{glass, key, note};
use crate::avatar::{Situation, Travel};
use crate::input::{Action, Bindings, Control, Device};

/// What going forward is called, if the player can.
fn going(situation: &Situation) -> Option<&'static str> {
    Some(match situation.travel {
        Travel::Walking if situation.carrier.is_some() => tr!("ride"),
        Travel::Walking => tr!("walk"),
        Travel::Swimming => tr!("swim"),
        Travel::Climbing => tr!("climb"),
        Travel::Flying | Travel::Driving(Propulsion::Air) => tr!("fly"),
        Travel::Driving(Propulsion::Wheels) => tr!("drive"),
        Travel::Driving(Propulsion::Boat | Propulsion::Submarine) => tr!("sail"),
        Travel::Carried => return None,
    })
}

/// What going down is called.
pub(super) fn descending(situation: &Situation) -> &'static str {
    match situation.travel {
        Travel::Swimming | Travel::Driving(Propulsion::Submarine) => tr!("dive"),
        _ => tr!("down"),
    }
}

/// For a keyboard or a gamepad. A control that the game has taken over is left out.
pub(super) fn legend(context: &UiContext, replica: &Replica, keys: &Bindings, hotkeys: &Hotkeys) -> View {
    let (situation, on_pad) = (context.situation, context.device == Device::Pad);
    let name = |action: Action| {
        let mut controls = keys.of(action).iter().filter(|it| it.is_on_pad() == on_pad);
        controls.find(|&&control| !hotkeys.takes(control)).map(Control::to_string)
    };
    let names = |actions: &[Action]| {
        let names = Vec::from_iter(actions.iter().filter_map(|&action| name(action)));
        if on_pad { Some(tr!("Left stick").to_owned()) } else { (!names.is_empty()).then(|| names.join(" ")) }
    };
    let (forward, steering): (&[Action], _) = if situation.is_driving() && !on_pad {
        (&[Action::Forward, Action::Back], names(&[Action::Left, Action::Right]))
    } else {
        (&[Action::Forward, Action::Left, Action::Back, Action::Right], None)
    };
    let is_left_taken = context.picker.frame.armed || hotkeys.has(PRIMARY_KEY);
    let look = if on_pad {
        tr!("Right stick")
    } else {
        [tr!("Drag"), tr!("Right drag")][usize::from(is_left_taken)]
    };
    let (going, has_lift) = (going(situation), situation.has_lift());
    let carrier = context.candidates.carrier().map(|id| labels::name_of(replica, id).to_lowercase());
    let hints = [
        going.and(names(forward)).zip(going),
        steering.zip(Some(tr!("steer"))),
        Some((look.to_owned(), tr!("look"))),
        name(Action::Jump).zip(has_lift.then_some(tr!("up")).or(situation.can_jump().then_some(tr!("jump")))),
        name(Action::Descend).zip(has_lift.then_some(descending(situation))),
        name(Action::Use).zip(Some(carrier.as_deref().unwrap_or(tr!("use")))),
        name(Action::Emotes).zip(Some(tr!("emotes"))),
        name(Action::Menu).zip(Some(tr!("menu"))),
    ];
    let hints = hints.into_iter().flatten();
    let hints = hints.map(|(control, effect)| row(5.0).children([key(&control), note(effect).unbroken()]));
    row(0.0).centred().child(glass(row(14.0)).flowing().centred().padded(10.0, 4.0).children(hints))
}

/// For a touch screen, whose buttons say the rest.
pub(super) fn for_touch(situation: &Situation) -> View {
    let words = match going(situation) {
        Some(going) if situation.is_driving() => {
            tr!("Stick: {going} and steer.", going = dee_model::text::translatable(going))
        }
        _ => tr!("Drag to look. Tap to use.").to_owned(),
    };
    glass(row(0.0)).child(note(words).unbroken())
}
