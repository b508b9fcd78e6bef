//! Reads screens out, and reads a typed line as a use of one.
//!
//! Buttons, inputs and slots are numbered. A number means what it did when the screen was last printed.

use std::collections::BTreeMap;

use dee_brain::{ItemKind, ReadScreen, ScreenItem};
use dee_model::interface::PlayerRefusal;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{Call, Slot};
use dee_model::widget_reading::WidgetPath;

use crate::arguments::open_arguments;
use crate::output::{say, say_indented};
use crate::phrase::Phrase;
use crate::thing::Thing;
use crate::widgets::{describe, is_control, lines, read_input};

/// What a line asks of the server.
pub(crate) enum ScreenAction {
    /// With every argument filled in, and the label of its control.
    Use(Call, String),
    Close(String),
    None,
}

type Outcome = Result<ScreenAction, PlayerRefusal>;

/// A screen as it was last printed, with what the player has put in its inputs.
pub(crate) struct ShownScreen {
    read: ReadScreen,
    entered: BTreeMap<WidgetPath, Value>,
}

impl ShownScreen {
    fn title(&self) -> &str {
        self.read.title.as_deref().unwrap_or(&self.read.name)
    }

    fn controls(&self) -> impl Iterator<Item = &ScreenItem> {
        self.read.items.iter().filter(|item| is_control(item))
    }

    fn print(&self) {
        say(self.title());
        lines(&self.read.items, &self.entered).iter().for_each(say_indented);
    }

    /// Takes a later reading. What was entered stays while its input is there with the value that the rules gave it.
    fn replace(&mut self, read: ReadScreen) {
        let input_at = |screen: &ReadScreen, path: &WidgetPath| {
            screen.items.iter().find_map(|item| match &item.kind {
                ItemKind::Input(input) if item.path == *path => {
                    Some((input.name.clone(), input.value.clone()))
                }
                _ => None,
            })
        };
        self.entered.retain(|path, _| input_at(&self.read, path) == input_at(&read, path));
        self.read = read;
    }

    /// The control that some words name: by its number, by its label, or by that and the text beside it.
    fn control(
        &self,
        name: &Phrase,
        is_wanted: impl Fn(&ItemKind) -> bool,
    ) -> Option<Result<ScreenItem, PlayerRefusal>> {
        let (name, items) = (name.trimmed(), &self.read.items);
        if let Ok(number) = name.typed().parse::<usize>() {
            return self
                .controls()
                .nth(number.checked_sub(1)?)
                .filter(|it| is_wanted(&it.kind))
                .cloned()
                .map(Ok);
        }
        let score = |item: &ScreenItem| {
            let beside =
                items.iter().filter(|it| it.line == item.line && !is_control(it)).map(|it| &*it.text);
            let label = Phrase::new(&item.text).match_score(&name.words());
            let line = Phrase::new(&Vec::from_iter(beside.chain([&*item.text])).join(" "))
                .match_score(&name.words());
            (label, line)
        };
        let wanted = || self.controls().filter(|item| is_wanted(&item.kind));
        let best = wanted().map(score).max().filter(|best| *best > (0, 0))?;
        let mut found = wanted().filter(|item| score(item) == best);
        let first = found.next()?;
        // One empty slot is as good as another.
        let is_alike = |item: &ScreenItem| {
            item.kind == first.kind || matches!(&item.kind, ItemKind::Slot(slot) if slot.holds == Value::Nil)
        };
        Some(if found.all(is_alike) {
            Ok(first.clone())
        } else {
            Err(tr!("Which one? Type more of its name, or its number.").into())
        })
    }

    /// Fills a call from the screen's inputs, and then from the words that follow its command.
    fn call(
        &self,
        item: &ScreenItem,
        call: &Call,
        things: &[Thing],
        (command, rest): (&str, &Phrase),
    ) -> Outcome {
        if !item.is_enabled {
            return Err(tr!("That cannot be used now.").into());
        }
        let mut call =
            call.filled(&self.read.screen.root, &item.path, &|path, _| self.entered.get(path).cloned());
        call.args.extend(open_arguments(things, command, &call.open_args, rest)?);
        Ok(ScreenAction::Use(call, item.text.clone()))
    }

    /// Presses a button or a slot, or puts `rest` in an input.
    fn activate(&mut self, item: &ScreenItem, things: &[Thing], (command, rest): (&str, &Phrase)) -> Outcome {
        match &item.kind {
            ItemKind::Button(call) => self.call(item, call, things, (command, rest)),
            ItemKind::Slot(slot) => {
                let call = slot.on_press.as_ref().ok_or(tr!("Type: drag SLOT to SLOT."))?;
                self.call(item, call, things, (command, rest))
            }
            ItemKind::Input(input) if item.is_enabled => {
                self.entered.insert(item.path.clone(), read_input(input, rest)?);
                let Some(call) = &input.call else {
                    say(describe(item, &self.entered));
                    return Ok(ScreenAction::None);
                };
                self.call(item, call, things, (command, &Phrase::new("")))
            }
            _ => Err(tr!("That cannot be used now.").into()),
        }
    }
}

/// The open screens, the one in front first.
#[derive(Default)]
pub(crate) struct Screens {
    open: Vec<ShownScreen>,
    /// The name of the one that was printed last.
    current: String,
}

impl Screens {
    /// Prints the windows that have opened, and the lines that have changed in the others. A screen of the HUD may
    /// change all the time, so it is only announced. Fields that a screen follows may too, so their
    /// changes are printed only after a command. Returns whether any numbers were printed.
    pub(crate) fn update(&mut self, screens: Vec<ReadScreen>, follows_command: bool) -> bool {
        let (mut before, mut has_printed) = (std::mem::take(&mut self.open), false);
        for read in screens.into_iter().rev() {
            let known = before.iter().position(|it| it.read.name == read.name).map(|at| before.remove(at));
            let (is_new, is_hud) = (known.is_none(), read.screen.anchor.is_some());
            let mut shown =
                known.unwrap_or_else(|| ShownScreen { read: read.clone(), entered: BTreeMap::new() });
            let old_controls = Vec::from_iter(shown.controls().cloned());
            let old_lines = if is_new { Vec::new() } else { lines(&shown.read.items, &shown.entered) };
            // A HUD's numbers keep their meaning until it is read again.
            if (follows_command || shown.read.screen != read.screen) && (!is_hud || self.current != read.name)
            {
                shown.replace(read);
            }
            let mut changed = lines(&shown.read.items, &shown.entered);
            changed.retain(|line| !old_lines.contains(line));
            if is_hud && is_new {
                say(tr!(
                    "Type `screen {name}` to read {title}.",
                    name = shown.read.name,
                    title = shown.title()
                ));
            } else if !is_hud && (is_new || !changed.is_empty()) {
                say(shown.title());
                changed.iter().for_each(say_indented);
                if is_new || !shown.controls().eq(&old_controls) {
                    self.current.clone_from(&shown.read.name);
                    has_printed = true;
                }
            }
            self.open.insert(0, shown);
        }
        before.iter().for_each(|shown| say(tr!("{title} has closed.", title = shown.title())));
        has_printed
    }

    /// Whether the screen that was printed last is still open.
    pub(crate) fn has_numbers(&self) -> bool {
        self.open.iter().any(|shown| shown.read.name == self.current)
    }

    pub(crate) fn list(&self) {
        let titles = Vec::from_iter(self.open.iter().map(ShownScreen::title));
        say(if titles.is_empty() {
            tr!("No screen is open.").to_owned()
        } else {
            tr!("Open: {titles}.", titles = titles.join(", "))
        });
    }

    /// The screen of this name or title or, without one, the one in front.
    fn named(&self, name: &Phrase) -> Option<usize> {
        let name = name.trimmed();
        let words = name.words();
        let score = |it: &ShownScreen| {
            Phrase::new(it.title())
                .match_score(&words)
                .max(Phrase::of_name(&it.read.name).match_score(&words))
        };
        let is_any = matches!(words[..], [] | ["screen"]);
        (0..self.open.len())
            .rev()
            .filter(|at| is_any || score(&self.open[*at]) > 0)
            .max_by_key(|at| score(&self.open[*at]))
    }

    /// Prints a screen in full, from these latest readings.
    pub(crate) fn read(&mut self, name: &Phrase, latest: Vec<ReadScreen>) -> Result<(), PlayerRefusal> {
        let at = self.named(name).ok_or(tr!("No such screen is open."))?;
        let shown = &mut self.open[at];
        if let Some(read) = latest.into_iter().find(|read| read.name == shown.read.name) {
            shown.replace(read);
        }
        shown.print();
        self.current.clone_from(&shown.read.name);
        Ok(())
    }

    /// Uses the control of this number on the screen that was printed last.
    pub(crate) fn pick(&mut self, number: &str, things: &[Thing], rest: &Phrase) -> Outcome {
        let (at, item) =
            self.find(&Phrase::new(number), |_| true).ok_or(tr!("Nothing has that number."))??;
        self.open[at].activate(&item, things, (number, rest))
    }

    /// Reads `press`, `set`, `drag` and `close`. Nothing if the line names no part of a screen, since a game may have
    /// verbs of those names.
    pub(crate) fn command(&mut self, line: &Phrase, things: &[Thing]) -> Option<Outcome> {
        let rest = line.after(1);
        match *line.words().first()? {
            "close" => {
                let shown = &self.open[self.named(&rest)?];
                shown.read.is_closable().then(|| Ok(ScreenAction::Close(shown.read.name.clone())))
            }
            "press" => self.activate(&rest, things, |kind| !matches!(kind, ItemKind::Input(_))),
            "set" => self.activate(&rest, things, |kind| matches!(kind, ItemKind::Input(_))),
            "drag" => self.drag(&rest, things),
            _ => None,
        }
    }

    /// Reads a line as a button's label, or as its verb with part of its label at either end of the arguments.
    pub(crate) fn press_by_name(&mut self, line: &Phrase, things: &[Thing]) -> Option<Outcome> {
        self.activate(line, things, |kind| matches!(kind, ItemKind::Button(_))).or_else(|| {
            let verb = line.words().first().map(|verb| verb.to_string())?;
            let has_verb = |kind: &ItemKind| matches!(kind, ItemKind::Button(call) if call.verb == verb);
            let mut splits = line.after(1).splits().into_iter();
            let (found, rest) = splits.find_map(|(name, rest)| {
                // A number among the arguments is not a button's.
                Some((self.find(&name, has_verb).filter(|_| name.typed().parse::<usize>().is_err())?, rest))
            })?;
            Some(found.and_then(|(at, item)| {
                self.open[at].activate(&item, things, (&item.text.to_lowercase(), &rest))
            }))
        })
    }

    /// The control is named by as many of the first words as name one.
    fn activate(
        &mut self,
        words: &Phrase,
        things: &[Thing],
        is_wanted: impl Fn(&ItemKind) -> bool + Copy,
    ) -> Option<Outcome> {
        let (found, length) = (1..=words.len())
            .rev()
            .find_map(|length| Some((self.find(&words.first(length), is_wanted)?, length)))?;
        let rest = words.after(length);
        let rest = if rest.words().first() == Some(&"to") { rest.after(1) } else { rest };
        Some(found.and_then(|(at, item)| {
            self.open[at].activate(&item, things, (&words.first(length).typed(), &rest))
        }))
    }

    fn drag(&self, words: &Phrase, things: &[Thing]) -> Option<Outcome> {
        let slot = |name: &Phrase| self.find(name, |kind| matches!(kind, ItemKind::Slot(_)));
        let joints = (1..words.len()).filter(|at| matches!(words.words()[*at], "to" | "onto" | "into"));
        let (from, to) =
            joints.filter_map(|at| slot(&words.first(at)).zip(slot(&words.after(at + 1)))).next()?;
        Some(from.and_then(|(_, from)| {
            let (at, to) = to?;
            let call = slot_of(&to)
                .zip(slot_of(&from).filter(|_| from.is_enabled))
                .and_then(|(to, from)| to.drop_of(from));
            self.open[at].call(
                &to,
                &call.ok_or(tr!("That does not go there."))?,
                things,
                (&words.typed(), &Phrase::new("")),
            )
        }))
    }

    /// A control, with the place of its screen. The screen that was printed last comes first, and alone has numbers.
    fn find(
        &self,
        name: &Phrase,
        is_wanted: impl Fn(&ItemKind) -> bool + Copy,
    ) -> Option<Result<(usize, ScreenItem), PlayerRefusal>> {
        let current = self.open.iter().position(|it| it.read.name == self.current);
        let others = (0..self.open.len()).filter(|_| name.trimmed().typed().parse::<usize>().is_err());
        current
            .into_iter()
            .chain(others)
            .find_map(|at| Some(self.open[at].control(name, is_wanted)?.map(|item| (at, item))))
    }
}

fn slot_of(item: &ScreenItem) -> Option<&Slot> {
    if let ItemKind::Slot(slot) = &item.kind { Some(slot) } else { None }
}
