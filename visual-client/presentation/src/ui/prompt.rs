//! Asks for a verb's arguments, one at a time.

use dee_model::ids::EntityId;
use dee_model::interface::{Argument, ValueKind};
use dee_model::text::translatable;
use dee_model::tr;
use dee_model::value::Value;
use dee_replica::Replica;

use super::labels;
use super::role::{FieldPurpose, Role};
use super::screen::Screen;
use super::style::{AlignItems, JustifyContent};
use super::text_field::TextField;
use super::theme::{self, BODY, INK, SMALL};
use super::ui_action::UiAction;
use super::verb_call::VerbCall;
use super::view::{View, row, text};
use super::widgets::{answer, button, glass, key, note, scrolling, submit, window};
use crate::sort;

/// The most that can be typed for an argument with no `max_length`.
const MAX_TYPED_CHARS: usize = 1000;
/// The most entities in view that are offered for an argument, nearest first.
const MAX_LISTED: usize = 40;

/// What was typed does not suit the argument. It holds a description of what would.
#[derive(Debug, PartialEq)]
struct InvalidArgument(String);

impl InvalidArgument {
    fn message(&self) -> String {
        tr!("Type {what}.", what = self.0)
    }
}

pub(super) struct Prompt {
    call: VerbCall,
    argument: Argument,
    input: ArgumentInput,
    error_text: Option<String>,
}

enum ArgumentInput {
    Typed(TextField),
    Listed(Vec<(String, Value)>),
    /// A place, in the world itself.
    Picked,
}

impl Prompt {
    /// A prompt for the first argument that is missing, or the call back again if it is complete.
    pub(super) fn next(call: VerbCall, replica: &Replica) -> Result<Self, Box<VerbCall>> {
        let is_missing = |argument: &&Argument| {
            let is_asked =
                argument.default == Value::Nil || (call.asks_all && argument.kind != ValueKind::Table);
            is_asked && call.args.iter().all(|(name, _)| *name != argument.name)
        };
        let Some(argument) = call.verb.args.iter().find(is_missing).cloned() else { return Err(call.into()) };
        let listed = |values: &[Value]| {
            ArgumentInput::Listed(
                values.iter().map(|value| (labels::title(&labels::value(value)), value.clone())).collect(),
            )
        };
        let input = match argument.kind {
            _ if !argument.one_of.is_empty() => listed(&argument.one_of),
            ValueKind::Boolean => ArgumentInput::Listed(
                [(tr!("Yes"), true), (tr!("No"), false)]
                    .map(|(label, it)| (label.to_owned(), Value::Boolean(it)))
                    .into(),
            ),
            ValueKind::Entity => ArgumentInput::Listed(entities(replica, call.target)),
            ValueKind::Vector => ArgumentInput::Picked,
            kind => {
                let most =
                    argument.max_length.filter(|_| kind == ValueKind::String).unwrap_or(MAX_TYPED_CHARS);
                let first = match &argument.default {
                    Value::Nil => String::new(),
                    Value::Number(number) => number.to_string(),
                    default => dee_model::text::plain(&labels::value(default)).into_owned(),
                };
                ArgumentInput::Typed(TextField::new(&first, most.min(MAX_TYPED_CHARS)))
            }
        };
        Ok(Self { call, argument, input, error_text: None })
    }

    pub(super) fn answered(mut self, value: Value) -> VerbCall {
        self.call.args.push((self.argument.name, value));
        self.call
    }

    pub(super) fn heading(&self) -> String {
        labels::named_value(&self.call.verb.label, &translatable(&self.argument.name.replace('_', " ")))
    }

    pub(super) fn line(&mut self) -> Option<&mut TextField> {
        if let ArgumentInput::Typed(line) = &mut self.input { Some(line) } else { None }
    }

    pub(super) fn is_picking(&self) -> bool {
        matches!(self.input, ArgumentInput::Picked)
    }

    /// A verb with a key and one text to give is typed under the log, as chat is.
    pub(super) fn is_chat(&self) -> bool {
        let is_text =
            self.argument.kind == ValueKind::String && matches!(self.input, ArgumentInput::Typed(_));
        is_text && self.call.verb.key.is_some() && self.call.verb.args.len() == 1
    }

    pub(super) fn is_empty_chat(&self) -> bool {
        self.is_chat() && matches!(&self.input, ArgumentInput::Typed(line) if line.text().trim().is_empty())
    }

    /// What has been typed. If it will not do, the prompt says why.
    pub(super) fn read(&mut self) -> Option<Value> {
        let typed = self.line()?.text();
        parse(&self.argument, &typed).map_err(|error| self.error_text = Some(error.message())).ok()
    }

    pub(super) fn add(&mut self, step: i64) {
        let (least, most) = (self.argument.min.unwrap_or(f64::MIN), self.argument.max.unwrap_or(f64::MAX));
        let Some(line) = self.line() else { return };
        let sum = line.text().trim().parse().unwrap_or(0.0) + step as f64;
        *line = TextField::new(&sum.min(most).max(least).to_string(), MAX_TYPED_CHARS);
    }

    pub(super) fn chat_line(&self) -> Option<View> {
        let ArgumentInput::Typed(line) = &self.input else { return None };
        let label = &self.call.verb.label;
        self.is_chat().then(|| line.view(label, label, FieldPurpose::Chat, true).on(UiAction::Field(0)))
    }

    pub(super) fn view(&self, pick_key: &str, screen: Screen) -> View {
        let question = labels::title(&self.argument.name);
        let (layer, sheet) = (screen.view().centred(), window(&self.call.verb.label, 380.0));
        match &self.input {
            ArgumentInput::Picked => self.banner(pick_key, screen),
            ArgumentInput::Listed(options) if options.is_empty() => {
                layer.child(sheet.child(note(tr!("There is nothing to choose from."))))
            }
            ArgumentInput::Listed(options) => {
                let options = options.iter().enumerate();
                let options = options
                    .map(|(place, (label, value))| answer(place, label, UiAction::Give(value.clone())));
                layer.child(sheet.children([note(question).rigid(), scrolling(options)]))
            }
            ArgumentInput::Typed(line) => {
                // A phone's keyboard covers the bottom of the screen.
                let layer = if screen.touch { layer.justified(JustifyContent::FlexStart) } else { layer };
                layer.child(sheet.children(self.form(line, &question, screen)))
            }
        }
    }

    fn form(&self, line: &TextField, question: &str, screen: Screen) -> [View; 4] {
        let (caption, hint) = match wanted(&self.argument) {
            // The field would be too short for it.
            wanted if screen.is_narrow() && !wanted.is_empty() => {
                (labels::named_value(question, &wanted), String::new())
            }
            wanted => (question.to_owned(), wanted),
        };
        let is_number = matches!(self.argument.kind, ValueKind::Integer | ValueKind::Number);
        let is_unsigned = is_number && self.argument.min.is_some_and(|least| least >= 0.0);
        let purpose = if is_unsigned { FieldPurpose::Decimal } else { FieldPurpose::Text };
        let field = line.view(question, &hint, purpose, true).growing().on(UiAction::Field(0));
        let steps = is_number.then(|| {
            [
                button("−", UiAction::Add(-1)).named(tr!("Less")),
                button("+", UiAction::Add(1)).named(tr!("More")),
            ]
        });
        let error = text(self.error_text.as_deref().unwrap_or_default(), SMALL, theme::BAD).role(Role::Alert);
        [
            note(caption),
            row(6.0).child(field).children(steps.into_iter().flatten()),
            error.hidden(self.error_text.is_none()),
            submit(tr!("OK")),
        ]
    }

    fn banner(&self, pick_key: &str, screen: Screen) -> View {
        let name = self.call.verb.label.clone();
        let ask = text(if screen.touch { tr!("Tap a place") } else { tr!("a place") }, BODY, INK);
        let words = [
            text(&name, BODY, theme::ACCENT).cut(labels::MAX_LABEL_CHARS),
            key(pick_key),
            ask,
            button(tr!("Cancel"), UiAction::Dismiss),
        ];
        let banner = glass(row(10.0)).flowing().centred().role(Role::Dialog { name });
        let along = if screen.touch { JustifyContent::FlexEnd } else { JustifyContent::FlexStart };
        let layer = screen.view().aligned(AlignItems::Center).justified(along);
        layer.styled(|style| style.padding[0] = 60.0).child(banner.children(words.map(View::unbroken)))
    }
}

/// What is held, then what is in view and has something to it.
fn entities(replica: &Replica, except: EntityId) -> Vec<(String, Value)> {
    let position = |id| replica.entity(id).map(|entity| entity.motion().pose.position);
    let from = replica.avatar().and_then(position).unwrap_or_default();
    let matters = |id| {
        replica.type_of(id).is_some_and(|it| {
            it.visual.is_some() && (it.has_visible_fields || !it.verbs.is_empty() || !it.is_scenery())
        })
    };
    let seen = replica.entities().map(|(id, _)| id).filter(|&id| matters(id));
    let mut seen = Vec::from_iter(seen.filter_map(|id| Some(((position(id)? - from).norm(), id))));
    sort::by_rank(&mut seen, |it| it.0 as f32);
    let whereabouts = |(metres, id)| {
        (
            if Some(id) == replica.avatar() {
                translatable(tr!("you"))
            } else {
                tr!("{n} m", n = f64::round(metres))
            },
            id,
        )
    };
    let held = replica.personal().held.keys().map(|&id| (translatable(tr!("carried")), id));
    let all = held.chain(seen.into_iter().take(MAX_LISTED).map(whereabouts)).filter(|(_, id)| *id != except);
    all.map(|(place, id)| (format!("{} ({place})", labels::name_of(replica, id)), Value::Entity(id)))
        .collect()
}

/// What an argument takes, in words.
fn wanted(argument: &Argument) -> String {
    let number = match argument.kind {
        ValueKind::Integer => tr!("a whole number"),
        ValueKind::Number => tr!("a number"),
        ValueKind::Table => return translatable(tr!("a list, with commas between")),
        _ => return String::new(),
    };
    let number = translatable(number);
    match (argument.min, argument.max) {
        (Some(least), Some(most)) => {
            tr!("{number} from {least} to {most}", number = number, least = least, most = most)
        }
        (Some(least), None) => tr!("{number}, at least {least}", number = number, least = least),
        (None, Some(most)) => tr!("{number}, at most {most}", number = number, most = most),
        (None, None) => number,
    }
}

fn parse(argument: &Argument, typed: &str) -> Result<Value, InvalidArgument> {
    let value = match argument.kind {
        ValueKind::Integer => typed.trim().parse().ok().map(Value::Integer),
        ValueKind::Number => typed.trim().parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Number),
        ValueKind::Table => {
            Some(Value::list(typed.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Value::from)))
        }
        _ => Some(typed.into()),
    };
    let fits = |number| {
        argument.min.is_none_or(|least| number >= least) && argument.max.is_none_or(|most| number <= most)
    };
    value.filter(|value| value.number().is_none_or(fits)).ok_or_else(|| InvalidArgument(wanted(argument)))
}

#[cfg(test)]
mod tests {
    use dee_model::ids::SessionId;
    use dee_replica::Detail;

    use super::super::verb_call::required;
    use super::*;

    #[test]
    fn a_number_out_of_range_is_not_sent_and_the_range_is_named() {
        let count = Argument { min: Some(1.0), max: Some(9.0), ..required("count", ValueKind::Integer) };
        assert_eq!(parse(&count, " 9 "), Ok(Value::Integer(9)));
        for typed in ["10", "0", "2.5", "", "two"] {
            assert_eq!(
                parse(&count, typed).map_err(|error| dee_model::text::plain(&error.message()).into_owned()),
                Err("Type a whole number from 1 to 9.".to_owned())
            );
        }
        assert!(parse(&required("x", ValueKind::Number), "NaN").is_err());
    }

    #[test]
    fn a_button_asks_only_for_what_has_no_default_and_a_menu_for_all() {
        let replica = Replica::new("ada", SessionId(1), Detail::Full);
        let asked = |asks_all| {
            let (mut call, mut names) =
                (VerbCall { asks_all, ..VerbCall::report(EntityId(1), EntityId(2)) }, Vec::new());
            call.verb
                .args
                .push(Argument { default: Value::Integer(1), ..required("count", ValueKind::Integer) });
            call.verb.args.push(required("player", ValueKind::Entity));
            while let Ok(prompt) = Prompt::next(call, &replica) {
                names.push(prompt.argument.name.clone());
                call = prompt.answered(Value::Integer(3));
            }
            names
        };
        assert_eq!(asked(false), ["reason"]);
        assert_eq!(asked(true), ["reason", "count"]);
    }
}
