//! Checks the keys of a table of options that is written out in a call.

use dee_script::{Diagnostic, did_you_mean};

use crate::content::{Class, Content};
use crate::lint::value::AbstractValue;
use crate::options;
use crate::options::SETTING_KEYS;
use crate::parse::bodies::setting_keys;
use crate::parse::timelines::Performer;
use crate::parse::{joints, looks, panels, timelines};

/// What a table of options describes.
#[derive(Clone, Copy)]
enum Options {
    /// Its name in a message, and its keys.
    Plain(&'static str, &'static [&'static str]),
    Look,
    Parts,
    Step(Performer<'static>),
}

const PLACE: Options = Options::Plain("a place", options::PLACE_KEYS);

/// The unknown keys in a call of one of the engine's functions. A method's first argument is its receiver.
pub(crate) fn unknown_keys(
    content: &Content,
    class: Option<&Class>,
    call: &str,
    arguments: &[AbstractValue<'_>],
    at: &Diagnostic,
) -> Vec<Diagnostic> {
    let mut found = KeyChecker { at, mistakes: Vec::new() };
    let (index, options) = match call {
        "set" => {
            arguments
                .get(1)
                .into_iter()
                .for_each(|it| found.keys(it, "this body", &body_keys(content, class)));
            return found.mistakes;
        }
        "move_to" | "drop" => (1, PLACE),
        "ray" => (1, Options::Plain("a ray", options::RAY_KEYS)),
        "overlap" => (1, Options::Plain("an overlap", options::OVERLAP_KEYS)),
        "ground_height" => (1, Options::Plain("ground_height's table", options::GROUND_HEIGHT_KEYS)),
        "arm" => (1, Options::Plain("a weapon", options::WEAPON_KEYS)),
        "join" => (2, Options::Plain("a joint", &joints::KEYS)),
        "ask" => (1, Options::Plain("a dialogue", panels::DIALOG_KEYS)),
        "show" => (1, Options::Plain("a panel", panels::PANEL_KEYS)),
        "attach" => (2, Options::Plain("an attachment", options::ATTACH_KEYS)),
        "detach" => (1, Options::Plain("detach's table", options::DETACH_KEYS)),
        "world:sculpt" => (1, Options::Plain("a sculpt", options::SCULPT_KEYS)),
        "world.look:set" => (1, Options::Plain("a world's look", options::WORLD_LOOK_KEYS)),
        "look:set" => (1, Options::Look),
        "look:play" => (1, Options::Step(Performer::Look)),
        "camera:set" => (1, Options::Plain("a camera", options::CAMERA_KEYS)),
        "camera:play" => (1, Options::Step(Performer::Camera)),
        "request" => (2, Options::Plain("a request", options::REQUEST_KEYS)),
        "spawn" => {
            entries(arguments.get(1))
                .filter(|(key, ..)| *key == "at")
                .for_each(|(.., at)| found.check(at, PLACE));
            return found.mistakes;
        }
        _ => return Vec::new(),
    };
    arguments.get(index).into_iter().for_each(|table| found.check(table, options));
    found.mistakes
}

/// The keys that can be set on the body of some entity of a class.
fn body_keys(content: &Content, class: Option<&Class>) -> Vec<&'static str> {
    let Some(class) = class else { return SETTING_KEYS.to_vec() };
    // A package is written for types that this game may not have.
    let is_own = class.origin.file.starts_with("rules/");
    let types = content
        .types
        .values()
        .filter(|it| it.class.as_ref().is_some_and(|it| it.lineage.contains(&class.name)));
    let kinds = Vec::from_iter(types.filter_map(|it| Some(it.entity_type.dynamic.as_ref()?.kind)));
    let has = |key: &&str| {
        !is_own || kinds.is_empty() || kinds.iter().any(|kind| setting_keys(*kind).any(|it| it == *key))
    };
    SETTING_KEYS.into_iter().filter(has).collect()
}

pub(crate) fn entries<'k, 'a>(
    table: Option<&'k AbstractValue<'a>>,
) -> impl Iterator<Item = (&'k str, u32, &'k AbstractValue<'a>)> {
    let entries = if let Some(AbstractValue::Table(entries)) = table { &entries[..] } else { &[] };
    entries.iter().map(|(key, line, value)| (&**key, *line, value))
}

struct KeyChecker<'a> {
    at: &'a Diagnostic,
    mistakes: Vec<Diagnostic>,
}

impl KeyChecker<'_> {
    fn check(&mut self, table: &AbstractValue<'_>, options: Options) {
        match options {
            Options::Plain(what, keys) => self.keys(table, what, keys),
            Options::Look => self.keys(table, "a look", &looks::LOOK_KEYS),
            Options::Step(performer) => self.keys(table, "a step of a timeline", &performer.step_keys()),
            Options::Parts => {}
        }
        for (key, _, value) in entries(Some(table)) {
            match (options, key) {
                (Options::Look, "parts") => self.check(value, Options::Parts),
                (Options::Look, "light") => self.keys(value, "a light", looks::LIGHT_KEYS),
                (Options::Parts, _) => self.keys(value, "a part", looks::PART_KEYS),
                (Options::Step(_), "particles") => self.keys(value, "an emitter", timelines::EMITTER_KEYS),
                _ => {}
            }
        }
    }

    fn keys(&mut self, table: &AbstractValue<'_>, what: &str, keys: &[&str]) {
        for (key, line, _) in entries(Some(table)).filter(|(key, ..)| !keys.contains(key)) {
            let message = format!("{what} has no key {key:?}{}", did_you_mean(key, keys.iter().copied()));
            self.mistakes.push(Diagnostic::new(&self.at.file, line, message));
        }
    }
}
