//! The world in sentences.

use dee_brain::{Sighting, Visitor};
use dee_protocol::interface::{Dialog, Panel, Range, Verb};
use dee_protocol::value::Value;

use crate::output;

/// Clockwise from north, which is -Z.
pub(super) const COMPASS: [(&str, &str); 8] = [
    ("north", "n"),
    ("northeast", "ne"),
    ("east", "e"),
    ("southeast", "se"),
    ("south", "s"),
    ("southwest", "sw"),
    ("west", "w"),
    ("northwest", "nw"),
];
/// The most kinds of thing that one look names.
const KINDS_LISTED: usize = 15;

/// Prints text from the world. Control characters in it could drive the terminal, so they become spaces.
pub(super) fn say(text: impl AsRef<str>) {
    text.as_ref().lines().for_each(|line| _ = output::say(line.replace(char::is_control, " ")));
}

/// What the player has been told so far.
#[derive(Default)]
pub(super) struct Narrator {
    line: u64,
    dialog: Option<Dialog>,
    panel: Option<Panel>,
    world: Option<String>,
}

impl Narrator {
    pub(super) fn tell_news(&mut self, visitor: &Visitor) {
        for (number, line) in visitor.lines_after(self.line) {
            self.line = number;
            say(line.replace('\n', " "));
        }
        let (dialog, panel, world) = visitor.with(|replica, _| {
            let personal = replica.personal();
            (personal.dialog.clone(), personal.panel.clone(), replica.world().map(|world| world.name.clone()))
        });
        if world.is_some() && self.world.is_some() && world != self.world {
            visitor.let_view_fill();
            look_round(visitor, false);
        }
        panel.iter().filter(|_| panel != self.panel).for_each(show_panel);
        dialog.iter().filter(|_| dialog != self.dialog).for_each(show_dialog);
        (self.dialog, self.panel, self.world) = (dialog, panel, world.or(self.world.take()));
    }
}

fn show_dialog(Dialog { title, text, choices, .. }: &Dialog) {
    say(title.as_ref().map_or(text.clone(), |title| format!("{title}: {text}")));
    (1..).zip(choices).for_each(|(number, choice)| say(format!("  {number}. {choice}")));
}

fn show_panel(Panel { title, text, rows }: &Panel) {
    title.iter().chain(text).for_each(say);
    let mut numbers = 1..;
    for row in rows {
        let meter = row.meter.map(|(value, most)| format!("{value:.0} of {most:.0}"));
        let buttons = row
            .buttons
            .iter()
            .zip(&mut numbers)
            .map(|(button, number)| format!("{number}. {}", button.label));
        let parts = [row.text.clone()].into_iter().chain(row.detail.clone()).chain(meter).chain(buttons);
        say(format!("  {}", Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ")));
    }
}

fn whereabouts(visitor: &Visitor, thing: &Sighting) -> String {
    let here = visitor.with(|replica, _| replica.walker()).map(|walker| walker.position).unwrap_or_default();
    match thing.position.map(|position| position - here) {
        None => "held".to_owned(),
        Some(_) if thing.distance_m < 1.0 => "here".to_owned(),
        Some(way) => {
            let point = (way.x.atan2(-way.z).to_degrees() / 45.0).round().rem_euclid(8.0) as usize;
            format!("{:.0} m {}", thing.distance_m, COMPASS[point].0)
        }
    }
}

/// Names the nearest of each kind.
pub(super) fn look_round(visitor: &Visitor, scenery: bool) {
    let avatar = visitor.with(|replica, _| replica.avatar());
    let mut kinds: Vec<(Sighting, usize)> = Vec::new();
    let is_listed =
        |it: &Sighting| (it.notable || scenery) && it.position.is_some() && Some(it.entity) != avatar;
    for thing in visitor.surroundings().into_iter().filter(is_listed) {
        match kinds.iter_mut().find(|(first, _)| first.label == thing.label) {
            Some((_, others)) => *others += 1,
            None => kinds.push((thing, 0)),
        }
    }
    say(if kinds.is_empty() { "You see nothing of note." } else { "You see:" });
    let listed = if scenery { kinds.len() } else { KINDS_LISTED };
    for (thing, others) in kinds.iter().take(listed) {
        let others = if *others == 0 { String::new() } else { format!(", and {others} more") };
        say(format!("  {}, {}{others}", thing.label, whereabouts(visitor, thing)));
    }
    if kinds.len() > listed {
        say("  and more further off; `look all` names it");
    }
}

pub(super) fn examine(visitor: &Visitor, thing: &Sighting) {
    say(format!("{}, {}.", thing.label, whereabouts(visitor, thing)));
    for (name, value) in visitor.with(|replica, now| replica.fields(thing.entity, now)).unwrap_or_default() {
        let value = match value {
            Value::Text(text) => text,
            Value::Boolean(boolean) => if boolean { "yes" } else { "no" }.to_owned(),
            Value::Number(number) => ((number * 100.0).round() / 100.0).to_string(),
            Value::Entity(other) => {
                visitor.sight(other).map_or("out of sight".to_owned(), |other| other.label)
            }
            other => other.to_json().to_string(),
        };
        say(format!("  {}: {value}", name.replace('_', " ")));
    }
    let is_self = visitor.with(|replica, _| replica.avatar()) == Some(thing.entity);
    let is_for_others = |verb: &Verb| is_self && matches!(verb.range, Range::Within(_));
    for (verb, refusal) in visitor.menu(thing.entity).into_iter().filter(|(verb, _)| !is_for_others(verb)) {
        let usage = super::parser::usage(&verb);
        say(refusal.map_or(format!("  You can: {usage}"), |reason| format!("  Not now: {usage}. {reason}")));
    }
}

pub(super) fn list_held(visitor: &Visitor) {
    let held = Vec::from_iter(
        visitor.surroundings().into_iter().filter(|it| it.position.is_none()).map(|it| it.label),
    );
    say(if held.is_empty() {
        "You hold nothing.".to_owned()
    } else {
        format!("You hold: {}.", held.join(", "))
    });
}

pub(super) fn emotes(visitor: &Visitor) -> String {
    let names = visitor.with(|replica, _| {
        let visual = replica.type_of(replica.avatar()?)?.visual.as_ref()?;
        Some(Vec::from_iter(visual.emotes.keys().cloned())).filter(|names| !names.is_empty())
    });
    names.map_or("This game has no emotes.".to_owned(), |names| {
        format!("The emotes are: {}.", names.join(", "))
    })
}
