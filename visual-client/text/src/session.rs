//! Carries out a player's typed commands.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use dee_brain::{Aim, HeadlessPlayer, ScreenItem, SeenEntity, Target, translated_panel};
use dee_model::interface::PlayerRefusal;
use dee_model::interface::{AIM_ARGUMENT, Range, Verb};
use dee_model::locale;
use dee_model::space::Vector;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::Call;
use dee_replica::Replica;

use crate::arguments::coordinates;
use crate::manner::{self, Manner};
use crate::narrator::{self, heading};
use crate::output::{self, say, translate};
use crate::phrase::Phrase;
use crate::screens::ScreenAction;
use crate::thing::{Action, Thing, find};
use crate::updates::{NumberedList, PersonalSnapshot, UpdatePrinter};
use crate::{buttons, help, movement, parser, widgets};

/// The avatar has stopped once it is seen in one place for this long.
const STOPPED_AFTER: Duration = Duration::from_millis(50);
const STOP_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_WAIT_S: f64 = 1e9;
/// How far a step in a direction goes.
const STEP_M: f64 = 10.0;
const MAX_STEP_M: f64 = 200.0;

pub(crate) struct Session {
    player: HeadlessPlayer,
    updates: Mutex<UpdatePrinter>,
    is_executing: AtomicBool,
}

impl Session {
    /// Greets the player, and describes their surroundings.
    pub(crate) fn start(name: &str, player: HeadlessPlayer) -> Self {
        output::set_language(player.with(|replica, _| replica.personal().language.clone()));
        let title = translate(&player.with(|replica, _| replica.catalog().title.clone()));
        say(tr!("{title}. You are {name}. Type `help` for commands.", title = title, name = name));
        narrator::look_around(&player, false);
        Self { player, updates: Mutex::default(), is_executing: AtomicBool::new(false) }
    }

    pub(crate) fn close_reason(&self) -> Option<String> {
        self.player.ending()
    }

    /// For another thread than the one that runs commands. Piped lines are answered in turn, so without a terminal
    /// only a change in the connection interrupts an answer.
    pub(crate) fn print_updates_meanwhile(&self, is_terminal: bool) {
        if is_terminal || !self.is_executing.load(Ordering::Relaxed) {
            self.print_updates();
        } else {
            self.updates().print_connection_change(&self.player);
        }
    }

    pub(crate) fn run_line(&self, line: &str) {
        self.is_executing.store(true, Ordering::Relaxed);
        let outcome = self.execute(&Phrase::new(line));
        if self.is_connected() {
            self.player.catch_up();
        }
        self.updates().print(&self.player, true);
        outcome.unwrap_or_else(|error| say(error.to_string()));
        self.is_executing.store(false, Ordering::Relaxed);
    }

    fn updates(&self) -> MutexGuard<'_, UpdatePrinter> {
        self.updates.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn print_updates(&self) {
        self.updates().print(&self.player, false);
    }

    fn is_connected(&self) -> bool {
        self.player.with(|replica, _| replica.is_admitted())
    }

    fn things(&self) -> Vec<Thing> {
        let seen_entities = narrator::surroundings(&self.player);
        self.player.with(|replica, _| {
            let thing = |seen: SeenEntity| {
                let verbs = replica.type_of(seen.entity)?.verbs.clone();
                Some(Thing { is_self: replica.avatar() == Some(seen.entity), seen, verbs })
            };
            seen_entities.into_iter().filter_map(thing).collect()
        })
    }

    fn actions(&self, things: &[Thing], line: &Phrase) -> Result<Vec<Action>, PlayerRefusal> {
        let (panel, catalog) = self.player.with(|it, _| (translated_panel(it), it.catalog().clone()));
        parser::actions(things, panel.as_ref(), &catalog, line)
    }

    /// Reads a line as one of the game's verbs, perhaps with what it is aimed at and how long it is held.
    fn verb(&self, things: &[Thing], line: &Phrase) -> Result<(Vec<Action>, Manner), PlayerRefusal> {
        manner::read(things, line, |words| self.actions(things, words))
    }

    fn execute(&self, phrase: &Phrase) -> Result<(), PlayerRefusal> {
        let (player, things) = (&self.player, self.things());
        let named = |from| find(&things, &phrase.after(from)).map(|thing| thing.seen.clone());
        let on_screen = self.is_connected().then(|| self.updates().screens().command(phrase, &things));
        if let Some(action) = on_screen.flatten() {
            return self.use_screen(action?);
        }
        match phrase.words()[..] {
            [] => {}
            ["help" | "?"] => help::print(),
            ["wait", seconds] => std::thread::sleep(wait_time(seconds)?),
            _ if !self.is_connected() => {
                return Err(tr!("That must wait until the connection is back.").into());
            }
            ["look" | "l"] => {
                narrator::look_around(player, false);
                self.updates().repeat_dialog();
            }
            ["look" | "l", "all"] => narrator::look_around(player, true),
            ["look" | "l", "at", _, ..] => self.examine(&named(2)?),
            ["look" | "l" | "examine" | "x", _, ..] => self.examine(&named(1)?),
            // A game's own inventory says more than a list of what is held.
            ["inventory" | "i"] => match self.actions(&things, &Phrase::new("inventory")) {
                Ok(actions) => self.perform(&things, actions, Manner::default())?,
                Err(_) => narrator::list_held(player),
            },
            ["go" | "walk", "to", _, ..] => self.go_to(&things, &phrase.after(2))?,
            ["drive" | "ride" | "sail" | "swim" | "fly", "to", _, ..]
                if self.verb(&things, phrase).is_err() =>
            {
                self.go_to(&things, &phrase.after(2))?
            }
            // A game's own verb of that name comes first.
            ["fire" | "shoot", ..]
                if self.verb(&things, phrase).is_err() && !self.is_aimed_verb(&things, phrase) =>
            {
                self.fire(&things, &phrase.after(1).trimmed())?
            }
            ["go" | "walk", way] | [way] if heading(way).is_some() => self.step(way, None)?,
            ["go" | "walk", way, metres] | [way, metres] if heading(way).is_some() => {
                self.step(way, Some(metres))?
            }
            ["screens"] => self.updates().screens().list(),
            ["screen", ..] => self.updates().read_screen(player, &phrase.after(1))?,
            ["language", tag] => {
                let locale =
                    locale::normalise(tag).ok_or(tr!("Give a language's tag, such as `fr` or `pt-BR`."))?;
                player.with(|replica, _| replica.set_locale(&locale));
            }
            ["stop"] => player.request(|replica| replica.cancel())?,
            ["emote", emote] => match player.with(|replica, now| replica.emote(now, emote)) {
                true => say(tr!("You {emote}.", emote = translate(emote))),
                false => return Err(narrator::emotes(player).into()),
            },
            [number, ..] if number.parse::<usize>().is_ok() => {
                self.pick(number, &phrase.after(1), &things)?
            }
            _ => match self.verb(&things, phrase) {
                Ok((actions, manner)) => self.perform(&things, actions, manner)?,
                Err(why) => self.move_or_press(&things, phrase).unwrap_or(Err(why))?,
            },
        }
        Ok(())
    }

    fn examine(&self, thing: &SeenEntity) {
        narrator::examine(&self.player, thing);
        let sign = self.player.with(|replica, now| ScreenItem::of_sign(thing.entity, replica, now));
        widgets::lines(&sign, &Default::default()).iter().for_each(output::say_indented);
    }

    /// A line that is none of the verbs in sight may be a movement, or a screen's button.
    fn move_or_press(&self, things: &[Thing], line: &Phrase) -> Option<Result<(), PlayerRefusal>> {
        movement::execute(&self.player, things, line).or_else(|| {
            let action = self.updates().screens().press_by_name(line, things)?;
            Some(action.and_then(|action| self.use_screen(action)))
        })
    }

    /// Whether a line begins with an aimed verb, so that it is not about a weapon even if the rest is wrong.
    fn is_aimed_verb(&self, things: &[Thing], line: &Phrase) -> bool {
        self.actions(things, &line.first(1)).is_ok_and(|actions| actions.iter().any(|it| it.verb.aim))
    }

    fn go_to(&self, things: &[Thing], name: &Phrase) -> Result<(), PlayerRefusal> {
        match coordinates(name) {
            Some(place) => self.travel(place),
            None => self.approach(&find(things, name)?.seen)?,
        }
        Ok(())
    }

    fn is_afoot(&self) -> bool {
        let is_afoot = self.player.with(|replica, _| {
            let avatar = replica.avatar()?;
            Some(replica.entity(avatar)?.mount.is_none() && replica.stance(avatar).medium.is_none())
        });
        is_afoot != Some(false)
    }

    /// Says whether it got there. Until the avatar is seen to stop, its motion may carry it into what it walked up
    /// to, from where nothing else is in sight.
    fn walk(&self, target: Target) -> bool {
        let arrived = self.player.go_to(target);
        let seen_at = || self.player.sight(self.player.with(|replica, _| replica.avatar())?)?.position;
        let deadline = Instant::now() + STOP_TIMEOUT;
        loop {
            let before = seen_at();
            std::thread::sleep(STOPPED_AFTER);
            if seen_at() == before || Instant::now() > deadline {
                return arrived;
            }
        }
    }

    fn approach(&self, thing: &SeenEntity) -> Result<(), PlayerRefusal> {
        if thing.position.is_none() || !self.walk(Target::Entity(thing.entity)) {
            return Err(tr!("You find no way to {thing}.", thing = thing.label).into());
        }
        say(match self.is_afoot() {
            true => tr!("You walk to {thing}.", thing = thing.label),
            false => tr!("You go to {thing}.", thing = thing.label),
        });
        Ok(())
    }

    fn step(&self, way: &str, metres: Option<&str>) -> Result<(), PlayerRefusal> {
        let metres = metres
            .map_or(Some(STEP_M), |text| text.parse().ok().filter(|it| (0.0..=MAX_STEP_M).contains(it)));
        let metres = metres.ok_or(tr!("Go up to {n} metres at a time.", n = MAX_STEP_M))?;
        let here = self.player.with(|replica, _| replica.movement()).ok_or(tr!("You cannot walk."))?.position;
        let Some(place) = heading(way).map(|way| here + way * metres) else { return Ok(()) };
        // A walker stays as far above the land or the sea as it is here.
        let rise_m = self.player.with(|replica, _| {
            let land = replica.land()?;
            let surface = |at: Vector| land.height(at.x, at.z).max(land.sea_level().unwrap_or(f64::MIN));
            Some(surface(place) - surface(here))
        });
        self.travel(place + Vector::y() * rise_m.unwrap_or(0.0));
        Ok(())
    }

    fn travel(&self, place: Vector) {
        let arrived = self.walk(Target::Position(place));
        say(match (arrived, self.is_afoot()) {
            (true, true) => tr!("You walk on."),
            (true, false) => tr!("You go on."),
            (false, _) => tr!("Something is in the way."),
        });
        self.updates().look_around(&self.player);
    }

    fn fire(&self, things: &[Thing], aim: &Phrase) -> Result<(), PlayerRefusal> {
        self.player
            .with(|replica, _| replica.personal().weapon.is_some())
            .then_some(())
            .ok_or(tr!("You have no weapon."))?;
        let place = match coordinates(aim) {
            Some(place) => place,
            None if aim.is_empty() => return Err(tr!("Type: fire at THING, or fire at X Y Z.").into()),
            None => find(things, aim)?.seen.position.ok_or(tr!("You are holding that."))?,
        };
        let fired = self
            .player
            .with(|it, now| it.movement().is_some_and(|movement| it.fire(now, place - movement.position)));
        fired.then(|| say(tr!("You fire."))).ok_or(tr!("Your weapon is not ready.").into())
    }

    /// Chooses from the list that was shown last.
    fn pick(&self, number: &str, rest: &Phrase, things: &[Thing]) -> Result<(), PlayerRefusal> {
        let index =
            number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).unwrap_or(usize::MAX);
        let list = self.updates().last_list();
        match list.ok_or(tr!("Nothing has that number."))? {
            NumberedList::Dialog(dialog) => {
                let choice = dialog.choices.get(index).ok_or(tr!("That is not one of the choices."))?;
                if !self.send(|replica| replica.choose(Some(choice)))? {
                    say(tr!("You answer: {choice}", choice = translate(choice)));
                }
                Ok(())
            }
            NumberedList::Panel(panel) => {
                let (_, button) =
                    buttons::numbered(&panel).nth(index).ok_or(tr!("Nothing has that number."))?;
                self.perform(things, vec![buttons::press(things, button, number, rest)?], Manner::default())
            }
            NumberedList::Screen => {
                let action = self.updates().screens().pick(number, things, rest)?;
                self.use_screen(action)
            }
        }
    }

    fn use_screen(&self, action: ScreenAction) -> Result<(), PlayerRefusal> {
        match action {
            ScreenAction::Use(Call { target, verb, args, .. }, label) => {
                if !self.send(|replica| replica.act(target, &verb, args))? {
                    say(tr!("{verb}: done.", verb = label));
                }
                Ok(())
            }
            ScreenAction::Close(name) => self.player.request(|replica| replica.close_screen(&name)),
            ScreenAction::None => Ok(()),
        }
    }

    /// Sends the first of the actions that the rules offer, or else the likeliest, so that they say why it is refused.
    fn perform(&self, things: &[Thing], actions: Vec<Action>, manner: Manner) -> Result<(), PlayerRefusal> {
        let target = |action: &Action| things.iter().map(|it| &it.seen).find(|it| it.entity == action.target);
        let is_offered = |action: &&Action| {
            let is_open =
                |(verb, refusal): &(Verb, Option<String>)| verb.name == action.verb.name && refusal.is_none();
            // Menus leave out a hidden verb, so only its range is known.
            match (action.verb.hidden, action.verb.range) {
                (true, Range::Within(range_m)) => target(action).is_some_and(|it| it.distance_m <= range_m),
                (true, _) => true,
                (false, _) => self.player.menu(action.target).iter().any(is_open),
            }
        };
        let action = actions.iter().find(is_offered).or(actions.first()).cloned();
        let action = action.expect("there is always an action");
        if let (Range::Within(range_m), Some(thing)) = (action.verb.range, target(&action))
            && thing.distance_m > range_m.min(1.0)
            && !is_offered(&&action)
        {
            // If there is no way there, the rules will say what is wrong.
            _ = self.approach(thing);
        }
        self.act(action, manner)
    }

    fn act(&self, Action { target, verb, mut args }: Action, manner: Manner) -> Result<(), PlayerRefusal> {
        if verb.hold {
            self.player.with(|replica, _| replica.press(target, &verb.name));
            std::thread::sleep(manner.held.unwrap_or(movement::DEFAULT_PRESS));
        }
        let args = self.player.with(|replica, now| {
            let carrier = replica.avatar().and_then(|id| Some(replica.entity(id)?.mount.as_ref()?.carrier));
            let is_on_other = matches!(verb.range, Range::Within(_)) && carrier != Some(target);
            let aim = manner.aim.or(is_on_other.then_some(Aim::At(Target::Entity(target))));
            let direction = aim.filter(|_| verb.aim).and_then(|aim| aim.direction(replica, now));
            args.extend(direction.map(|it| (AIM_ARGUMENT.to_owned(), Value::Vector(it))));
            self.player.aimed((replica, now), &verb, args)
        });
        let has_output = self.send(|replica| replica.act(target, &verb.name, args))?;
        let ends_s = self.player.with(|it, now| Some(it.busy()?.ends?.seconds_after(it.cluster_time(now))));
        match ends_s.filter(|_| verb.timed) {
            Some(seconds) => say(tr!(
                "{verb}: this takes {n} s; `stop` gives it up.",
                verb = translate(&verb.label),
                n = format!("{seconds:.0}")
            )),
            None if !has_output => say(tr!("{verb}: done.", verb = translate(&verb.label))),
            None => {}
        }
        Ok(())
    }

    /// Has the replica send a verb, and returns whether that brought anything to print.
    fn send(&self, verb: impl FnOnce(&mut Replica) -> u64) -> Result<bool, PlayerRefusal> {
        let before = PersonalSnapshot::of(&self.player);
        self.player.request(verb)?;
        self.player.catch_up();
        Ok(self.updates().has_output_since(&before, &self.player))
    }
}

fn wait_time(text: &str) -> Result<Duration, PlayerRefusal> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_WAIT_S).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| tr!("it must be a number from 0 to {most}", most = MAX_WAIT_S).into())
}
