//! How every client reads a screen and uses it: the words of its texts, and the arguments of its verbs.

use crate::interface::{Argument, ValueKind};
use crate::locale::Language;
use crate::value::Value;
use crate::widget::{Call, DRAGGED_ARGUMENT, FIELD_PLACEHOLDER, InputWidget, Slot, Widget, WidgetKind};

/// The indices of children that lead from a screen's root to a widget.
pub type WidgetPath = Vec<u16>;

/// Every widget with its path, each before its children.
pub fn with_paths(root: &Widget) -> Vec<(WidgetPath, &Widget)> {
    let (mut found, mut stack) = (Vec::new(), vec![(WidgetPath::new(), root)]);
    while let Some((path, widget)) = stack.pop() {
        let children = widget.children.iter().enumerate().rev();
        stack.extend(children.map(|(index, child)| ([&path[..], &[index as u16]].concat(), child)));
        found.push((path, widget));
    }
    found
}

/// Whether the widget at this path is there, and neither it nor any around it is disabled.
pub fn is_enabled(root: &Widget, path: &[u16]) -> bool {
    !root.style.as_ref().is_some_and(|style| style.disabled)
        && path.split_first().is_none_or(|(&index, rest)| {
            root.children.get(usize::from(index)).is_some_and(|child| is_enabled(child, rest))
        })
}

/// The words of a text, with the present value of its field if it follows one.
pub fn words(text: &str, field: Option<&Value>, language: &Language) -> String {
    let line = language.translate(text);
    let Some(value) = field.map(|value| value_words(value, language)) else { return line.into_owned() };
    if line.contains(FIELD_PLACEHOLDER) {
        line.replace(FIELD_PLACEHOLDER, &value)
    } else {
        [line.trim_end(), " ", &value].concat().trim().to_owned()
    }
}

/// A field's value for a player, with at most two decimals. A player may have typed it, so it is not looked up.
pub fn value_words(value: &Value, language: &Language) -> String {
    match value {
        Value::Text(text) => language.expand(text).into_owned(),
        Value::Integer(integer) => integer.to_string(),
        // Adding zero takes the sign off a negative zero.
        Value::Number(number) => ((number * 100.0).round() / 100.0 + 0.0).to_string(),
        Value::Boolean(true) => language.translate(crate::tr!("yes")).into_owned(),
        Value::Boolean(false) => language.translate(crate::tr!("no")).into_owned(),
        _ => String::new(),
    }
}

impl Slot {
    /// What dropping another slot onto this one uses, if it can be dropped here.
    pub fn drop_of(&self, dragged: &Self) -> Option<Call> {
        let fits = dragged.holds != Value::Nil && dragged.group == self.group;
        let mut call = self.on_drop.as_ref().filter(|_| fits)?.clone();
        call.args.push((DRAGGED_ARGUMENT.to_owned(), dragged.holds.clone()));
        call.open_args.retain(|argument| argument.name != DRAGGED_ARGUMENT);
        Some(call)
    }
}

impl Call {
    /// Fills its open arguments from the inputs nearest to its widget, which is at `path`. `entered` gives what the
    /// player has put in an input, if anything. The arguments that stay open have no input.
    pub fn filled(
        &self,
        root: &Widget,
        path: &[u16],
        entered: &dyn Fn(&[u16], &InputWidget) -> Option<Value>,
    ) -> Self {
        let widgets = if self.open_args.is_empty() { Vec::new() } else { with_paths(root) };
        let mut call = self.clone();
        call.open_args.retain(|argument| {
            let inputs = widgets.iter().rev().filter_map(|(at, widget)| match &widget.kind {
                WidgetKind::Input(input) if input.name == argument.name => Some((at, input)),
                _ => None,
            });
            let nearest =
                inputs.max_by_key(|(at, _)| at.iter().zip(path).take_while(|(a, b)| a == b).count());
            let Some((at, input)) = nearest else { return true };
            let value = read(argument, entered(at, input).unwrap_or_else(|| input.value.clone()));
            call.args.extend((value != Value::Nil).then(|| (argument.name.clone(), value)));
            false
        });
        call
    }
}

/// Reads typed text as the number that an argument wants. Anything else is left for the rules to refuse.
fn read(argument: &Argument, value: Value) -> Value {
    match (argument.kind, &value) {
        (ValueKind::String, Value::Nil) if argument.default == Value::Nil => "".into(),
        (ValueKind::Integer | ValueKind::Number, Value::Text(text)) => match text.trim() {
            "" => Value::Nil,
            text => {
                text.parse().map(Value::Integer).or_else(|_| text.parse().map(Value::Number)).unwrap_or(value)
            }
        },
        (ValueKind::Integer, Value::Number(number)) if number.fract() == 0.0 => {
            Value::Integer(*number as i64)
        }
        _ => value,
    }
}
