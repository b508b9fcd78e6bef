//! Describes the world in sentences.

use dee_brain::{HeadlessPlayer, SeenEntity};
use dee_model::interface::{Dialog, Panel, Range, Verb};
use dee_model::space::Vector;
use dee_model::tr;
use dee_model::value::{Key, Table, Value};

use crate::arguments::{position, rounded, usage};
use crate::output::{language, say, say_indented, translate};
use crate::scenery;

/// Clockwise from north, which is -Z.
const COMPASS: [(&str, &str); 8] = [
    (tr!("north"), "n"),
    (tr!("northeast"), "ne"),
    (tr!("east"), "e"),
    (tr!("southeast"), "se"),
    (tr!("south"), "s"),
    (tr!("southwest"), "sw"),
    (tr!("west"), "w"),
    (tr!("northwest"), "nw"),
];
/// The most kinds of thing that one look names.
const KINDS_LISTED: usize = 15;

pub(crate) fn show_dialog(Dialog { title, text, choices, .. }: &Dialog) {
    say(title.as_ref().map_or(text.clone(), |title| format!("{}: {}", translate(title), translate(text))));
    (1..).zip(choices).for_each(|(number, choice)| say(format!("  {number}. {}", translate(choice))));
}

pub(crate) fn show_panel(Panel { title, text, rows }: &Panel) {
    title.iter().chain(text).for_each(say);
    let mut numbers = 1..;
    for row in rows {
        let meter = row.meter.map(|(value, most)| {
            tr!("{value} of {most}", value = format!("{value:.0}"), most = format!("{most:.0}"))
        });
        let buttons = row
            .buttons
            .iter()
            .zip(&mut numbers)
            .map(|(button, number)| format!("{number}. {}", button.label));
        let parts = [row.text.clone()].into_iter().chain(row.detail.clone()).chain(meter).chain(buttons);
        say(format!("  {}", Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")));
    }
}

/// What a player can make out, nearest first. That leaves out what is never drawn and does nothing for them.
pub(crate) fn surroundings(player: &HeadlessPlayer) -> Vec<SeenEntity> {
    let mut things = player.surroundings();
    player.with(|replica, _| {
        things.retain(|thing| {
            let is_drawn = replica.type_of(thing.entity).is_some_and(|it| it.visual.is_some());
            is_drawn || thing.notable || thing.position.is_none() || replica.avatar() == Some(thing.entity)
        });
    });
    things
}

fn in_words(player: &HeadlessPlayer, value: &Value) -> String {
    match value {
        Value::Nil => translate(tr!("nothing")),
        Value::Text(text) if text.is_empty() => translate(tr!("nothing")),
        Value::Text(text) => language().expand(text).into_owned(),
        Value::Boolean(boolean) => translate(if *boolean { tr!("yes") } else { tr!("no") }),
        Value::Number(number) => rounded(*number),
        Value::Integer(_) | Value::Drift(_) => value.to_json().to_string(),
        Value::Vector(vector) => position(*vector),
        Value::Entity(other) => {
            player.sight(*other).map_or(translate(tr!("out of sight")), |other| other.label)
        }
        Value::Table(table) if table.is_empty() => translate(tr!("nothing")),
        Value::Table(table) => table_in_words(player, table),
    }
}

/// A list is its values, a set is its keys, and any other table is both.
fn table_in_words(player: &HeadlessPlayer, table: &Table) -> String {
    let is_list = table.keys().zip(1..).all(|(key, index)| *key == Key::Integer(index));
    let is_set = table.values().all(|value| *value == Value::Boolean(true));
    let entries = table.iter().map(|(key, value)| {
        let key = match key {
            Key::Integer(integer) => integer.to_string(),
            Key::Text(text) => text.replace('_', " "),
            Key::Entity(entity) => in_words(player, &Value::Entity(*entity)),
            Key::Boolean(boolean) => in_words(player, &Value::Boolean(*boolean)),
        };
        let words = in_words(player, value);
        let words = if matches!(value, Value::Table(_)) { format!("({words})") } else { words };
        match (is_list, is_set) {
            (true, _) => words,
            (_, true) => key,
            _ => tr!("{key} is {value}", key = key, value = words),
        }
    });
    Vec::from_iter(entries).join(", ")
}

fn whereabouts(player: &HeadlessPlayer, thing: &SeenEntity) -> String {
    let here =
        player.with(|replica, _| replica.movement()).map(|movement| movement.position).unwrap_or_default();
    match thing.position.map(|position| position - here) {
        None => translate(tr!("held")),
        Some(_) if thing.distance_m < 1.0 => translate(tr!("here")),
        Some(way) => {
            tr!("{n} m {direction}", n = format!("{:.0}", thing.distance_m), direction = compass_point(way))
        }
    }
}

/// The name of the nearest point of the compass.
pub(crate) fn compass_point(way: Vector) -> String {
    translate(COMPASS[(way.x.atan2(-way.z).to_degrees() / 45.0).round().rem_euclid(8.0) as usize].0)
}

/// The direction of a point of the compass, by its name or its initials.
pub(crate) fn heading(word: &str) -> Option<Vector> {
    let point = COMPASS.iter().position(|(name, initials)| word == *name || word == *initials)?;
    let (sin, cos) = (point as f64 * 45.0).to_radians().sin_cos();
    Some(Vector::new(sin, 0.0, -cos))
}

/// Describes the place, and names the nearest of each kind.
pub(crate) fn look_around(player: &HeadlessPlayer, scenery: bool) {
    scenery::describe(player);
    let avatar = player.with(|replica, _| replica.avatar());
    let mut kinds: Vec<(SeenEntity, usize)> = Vec::new();
    let is_listed =
        |it: &SeenEntity| (it.notable || scenery) && it.position.is_some() && Some(it.entity) != avatar;
    for thing in surroundings(player).into_iter().filter(is_listed) {
        match kinds.iter_mut().find(|(first, _)| first.label == thing.label) {
            Some((_, others)) => *others += 1,
            None => kinds.push((thing, 0)),
        }
    }
    say(if kinds.is_empty() { tr!("You see nothing of note.") } else { tr!("You see:") });
    let listed = if scenery { kinds.len() } else { KINDS_LISTED };
    for (thing, others) in kinds.iter().take(listed) {
        let first = format!("{}, {}", thing.label, whereabouts(player, thing));
        say_indented(if *others == 0 {
            first
        } else {
            tr!("{first}, and {n} more", first = first, n = others)
        });
    }
    if kinds.len() > listed {
        say_indented(tr!("and more further off; `look all` names it"));
    }
}

pub(crate) fn examine(player: &HeadlessPlayer, thing: &SeenEntity) {
    say(format!("{}, {}.", thing.label, whereabouts(player, thing)));
    thing
        .position
        .into_iter()
        .for_each(|at| say_indented(tr!("position: {position}", position = position(at))));
    for (name, value) in player.with(|replica, now| replica.fields(thing.entity, now)).unwrap_or_default() {
        say(format!("  {}: {}", name.replace('_', " "), in_words(player, &value)));
    }
    let is_self = player.with(|replica, _| replica.avatar()) == Some(thing.entity);
    let is_for_others = |verb: &Verb| is_self && matches!(verb.range, Range::Within(_));
    for (verb, refusal) in player.menu(thing.entity).into_iter().filter(|(verb, _)| !is_for_others(verb)) {
        let usage = usage(&verb);
        say_indented(match refusal {
            None => tr!("You can: {command}", command = usage),
            Some(reason) => tr!("Not now: {command}. {reason}", command = usage, reason = reason),
        });
    }
}

pub(crate) fn list_held(player: &HeadlessPlayer) {
    let held = Vec::from_iter(
        player.surroundings().into_iter().filter(|it| it.position.is_none()).map(|it| it.label),
    );
    say(if held.is_empty() {
        tr!("You hold nothing.").to_owned()
    } else {
        tr!("You hold: {things}.", things = held.join(", "))
    });
}

pub(crate) fn emotes(player: &HeadlessPlayer) -> String {
    let names = player.with(|replica, _| {
        let visual = replica.type_of(replica.avatar()?)?.visual.as_ref()?;
        Some(Vec::from_iter(visual.emotes.keys().cloned())).filter(|names| !names.is_empty())
    });
    names.map_or(tr!("This game has no emotes.").to_owned(), |names| {
        tr!("The emotes are: {names}.", names = names.join(", "))
    })
}
