//! The commands that work the player's own controls: modes, jumping, diving, steering and aiming.

use std::time::Duration;

use dee_brain::{Aim, HeadlessPlayer, MAX_PRESS, Ride, Situation, Target};
use dee_model::input::Controls;
use dee_model::interface::PlayerRefusal;
use dee_model::space::Vector;
use dee_model::tr;

use crate::arguments::coordinates;
use crate::narrator::{compass_point, heading};
use crate::output::{all_of, say, translate};
use crate::phrase::Phrase;
use crate::scenery;
use crate::thing::{Thing, find};

/// How long a control is pressed, or a verb held, unless the player says.
pub(crate) const DEFAULT_PRESS: Duration = Duration::from_secs(1);

/// Carries out a line, if it is one of these commands.
pub(crate) fn execute(
    player: &HeadlessPlayer,
    things: &[Thing],
    line: &Phrase,
) -> Option<Result<(), PlayerRefusal>> {
    let situation = player.with(|replica, now| Situation::of(replica, now));
    let words = line.words();
    Some(match words[..] {
        ["modes"] => {
            list_modes(&situation);
            Ok(())
        }
        ["jump"] => player.move_for(Vector::zeros(), true, Duration::ZERO).map(|()| say(tr!("You jump."))),
        ["jump", ref rest @ ..] => press(player, Vector::zeros(), true, rest),
        ["dive" | "sink", ref rest @ ..] => press(player, -Vector::y(), false, rest),
        ["rise", ref rest @ ..] => press(player, Vector::y(), false, rest),
        ["move" | "swim" | "fly" | "climb", way, ..] if direction(way).is_some() => {
            press(player, Vector::zeros(), false, &words[1..])
        }
        ["steer", ref rest @ ..] => steer(player, rest),
        ["aim", "off"] => {
            player.set_aim(None);
            say(tr!("You aim the way that you face."));
            Ok(())
        }
        ["aim", ..] => aim_named(things, &line.after(1)).map(|aim| {
            player.set_aim(Some(aim));
            say(tr!("You take aim."));
        }),
        _ => return switch_mode(player, &situation, &words),
    })
}

fn list_modes(Situation { modes, .. }: &Situation) {
    let described = Vec::from_iter(modes.iter().map(|mode| {
        let state = [(!mode.is_allowed, tr!("not now")), (mode.is_on, tr!("on"))].into_iter().find(|it| it.0);
        mode.name.replace('_', " ")
            + &state.map(|(_, state)| format!(" ({})", translate(state))).unwrap_or_default()
    }));
    say(if described.is_empty() {
        tr!("You have no modes.").to_owned()
    } else {
        tr!("Your modes are: {modes}.", modes = described.join(", "))
    });
}

/// A mode's name alone turns it on, or off if it is on.
fn switch_mode(
    player: &HeadlessPlayer,
    situation: &Situation,
    words: &[&str],
) -> Option<Result<(), PlayerRefusal>> {
    let (name, wanted) = match words {
        [name @ .., "on"] => (name, Some(true)),
        [name @ .., "off"] | ["stop", name @ ..] => (name, Some(false)),
        name => (name, None),
    };
    let mode = situation.modes.iter().find(|mode| Phrase::of_name(&mode.name).words() == name)?;
    let is_on = wanted.unwrap_or(!mode.is_on);
    let outcome = player.set_mode(&mode.name, is_on);
    Some(outcome.map(|()| {
        say(format!("{}: {}.", name.join(" "), translate(if is_on { tr!("on") } else { tr!("off") })))
    }))
}

fn direction(word: &str) -> Option<Vector> {
    match word {
        "up" => Some(Vector::y()),
        "down" => Some(-Vector::y()),
        word => heading(word),
    }
}

/// Takes an ending such as `3`, `for 3` or `for 3 seconds` off some words.
pub(crate) fn timed<'a, 'b>(words: &'a [&'b str]) -> Result<(&'a [&'b str], Duration), PlayerRefusal> {
    let counted = if let [rest @ .., "s" | "second" | "seconds"] = words { rest } else { words };
    let ([rest @ .., "for", number] | [rest @ .., number]) = counted else {
        return Ok((words, DEFAULT_PRESS));
    };
    let Ok(seconds) = number.parse::<f64>() else { return Ok((words, DEFAULT_PRESS)) };
    let duration = Duration::try_from_secs_f64(seconds).ok().filter(|it| *it <= MAX_PRESS);
    Ok((rest, duration.ok_or(tr!("Give from 0 to {n} seconds.", n = MAX_PRESS.as_secs()))?))
}

fn press(player: &HeadlessPlayer, way: Vector, jumps: bool, words: &[&str]) -> Result<(), PlayerRefusal> {
    let (ways, duration) = timed(words)?;
    let way = ways.iter().try_fold(way, |sum, word| Some(sum + direction(word)?));
    let way = way.ok_or(tr!("Give a direction, such as `north` or `up`, and then how many seconds."))?;
    let position = || player.with(|replica, _| replica.movement()).unwrap_or_default().position;
    let before = position();
    player.move_for(way, jumps, duration)?;
    report_travel(player, position() - before);
    Ok(())
}

fn steer(player: &HeadlessPlayer, words: &[&str]) -> Result<(), PlayerRefusal> {
    const USAGE: &str =
        tr!("Type: steer, any of forward, back, left, right, up and down, and then how many seconds.");
    let (ways, duration) = timed(words)?;
    let axis = |more: &str, less: &str| f64::from(ways.contains(&more)) - f64::from(ways.contains(&less));
    let is_known = |word: &&str| ["forward", "back", "left", "right", "up", "down", "and"].contains(word);
    (!ways.is_empty() && ways.iter().all(is_known)).then_some(()).ok_or(USAGE)?;
    let turn = axis("left", "right");
    // Wheels turn only while they roll, so `steer left` goes forward too.
    let throttle = if ways.contains(&"back") { -1.0 } else { axis("forward", "back").max(turn.abs()) };
    let position = || player.with(|replica, _| replica.movement()).unwrap_or_default().position;
    let before = position();
    player.steer_for(Controls::new(throttle, turn, axis("up", "down")), duration)?;
    report_travel(player, position() - before);
    Ok(())
}

fn report_travel(player: &HeadlessPlayer, way: Vector) {
    let level = (way.xz().norm(), compass_point(way));
    let parts = [level, (way.y.abs(), translate(if way.y > 0.0 { tr!("up") } else { tr!("down") }))];
    let parts = parts.into_iter().filter(|(metres, _)| *metres >= 0.5);
    let parts = Vec::from_iter(
        parts.map(|(metres, way)| tr!("{n} m {direction}", n = metres.round(), direction = way)),
    );
    say(if parts.is_empty() {
        tr!("You are where you were.").to_owned()
    } else {
        tr!("You go {way}.", way = all_of(parts))
    });
    if let Some(ride) = player.with(|replica, now| Ride::of(replica, now)) {
        say(tr!("You face {direction}.", direction = scenery::facing(&ride)));
    }
}

/// A direction, a position or a thing.
pub(crate) fn aim_named(things: &[Thing], name: &Phrase) -> Result<Aim, PlayerRefusal> {
    let name = name.trimmed();
    let ways = name.words().into_iter().map(direction).sum::<Option<Vector>>();
    match (ways, coordinates(&name)) {
        _ if name.is_empty() => Err(tr!("Type: aim at THING, aim at X Y Z, aim north, or aim off.").into()),
        (Some(way), _) => Ok(Aim::Along(way)),
        (_, Some(place)) => Ok(Aim::At(Target::Position(place))),
        _ => {
            let seen = &find(things, &name)?.seen;
            seen.position
                .map(|_| Aim::At(Target::Entity(seen.entity)))
                .ok_or(tr!("You are holding that.").into())
        }
    }
}
