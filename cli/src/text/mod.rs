//! `dee play --text`: any game as a MUD. It prints whole plain lines and never moves the cursor over them, so a
//! screen reader can follow it.

mod narrator;
mod parser;

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use dee_brain::{Sighting, Target, Visitor};
use dee_protocol::client::Credential;
use dee_protocol::interface::{Range, Verb};
use dee_protocol::space::Vector;
use dee_replica::Gateways;

use self::narrator::{COMPASS, Narrator};
use self::parser::{Deed, Phrase, Thing};

/// How often the server's news is looked for while the player is thinking.
const NEWS_EVERY: Duration = Duration::from_millis(200);
/// How far a step in a direction goes.
const STRIDE_M: f64 = 10.0;
const MAX_STRIDE_M: f64 = 200.0;

const HELP: &str = "\
look                what is round you; `look all` includes scenery
look at THING       one thing, and what can be done with it; `look at me` for your own verbs
go to THING         walk there
north, go east 20   walk that way; also n, ne, e and so on
inventory           what you hold
VERB THING          such as `take key`, `put hat on cat` or `say hello`; you walk into reach first
1, 2, 3             answer a question, or press a button
emote NAME          such as `emote wave`
wait SECONDS        let time pass
stop                give up what you are doing
quit                leave";

pub(crate) fn play(name: &str, credential: Credential, gateways: Gateways) -> Result<()> {
    let visitor = Visitor::enter(name, credential, gateways)?;
    let game = Game { visitor, narrator: Mutex::default() };
    let title = game.visitor.with(|replica, _| replica.catalog().title.clone());
    narrator::say(format!("{title}. You are {name}. Type `help` for commands."));
    narrator::look_round(&game.visitor, false);
    let (done, ended) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        // Typed lines are answered in turn, so news comes between them only for someone at a terminal.
        if io::stdin().is_terminal() {
            let game = &game;
            scope.spawn(move || {
                while ended
                    .recv_timeout(NEWS_EVERY)
                    .is_err_and(|it| it == std::sync::mpsc::RecvTimeoutError::Timeout)
                {
                    game.tell_news();
                }
            });
        }
        let outcome = game.read_commands();
        drop(done);
        outcome
    })
}

struct Game {
    visitor: Visitor,
    narrator: Mutex<Narrator>,
}

impl Game {
    fn tell_news(&self) {
        self.narrator.lock().unwrap_or_else(PoisonError::into_inner).tell_news(&self.visitor);
    }

    fn read_commands(&self) -> Result<()> {
        self.tell_news();
        for line in io::stdin().lines() {
            let line = line?;
            if let Some(reason) = self.visitor.ending() {
                bail!("you have been put out of the world: {reason}");
            } else if ["quit", "exit"].contains(&&*line.trim().to_lowercase()) {
                break;
            }
            let outcome = self.obey(&Phrase::new(&line));
            self.visitor.catch_up();
            self.tell_news();
            outcome.unwrap_or_else(narrator::say);
        }
        Ok(())
    }

    fn things(&self) -> Vec<Thing> {
        let sightings = self.visitor.surroundings();
        self.visitor.with(|replica, _| {
            let thing = |sighting: Sighting| {
                let verbs = replica.type_of(sighting.entity)?.verbs.clone();
                Some(Thing { is_self: replica.avatar() == Some(sighting.entity), sighting, verbs })
            };
            sightings.into_iter().filter_map(thing).collect()
        })
    }

    /// The error is what to tell the player.
    fn obey(&self, phrase: &Phrase) -> Result<(), String> {
        let (visitor, things) = (&self.visitor, self.things());
        let named = |from| parser::find(&things, &phrase.after(from)).map(|thing| thing.sighting.clone());
        match phrase.words()[..] {
            [] => {}
            ["help" | "?"] => HELP.lines().for_each(narrator::say),
            ["look" | "l"] => narrator::look_round(visitor, false),
            ["look" | "l", "all"] => narrator::look_round(visitor, true),
            ["look" | "l", "at", _, ..] => narrator::examine(visitor, &named(2)?),
            ["look" | "l" | "examine" | "x", _, ..] => narrator::examine(visitor, &named(1)?),
            // A game's own inventory says more than a list of what is held.
            ["inventory" | "i"] => match parser::deeds(&things, &Phrase::new("inventory")) {
                Ok(deeds) => self.carry_out(&things, deeds)?,
                Err(_) => narrator::list_held(visitor),
            },
            ["go" | "walk", "to", _, ..] => self.approach(&named(2)?)?,
            ["go" | "walk", way] | [way] if heading(way).is_some() => self.stride(way, None)?,
            ["go" | "walk", way, metres] | [way, metres] if heading(way).is_some() => {
                self.stride(way, Some(metres))?
            }
            ["stop"] => visitor.request(|replica| replica.cancel())?,
            ["wait", seconds] => std::thread::sleep(crate::args::seconds(seconds)?),
            ["emote", emote] => match visitor.with(|replica, now| replica.emote(now, emote)) {
                true => narrator::say(format!("You {emote}.")),
                false => return Err(narrator::emotes(visitor)),
            },
            [number, ..] if number.parse::<usize>().is_ok() => {
                self.pick(number, &phrase.after(1), &things)?
            }
            _ => self.carry_out(&things, parser::deeds(&things, phrase)?)?,
        }
        Ok(())
    }

    fn approach(&self, thing: &Sighting) -> Result<(), String> {
        if thing.position.is_none() || !self.visitor.go_to(Target::Entity(thing.entity)) {
            return Err(format!("You find no way to {}.", thing.label));
        }
        narrator::say(format!("You walk to {}.", thing.label));
        Ok(())
    }

    fn stride(&self, way: &str, metres: Option<&str>) -> Result<(), String> {
        let metres = metres
            .map_or(Some(STRIDE_M), |text| text.parse().ok().filter(|it| (0.0..=MAX_STRIDE_M).contains(it)));
        let metres = metres.ok_or(format!("Go up to {MAX_STRIDE_M} metres at a time."))?;
        let here = self.visitor.with(|replica, _| replica.walker()).ok_or("You cannot walk.")?.position;
        let arrived =
            heading(way).is_some_and(|way| self.visitor.go_to(Target::Position(here + way * metres)));
        narrator::say(if arrived { "You walk on." } else { "Something is in the way." });
        narrator::look_round(&self.visitor, false);
        Ok(())
    }

    /// Answers the open dialogue or, if there is none, presses a button of the open panel.
    fn pick(&self, number: &str, rest: &Phrase, things: &[Thing]) -> Result<(), String> {
        let index =
            number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).unwrap_or(usize::MAX);
        let (dialog, panel) =
            self.visitor.with(|it, _| (it.personal().dialog.clone(), it.personal().panel.clone()));
        if let Some(dialog) = dialog {
            let choice = dialog.choices.get(index).ok_or("That is not one of the choices.")?;
            return self.visitor.request(|replica| replica.choose(Some(choice)));
        }
        let mut buttons = panel.into_iter().flat_map(|panel| panel.rows).flat_map(|row| row.buttons);
        let button = buttons.nth(index).ok_or("Nothing has that number.")?;
        let args = parser::arguments(things, &button.verb, button.args, rest)?;
        self.act(Deed { target: button.target, verb: button.verb, args })
    }

    /// Does the first of the readings that the rules offer, or else the likeliest, for them to say why not.
    fn carry_out(&self, things: &[Thing], deeds: Vec<Deed>) -> Result<(), String> {
        let is_offered = |deed: &&Deed| {
            let is_open =
                |(verb, refusal): &(Verb, Option<String>)| verb.name == deed.verb.name && refusal.is_none();
            deed.verb.hidden || self.visitor.menu(deed.target).iter().any(is_open)
        };
        let deed = deeds.iter().take(parser::READINGS_TRIED).find(is_offered).or(deeds.first()).cloned();
        let deed = deed.expect("there is always a reading");
        let thing = things.iter().map(|thing| &thing.sighting).find(|thing| thing.entity == deed.target);
        if let (Range::Within(range_m), Some(thing)) = (deed.verb.range, thing)
            && thing.distance_m > range_m.min(1.0)
            && !is_offered(&&deed)
        {
            // If there is no way there, the rules will say what is wrong.
            _ = self.approach(thing);
        }
        self.act(deed)
    }

    fn act(&self, Deed { target, verb, args }: Deed) -> Result<(), String> {
        let shown = || self.visitor.with(|it, _| (it.personal().dialog.clone(), it.personal().panel.clone()));
        let (before, shown_before) = (self.visitor.lines_after(0).last().map(|line| line.0), shown());
        self.visitor.request(|replica| replica.act(target, &verb.name, args))?;
        self.visitor.catch_up();
        let ends_s = self.visitor.with(|it, now| Some(it.busy()?.ends?.seconds_after(it.cluster_time(now))));
        match ends_s {
            Some(seconds) => {
                narrator::say(format!("{}: this takes {seconds:.0} s; `stop` gives it up.", verb.label))
            }
            None if self.visitor.lines_after(before.unwrap_or(0)).is_empty() && shown() == shown_before => {
                narrator::say(format!("{}: done.", verb.label))
            }
            None => {}
        }
        Ok(())
    }
}

/// The direction of a point of the compass, by its name or its initials.
fn heading(word: &str) -> Option<Vector> {
    let point = COMPASS.iter().position(|(name, initials)| word == *name || word == *initials)?;
    let (sin, cos) = (point as f64 * 45.0).to_radians().sin_cos();
    Some(Vector::new(sin, 0.0, -cos))
}
