//! A screen as it is read out: what it says and what can be used, in order and in the player's language.

use dee_model::ids::EntityId;
use dee_model::interface::Panel;
use dee_model::locale::Language;
use dee_model::space::Vector;
use dee_model::time::Time;
use dee_model::tr;
use dee_model::value::Value;
use dee_model::widget::{
    Amount, Call, FieldBinding, InputControl, InputWidget, Mark, MarkTarget, Screen, Slot, Widget, WidgetKind,
};
use dee_model::widget_reading::{WidgetPath, words};
use dee_replica::Replica;

/// The most marks of one map that are read out, nearest first.
const MAX_MARKS: usize = 20;

/// An open screen at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct ReadScreen {
    pub name: String,
    pub title: Option<String>,
    pub screen: Screen,
    pub items: Vec<ScreenItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScreenItem {
    /// Items that stand side by side have the same line.
    pub line: usize,
    pub path: WidgetPath,
    pub kind: ItemKind,
    /// Its words or its label.
    pub text: String,
    /// Its tooltip, and any other words that are drawn within it.
    pub details: Vec<String>,
    pub is_enabled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Text,
    /// The title of the tab that the next items are on. Every tab is read.
    Tab,
    /// Its value and its most.
    Meter(f64, f64),
    /// A mark on a minimap or a compass, and the way to it from the avatar.
    Mark(Vector),
    Button(Call),
    /// With its placeholder and its options translated.
    Input(Box<InputWidget>),
    Slot(Box<Slot>),
}

impl ReadScreen {
    /// Every open screen: the one in front first, and those of the HUD last.
    pub fn all(replica: &Replica, now: Time) -> Vec<Self> {
        let personal = replica.personal();
        let mut screens = Vec::from_iter(personal.screens.iter().map(|(name, screen)| Self {
            name: name.clone(),
            title: screen.title.as_ref().map(|title| personal.language.translate(title).into_owned()),
            items: ScreenItem::all_of(&screen.root, replica, now),
            screen: screen.clone(),
        }));
        screens.sort_by_key(|it| (it.screen.anchor.is_some(), std::cmp::Reverse(it.screen.order)));
        screens
    }

    pub fn is_closable(&self) -> bool {
        self.screen.closable && self.screen.anchor.is_none()
    }
}

impl ScreenItem {
    /// What an entity's sign says.
    pub fn of_sign(entity: EntityId, replica: &Replica, now: Time) -> Vec<Self> {
        let sign = replica.entity(entity).and_then(|seen| seen.visual_state.as_ref()?.sign.as_ref());
        sign.map(|root| Self::all_of(root, replica, now)).unwrap_or_default()
    }

    fn all_of(root: &Widget, replica: &Replica, now: Time) -> Vec<Self> {
        let mut reader = Reader { replica, now, items: Vec::new(), path: Vec::new(), line: 0 };
        reader.read(root, true, false);
        reader.items
    }
}

struct Reader<'a> {
    replica: &'a Replica,
    now: Time,
    items: Vec<ScreenItem>,
    path: WidgetPath,
    line: usize,
}

impl Reader<'_> {
    fn language(&self) -> &Language {
        &self.replica.personal().language
    }

    fn translate(&self, text: &str) -> String {
        self.language().translate(text).into_owned()
    }

    fn read(&mut self, widget: &Widget, is_enabled: bool, is_in_line: bool) {
        let is_enabled = is_enabled && !widget.style.as_ref().is_some_and(|style| style.disabled);
        let tooltip =
            widget.style.as_ref().and_then(|style| style.tooltip.as_ref()).map(|it| self.translate(it));
        let is_control = matches!(widget.kind, WidgetKind::Button(..) | WidgetKind::Slot(_));
        let inner = widget.descendants().filter(|_| is_control).filter_map(|inner| self.words_of(inner));
        let mut details = Vec::from_iter(inner.chain(tooltip).filter(|words| !words.is_empty()));
        self.line += usize::from(!is_in_line);
        match self.meaning(widget) {
            Some((kind, text)) => {
                details.retain(|words| *words != text);
                self.push(kind, text, details, is_enabled);
            }
            // A picture says nothing but its tooltip.
            None => {
                details.into_iter().for_each(|text| self.push(ItemKind::Text, text, Vec::new(), is_enabled))
            }
        }
        if let WidgetKind::Minimap(_, marks) | WidgetKind::Compass(marks) = &widget.kind {
            self.read_marks(marks);
        }
        let is_list = |it: &Widget| {
            matches!(
                it.kind,
                WidgetKind::Row | WidgetKind::Grid(_) | WidgetKind::Scroll | WidgetKind::Tabs(_)
            )
        };
        let is_in_line =
            is_in_line || widget.kind == WidgetKind::Row && !widget.descendants().skip(1).any(is_list);
        for (index, child) in (0..).zip(&widget.children).filter(|_| !is_control) {
            self.path.push(index);
            if let WidgetKind::Tabs(titles) = &widget.kind
                && let Some(title) = titles.get(usize::from(index))
            {
                self.line += 1;
                self.push(ItemKind::Tab, self.translate(title), Vec::new(), is_enabled);
            }
            self.read(child, is_enabled, is_in_line);
            self.path.pop();
        }
    }

    fn push(&mut self, kind: ItemKind, text: String, details: Vec<String>, is_enabled: bool) {
        self.items.push(ScreenItem {
            line: self.line,
            path: self.path.clone(),
            kind,
            text,
            details,
            is_enabled,
        });
    }

    fn meaning(&self, widget: &Widget) -> Option<(ItemKind, String)> {
        Some(match &widget.kind {
            WidgetKind::Text(..) => {
                (ItemKind::Text, self.words_of(widget).filter(|it| !it.trim().is_empty())?)
            }
            WidgetKind::Meter(meter) => {
                let label = self.translate(meter.label.as_deref().unwrap_or_default());
                (ItemKind::Meter(self.amount(&meter.value), self.amount(&meter.max)), label)
            }
            WidgetKind::Button(label, call) => (ItemKind::Button(call.clone()), self.translate(label)),
            WidgetKind::Slot(slot) => (ItemKind::Slot(slot.clone()), self.translate(&slot.label)),
            WidgetKind::Input(input) => {
                let mut input = input.clone();
                match &mut input.control {
                    InputControl::Text { placeholder: Some(text), .. } => *text = self.translate(text),
                    InputControl::Choice(options) => {
                        options.iter_mut().for_each(|it| it.0 = self.translate(&it.0))
                    }
                    _ => {}
                }
                let label = input
                    .label
                    .as_ref()
                    .map_or_else(|| input.name.replace('_', " "), |it| self.translate(it));
                (ItemKind::Input(input), label)
            }
            _ => return None,
        })
    }

    fn words_of(&self, widget: &Widget) -> Option<String> {
        let WidgetKind::Text(text, field) = &widget.kind else { return None };
        Some(words(text, field.as_ref().map(|field| self.field(field)).as_ref(), self.language()))
    }

    fn field(&self, FieldBinding { entity, field }: &FieldBinding) -> Value {
        let mut fields = self.replica.fields(*entity, self.now).into_iter().flatten();
        fields.find(|(name, _)| name == field).map(|(_, value)| value).unwrap_or_default()
    }

    fn amount(&self, amount: &Amount) -> f64 {
        let value = match amount {
            Amount::Given(value) => value.at(self.replica.cluster_time(self.now)).into_owned(),
            Amount::Field(field) => self.field(field),
        };
        value.to_json().as_f64().unwrap_or_default()
    }

    fn read_marks(&mut self, marks: &[Mark]) {
        let (replica, time) = (self.replica, self.replica.cluster_time(self.now));
        let here = replica.movement().map(|movement| movement.position).unwrap_or_default();
        let mut found = Vec::new();
        for Mark { target, label, .. } in marks {
            let label = label.as_ref().map(|label| self.translate(label));
            let is_marked = |id| match target {
                MarkTarget::Position(_) => false,
                MarkTarget::Entity(marked) => *marked == id,
                MarkTarget::Every(family) => {
                    replica.avatar() != Some(id) && replica.type_of(id).is_some_and(|it| it.is(family))
                }
            };
            if let MarkTarget::Position(position) = target {
                found.push((position - here, label.clone()));
            }
            found.extend(replica.entities().filter(|(id, _)| is_marked(*id)).map(|(id, seen)| {
                (seen.motion().pose_at(time).position - here, label.clone().or_else(|| replica.label(id)))
            }));
        }
        found.sort_by(|a, b| a.0.norm().total_cmp(&b.0.norm()));
        for (way, label) in found.into_iter().take(MAX_MARKS) {
            self.push(
                ItemKind::Mark(way),
                label.unwrap_or_else(|| self.translate(tr!("A mark"))),
                Vec::new(),
                true,
            );
        }
    }
}

/// The open panel, in the player's language.
pub fn translated_panel(replica: &Replica) -> Option<Panel> {
    let mut panel = replica.personal().panel.clone()?;
    let of_rows = panel.rows.iter_mut().flat_map(|row| {
        let labels = row.buttons.iter_mut().map(|button| &mut button.label);
        [&mut row.text].into_iter().chain(&mut row.detail).chain(labels)
    });
    for text in panel.title.iter_mut().chain(&mut panel.text).chain(of_rows) {
        *text = replica.personal().language.translate(text).into_owned();
    }
    Some(panel)
}
