//! What a screen keeps in the client from one redraw to the next: its chosen tabs, and what its inputs hold.

use dee_model::text;
use dee_model::value::Value;
use dee_model::widget::{Call, InputControl, InputWidget, Widget, WidgetKind};
use dee_model::widget_reading::{self, WidgetPath};

use crate::ui::text_field::TextField;

#[derive(Default)]
pub(super) struct Locals(Vec<Local>);

/// A set of tabs, or an input.
pub(super) struct Local {
    pub(super) id: usize,
    pub(super) path: WidgetPath,
    /// `None` for tabs.
    pub(super) input: Option<InputWidget>,
    /// The nearest call, which tells the rows of a list apart when they move.
    neighbour: Option<Call>,
    /// The index of the tab, or the value of the slider or the choice, once the player has changed it.
    pub(super) chosen: Option<Value>,
    pub(super) field: TextField,
}

impl Locals {
    pub(super) fn by_id(&self, id: usize) -> Option<&Local> {
        self.0.iter().find(|local| local.id == id)
    }

    pub(super) fn by_id_mut(&mut self, id: usize) -> Option<&mut Local> {
        self.0.iter_mut().find(|local| local.id == id)
    }

    pub(super) fn at(&self, path: &[u16]) -> Option<&Local> {
        self.0.iter().find(|local| local.path == path)
    }

    /// Finds each control again in a new tree.
    pub(super) fn follow(&mut self, root: &Widget, last_id: &mut usize) {
        let is_local = |widget: &Widget| matches!(widget.kind, WidgetKind::Input(_) | WidgetKind::Tabs(_));
        let widgets =
            if root.descendants().any(is_local) { widget_reading::with_paths(root) } else { Vec::new() };
        let found = widgets.into_iter().filter(|(_, widget)| is_local(widget));
        let mut before = std::mem::replace(&mut self.0, found.map(|it| Local::new(root, it)).collect());
        for local in &mut self.0 {
            let same =
                before.iter().position(|old| old.name() == local.name() && old.neighbour == local.neighbour);
            same.into_iter().for_each(|index| local.inherit(before.remove(index)));
        }
        // The rest are paired in order, unless a row has come or gone, when that would move text to another row.
        while let Some(index) = self.0.iter().position(|local| local.id == 0) {
            let name = self.0[index].name();
            let unpaired = self.0.iter().filter(|it| it.id == 0 && it.name() == name).count();
            let is_even = before.iter().filter(|old| old.name() == name).count() == unpaired;
            match before.iter().position(|old| is_even && old.name() == name) {
                Some(old) => self.0[index].inherit(before.remove(old)),
                None => {
                    before.retain(|old| old.name() != name);
                    *last_id += 1;
                    self.0[index].id = *last_id;
                }
            }
        }
    }
}

pub(super) fn widget_at<'a>(root: &'a Widget, path: &[u16]) -> Option<&'a Widget> {
    path.iter().try_fold(root, |widget, &index| widget.children.get(usize::from(index)))
}

impl Local {
    fn new(root: &Widget, (path, widget): (WidgetPath, &Widget)) -> Self {
        let input = if let WidgetKind::Input(input) = &widget.kind { Some((**input).clone()) } else { None };
        let mut around = (0..=path.len()).rev().filter_map(|depth| widget_at(root, &path[..depth]));
        let neighbour = input
            .as_ref()
            .and_then(|_| around.find_map(|it| it.descendants().flat_map(Widget::calls).next()));
        let neighbour = neighbour.cloned();
        let mut local = Self { id: 0, path, input, neighbour, chosen: None, field: TextField::default() };
        local.reset();
        local
    }

    fn name(&self) -> Option<&str> {
        self.input.as_ref().map(|input| input.name.as_str())
    }

    /// Puts back the text that the rules gave it.
    pub(super) fn reset(&mut self) {
        if let Some(InputWidget { control: InputControl::Text { max_length, lines, .. }, value, .. }) =
            &self.input
        {
            let words = match value {
                Value::Text(words) => text::plain(words).into_owned(),
                value => value.number().map(|number| number.to_string()).unwrap_or_default(),
            };
            self.field = TextField::new(&words, *max_length as usize).with_lines(*lines);
        }
    }

    fn inherit(&mut self, old: Self) {
        self.id = old.id;
        let [new_input, old_input] = [&self.input, &old.input].map(Option::as_ref);
        if new_input.map(|it| &it.value) == old_input.map(|it| &it.value) {
            if new_input.map(|it| &it.control) == old_input.map(|it| &it.control) {
                self.field = old.field;
            } else {
                self.field.set(&old.field.text());
            }
            self.chosen = old.chosen;
        }
    }

    pub(super) fn tab(&self) -> usize {
        self.chosen.as_ref().and_then(Value::number).unwrap_or_default() as usize
    }

    pub(super) fn value(&self) -> Value {
        let Some(input) = &self.input else { return Value::Nil };
        match &input.control {
            InputControl::Text { .. } => Value::Text(self.field.text()),
            InputControl::Slider { min, max, step } => {
                let number =
                    self.chosen.as_ref().unwrap_or(&input.value).number().unwrap_or(*min).min(*max).max(*min);
                let is_whole = *step > 0.0 && [number, *step].iter().all(|it| it.fract() == 0.0);
                if is_whole { Value::Integer(number as i64) } else { Value::Number(number) }
            }
            InputControl::Choice(options) => {
                let offered = || options.iter().map(|(_, value)| value);
                let mut wanted = self.chosen.iter().chain([&input.value]).chain(offered());
                wanted.find(|wanted| offered().any(|it| it == *wanted)).cloned().unwrap_or(Value::Nil)
            }
        }
    }

    /// Moves a slider to the step that is nearest to what `place` makes of its value, its ends and its step.
    pub(super) fn slide(&mut self, place: impl FnOnce(f64, [f64; 3]) -> f64) {
        let Some(InputWidget { control: InputControl::Slider { min, max, step }, .. }) = self.input else {
            return;
        };
        let step = if step > 0.0 { step } else { (max - min) / 100.0 };
        let wanted = place(self.value().number().unwrap_or(min), [min, max, step]);
        let stepped = min + ((wanted - min) / step).round() * step;
        // Steps of a tenth would otherwise give numbers such as 0.30000000000000004.
        self.chosen = Some(Value::Number(((stepped * 1e9).round() / 1e9).min(max).max(min)));
    }
}
