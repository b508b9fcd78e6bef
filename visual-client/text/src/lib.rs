//! `dee play --text`: any game as a MUD. It prints whole plain lines and never moves the cursor over them, so a
//! screen reader can follow it.

mod buttons;
mod narrator;
mod news;
mod parser;
mod phrase;

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use dee_brain::{Sighting, Target, Visitor};
use dee_client_protocol::message::Credential;
use dee_connection::Gateways;
use dee_model::interface::{Range, Verb};
use dee_model::space::Vector;
use dee_replica::Replica;

use self::narrator::COMPASS;
use self::news::{List, Moment, News};
use self::parser::{Deed, Thing};
use self::phrase::Phrase;

/// How often the server's news is looked for while the player is thinking.
const NEWS_EVERY: Duration = Duration::from_millis(200);
/// The avatar has stopped once it is seen in one place for this long.
const STILLNESS: Duration = Duration::from_millis(50);
const STOPPING_PATIENCE: Duration = Duration::from_secs(1);
const MAX_WAIT_S: f64 = 1e9;
/// How far a step in a direction goes.
const STRIDE_M: f64 = 10.0;
const MAX_STRIDE_M: f64 = 200.0;

const HELP: &str = "\
look                what is round you, and any open question; `look all` includes scenery
look at THING       one thing, and what can be done with it; `look at me` for your own verbs
go to THING         walk there; or `go to X Y Z`
fire at THING       fire your weapon; or `fire at X Y Z`
north, go east 20   walk that way; also n, ne, e and so on
inventory           what you hold
VERB THING          such as `take key`, `put hat on cat` or `say hello`; you walk into reach first
1, 2, 3             choose from the list that was shown last
BUTTON ROW          press a button of the open panel by name, such as `buy hat`
X Y Z               a position, in metres east, up and south; or `here`, or a thing's name
emote NAME          such as `emote wave`
wait SECONDS        let time pass
stop                give up what you are doing
quit                leave";

pub fn play(name: &str, credential: Credential, gateways: Gateways) -> Result<()> {
    let visitor = Visitor::enter(name, credential, gateways)?;
    let game = Game { visitor, news: Mutex::default(), is_obeying: AtomicBool::new(false) };
    let title = game.visitor.with(|replica, _| replica.catalog().title.clone());
    narrator::say(format!("{title}. You are {name}. Type `help` for commands."));
    narrator::look_round(&game.visitor, false);
    let (done, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let (game, is_terminal) = (&game, io::stdin().is_terminal());
        scope.spawn(move || {
            while ended.recv_timeout(NEWS_EVERY) == Err(RecvTimeoutError::Timeout) {
                // Piped lines are answered in turn, so only the connection's news breaks into an answer.
                if is_terminal || !game.is_obeying.load(Ordering::Relaxed) {
                    game.tell_news();
                } else {
                    game.news().tell_of_connection(&game.visitor);
                }
            }
        });
        let outcome = game.read_commands();
        drop(done);
        outcome
    })
}

struct Game {
    visitor: Visitor,
    news: Mutex<News>,
    is_obeying: AtomicBool,
}

impl Game {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell_news(&self) {
        self.news().tell(&self.visitor);
    }

    fn is_connected(&self) -> bool {
        self.visitor.with(|replica, _| replica.is_admitted())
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
            self.is_obeying.store(true, Ordering::Relaxed);
            let outcome = self.obey(&Phrase::new(&line));
            if self.is_connected() {
                self.visitor.catch_up();
            }
            self.tell_news();
            outcome.unwrap_or_else(narrator::say);
            self.is_obeying.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    fn things(&self) -> Vec<Thing> {
        let sightings = narrator::surroundings(&self.visitor);
        self.visitor.with(|replica, _| {
            let thing = |sighting: Sighting| {
                let verbs = replica.type_of(sighting.entity)?.verbs.clone();
                Some(Thing { is_self: replica.avatar() == Some(sighting.entity), sighting, verbs })
            };
            sightings.into_iter().filter_map(thing).collect()
        })
    }

    fn deeds(&self, things: &[Thing], line: &Phrase) -> Result<Vec<Deed>, String> {
        let (panel, catalog) = self.visitor.with(|it, _| (it.personal().panel.clone(), it.catalog().clone()));
        parser::deeds(things, panel.as_ref(), &catalog, line)
    }

    /// The error is what to tell the player.
    fn obey(&self, phrase: &Phrase) -> Result<(), String> {
        let (visitor, things) = (&self.visitor, self.things());
        let named = |from| parser::find(&things, &phrase.after(from)).map(|thing| thing.sighting.clone());
        match phrase.words()[..] {
            [] => {}
            ["help" | "?"] => HELP.lines().for_each(narrator::say),
            ["wait", seconds] => std::thread::sleep(wait_time(seconds)?),
            _ if !self.is_connected() => return Err("That must wait until the connection is back.".into()),
            ["look" | "l"] => {
                narrator::look_round(visitor, false);
                self.news().repeat_dialog();
            }
            ["look" | "l", "all"] => narrator::look_round(visitor, true),
            ["look" | "l", "at", _, ..] => narrator::examine(visitor, &named(2)?),
            ["look" | "l" | "examine" | "x", _, ..] => narrator::examine(visitor, &named(1)?),
            // A game's own inventory says more than a list of what is held.
            ["inventory" | "i"] => match self.deeds(&things, &Phrase::new("inventory")) {
                Ok(deeds) => self.carry_out(&things, deeds)?,
                Err(_) => narrator::list_held(visitor),
            },
            ["go" | "walk", "to", _, ..] => match parser::coordinates(&phrase.after(2)) {
                Some(place) => self.travel(place),
                None => self.approach(&named(2)?)?,
            },
            // A game's own verb of that name comes first.
            ["fire" | "shoot", ..] if self.deeds(&things, phrase).is_err() => {
                self.fire(&things, &phrase.after(1).trimmed())?
            }
            ["go" | "walk", way] | [way] if heading(way).is_some() => self.stride(way, None)?,
            ["go" | "walk", way, metres] | [way, metres] if heading(way).is_some() => {
                self.stride(way, Some(metres))?
            }
            ["stop"] => visitor.request(|replica| replica.cancel())?,
            ["emote", emote] => match visitor.with(|replica, now| replica.emote(now, emote)) {
                true => narrator::say(format!("You {emote}.")),
                false => return Err(narrator::emotes(visitor)),
            },
            [number, ..] if number.parse::<usize>().is_ok() => {
                self.pick(number, &phrase.after(1), &things)?
            }
            _ => self.carry_out(&things, self.deeds(&things, phrase)?)?,
        }
        Ok(())
    }

    /// Says whether it got there. Until the avatar is seen to stop, its motion may carry it into what it walked up
    /// to, from where nothing else is in sight.
    fn walk(&self, target: Target) -> bool {
        let arrived = self.visitor.go_to(target);
        let seen_at = || self.visitor.sight(self.visitor.with(|replica, _| replica.avatar())?)?.position;
        let deadline = Instant::now() + STOPPING_PATIENCE;
        loop {
            let before = seen_at();
            std::thread::sleep(STILLNESS);
            if seen_at() == before || Instant::now() > deadline {
                return arrived;
            }
        }
    }

    fn approach(&self, thing: &Sighting) -> Result<(), String> {
        if thing.position.is_none() || !self.walk(Target::Entity(thing.entity)) {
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
        heading(way).into_iter().for_each(|way| self.travel(here + way * metres));
        Ok(())
    }

    fn travel(&self, place: Vector) {
        let arrived = self.walk(Target::Position(place));
        narrator::say(if arrived { "You walk on." } else { "Something is in the way." });
        narrator::look_round(&self.visitor, false);
    }

    fn fire(&self, things: &[Thing], aim: &Phrase) -> Result<(), String> {
        self.visitor
            .with(|replica, _| replica.personal().weapon.is_some())
            .then_some(())
            .ok_or("You have no weapon.")?;
        let place = match parser::coordinates(aim) {
            Some(place) => place,
            None if aim.is_empty() => return Err("Type: fire at THING, or fire at X Y Z.".into()),
            None => parser::find(things, aim)?.sighting.position.ok_or("You are holding that.")?,
        };
        let fired = self
            .visitor
            .with(|it, now| it.walker().is_some_and(|walker| it.fire(now, place - walker.position)));
        fired.then(|| narrator::say("You fire.")).ok_or("Your weapon is not ready.".into())
    }

    /// Chooses from the list that was shown last.
    fn pick(&self, number: &str, rest: &Phrase, things: &[Thing]) -> Result<(), String> {
        let index =
            number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).unwrap_or(usize::MAX);
        let list = self.news().last_list();
        match list.ok_or("Nothing has that number.")? {
            List::Dialog(dialog) => {
                let choice = dialog.choices.get(index).ok_or("That is not one of the choices.")?;
                if !self.send(|replica| replica.choose(Some(choice)))? {
                    narrator::say(format!("You answer: {choice}"));
                }
                Ok(())
            }
            List::Panel(panel) => {
                let (_, button) = buttons::of(&panel).nth(index).ok_or("Nothing has that number.")?;
                self.carry_out(things, vec![buttons::press(things, button, number, rest)?])
            }
        }
    }

    /// Does the first of the readings that the rules offer, or else the likeliest, for them to say why not.
    fn carry_out(&self, things: &[Thing], deeds: Vec<Deed>) -> Result<(), String> {
        let target = |deed: &Deed| things.iter().map(|it| &it.sighting).find(|it| it.entity == deed.target);
        let is_offered = |deed: &&Deed| {
            let is_open =
                |(verb, refusal): &(Verb, Option<String>)| verb.name == deed.verb.name && refusal.is_none();
            // Menus leave out a hidden verb, so only its range is known.
            match (deed.verb.hidden, deed.verb.range) {
                (true, Range::Within(range_m)) => target(deed).is_some_and(|it| it.distance_m <= range_m),
                (true, _) => true,
                (false, _) => self.visitor.menu(deed.target).iter().any(is_open),
            }
        };
        let deed = deeds.iter().find(is_offered).or(deeds.first()).cloned();
        let deed = deed.expect("there is always a reading");
        if let (Range::Within(range_m), Some(thing)) = (deed.verb.range, target(&deed))
            && thing.distance_m > range_m.min(1.0)
            && !is_offered(&&deed)
        {
            // If there is no way there, the rules will say what is wrong.
            _ = self.approach(thing);
        }
        self.act(deed)
    }

    fn act(&self, Deed { target, verb, args }: Deed) -> Result<(), String> {
        let has_news = self.send(|replica| replica.act(target, &verb.name, args))?;
        let ends_s = self.visitor.with(|it, now| Some(it.busy()?.ends?.seconds_after(it.cluster_time(now))));
        match ends_s.filter(|_| verb.timed) {
            Some(seconds) => {
                narrator::say(format!("{}: this takes {seconds:.0} s; `stop` gives it up.", verb.label))
            }
            None if !has_news => narrator::say(format!("{}: done.", verb.label)),
            None => {}
        }
        Ok(())
    }

    /// Has the replica send a verb, and says whether that brought anything to read.
    fn send(&self, verb: impl FnOnce(&mut Replica) -> u64) -> Result<bool, String> {
        let before = Moment::of(&self.visitor);
        self.visitor.request(verb)?;
        self.visitor.catch_up();
        Ok(self.news().has_come_since(&before, &self.visitor))
    }
}

/// The direction of a point of the compass, by its name or its initials.
fn heading(word: &str) -> Option<Vector> {
    let point = COMPASS.iter().position(|(name, initials)| word == *name || word == *initials)?;
    let (sin, cos) = (point as f64 * 45.0).to_radians().sin_cos();
    Some(Vector::new(sin, 0.0, -cos))
}

fn wait_time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_WAIT_S).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("it must be a number from 0 to {MAX_WAIT_S}"))
}
