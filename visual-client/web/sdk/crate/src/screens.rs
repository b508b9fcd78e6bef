//! The open screens as plain data, in the player's language.

use dee_model::ids::EntityId;
use dee_model::theme::ThemeColor;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::widget::{
    self as model, Amount, FieldBinding, InputControl, Length, MarkTarget, Paint, WidgetKind,
};
use dee_model::widget_reading;
use dee_replica::Replica;
use dee_web_core::Core;
use serde::Serialize;
use serde_json::{Value as Json, json};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

use crate::interface::{Argument, translated};
use crate::value::{to_css, to_values};

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
/** A verb with some of its arguments filled in. The others are `openArgs`. */
export interface Call { target: number; verb: string; args: Values; openArgs: Argument[] }
/** Something that a minimap or a compass points out: a place, an entity, or all in view of a type or class. */
export interface Mark {
  target: { at: Vector } | { entity: number } | { every: string };
  color: string | null; image: string | null; label: string | null;
}
/** The keys that the game has set, as it wrote them. A colour is CSS, or the name of one of the theme's. */
export interface WidgetStyle {
  width?: number | string; height?: number | string; grow?: true; gap?: number; padding?: [number, number];
  align?: "start" | "center" | "end" | "stretch"; justify?: "start" | "center" | "end" | "stretch"; wrap?: true;
  color?: string; background?: string; border?: string; radius?: number;
  frame?: { image: string; slice: number; width: number };
  textSize?: number; heading?: true; tooltip?: string; disabled?: true;
}
type Input = { name: string; label: string | null; value: Value; call: Call | null };
export type Widget = { style: WidgetStyle; children: Widget[] } & (
  | { kind: "row" | "column" | "scroll" | "stack" }
  | { kind: "grid"; columns: number }
  | { kind: "tabs"; titles: string[] }
  | { kind: "text"; text: string }
  | { kind: "image" | "model"; name: string }
  | { kind: "meter"; value: number | null; max: number | null; label: string | null }
  | { kind: "minimap"; radius: number; marks: Mark[] }
  | { kind: "compass"; marks: Mark[] }
  | { kind: "button"; label: string; call: Call }
  | ({ kind: "input"; placeholder: string | null; maxLength: number; lines: number } & Input)
  | ({ kind: "slider"; min: number; max: number; step: number } & Input)
  | ({ kind: "choice"; options: { label: string; value: Value }[] } & Input)
  | { kind: "slot"; holds: Value; label: string; group: string | null; onDrop: Call | null; onPress: Call | null }
);
"#;

/// A screen that the rules have opened for this player.
#[derive(Serialize, Tsify)]
#[tsify(hashmap_as_object, missing_as_null)]
pub struct Screen {
    name: String,
    title: Option<String>,
    /// With one, such as `top_right`, it is part of the HUD.
    anchor: Option<&'static str>,
    closable: bool,
    #[tsify(type = "Widget")]
    root: Json,
}

/// In the order of [`model::Anchor`].
const ANCHORS: [&str; 9] =
    ["top_left", "top", "top_right", "left", "center", "right", "bottom_left", "bottom", "bottom_right"];
/// In the order of [`model::Align`].
const ALIGNS: [&str; 4] = ["start", "center", "end", "stretch"];

#[wasm_bindgen]
pub fn screens(core: &mut Core, now_ms: f64) -> Result<Vec<Ts<Screen>>, JsError> {
    let (replica, now) = core.replica_at(now_ms);
    let reader = Reader { replica, now };
    let mut open = Vec::from_iter(&replica.personal().screens);
    open.sort_unstable_by_key(|(_, screen)| screen.order);
    let screens = open.into_iter().map(|(name, screen)| Screen {
        name: name.clone(),
        title: reader.optional(&screen.title),
        anchor: screen.anchor.map(|anchor| ANCHORS[anchor as usize]),
        closable: screen.closable,
        root: reader.widget(&screen.root),
    });
    screens.map(|screen| Ok(screen.into_ts()?)).collect()
}

/// A screen may offer a verb of an entity that is not in view. Only its calls then tell a vector from a list.
pub(crate) fn restore_arguments(
    replica: &Replica,
    target: EntityId,
    verb: &str,
    args: &mut [(String, Value)],
) {
    let widgets = replica.personal().screens.values().flat_map(|screen| screen.root.descendants());
    for call in widgets.flat_map(model::Widget::calls).filter(|it| it.target == target && it.verb == verb) {
        for (name, value) in &mut *args {
            let json = value.to_json();
            if let Some((_, filled)) = call.args.iter().find(|it| it.0 == *name && it.1.to_json() == json) {
                value.clone_from(filled);
            } else if let Some(open) = call.open_args.iter().find(|it| it.name == *name) {
                *value = open.kind.read(&json);
            }
        }
    }
}

struct Reader<'a> {
    replica: &'a Replica,
    now: Time,
}

impl Reader<'_> {
    fn text(&self, text: &str) -> String {
        self.replica.personal().language.translate(text).into()
    }

    fn optional(&self, text: &Option<String>) -> Option<String> {
        translated(text, &self.replica.personal().language)
    }

    fn field(&self, FieldBinding { entity, field }: &FieldBinding) -> Option<Value> {
        Some(self.replica.fields(*entity, self.now)?.into_iter().find(|(name, _)| name == field)?.1)
    }

    fn amount(&self, amount: &Amount) -> Option<f64> {
        match amount {
            Amount::Given(value) => value.at(self.replica.cluster_time(self.now)).number(),
            Amount::Field(binding) => self.field(binding)?.number(),
        }
    }

    fn widget(&self, widget: &model::Widget) -> Json {
        let mut json = match &widget.kind {
            WidgetKind::Row => json!({ "kind": "row" }),
            WidgetKind::Column => json!({ "kind": "column" }),
            WidgetKind::Scroll => json!({ "kind": "scroll" }),
            WidgetKind::Stack => json!({ "kind": "stack" }),
            WidgetKind::Grid(columns) => json!({ "kind": "grid", "columns": columns }),
            WidgetKind::Tabs(titles) => {
                json!({ "kind": "tabs", "titles": Json::from_iter(titles.iter().map(|it| self.text(it))) })
            }
            WidgetKind::Text(text, field) => json!({ "kind": "text", "text": self.following(text, field) }),
            WidgetKind::Image(name) => json!({ "kind": "image", "name": name }),
            WidgetKind::Model(name) => json!({ "kind": "model", "name": name }),
            WidgetKind::Meter(meter) => json!({
                "kind": "meter",
                "value": self.amount(&meter.value),
                "max": self.amount(&meter.max),
                "label": self.optional(&meter.label),
            }),
            WidgetKind::Minimap(radius, marks) => {
                json!({ "kind": "minimap", "radius": radius, "marks": self.marks(marks) })
            }
            WidgetKind::Compass(marks) => json!({ "kind": "compass", "marks": self.marks(marks) }),
            WidgetKind::Button(label, call) => {
                json!({ "kind": "button", "label": self.text(label), "call": call_of(call) })
            }
            WidgetKind::Input(input) => self.input(input),
            WidgetKind::Slot(slot) => json!({
                "kind": "slot",
                "holds": slot.holds.to_json(),
                "label": self.text(&slot.label),
                "group": slot.group,
                "onDrop": slot.on_drop.as_ref().map(call_of),
                "onPress": slot.on_press.as_ref().map(call_of),
            }),
        };
        json["style"] = widget.style.as_ref().map_or_else(|| json!({}), |style| self.style(style));
        json["children"] = widget.children.iter().map(|child| self.widget(child)).collect();
        json
    }

    fn following(&self, text: &str, field: &Option<FieldBinding>) -> String {
        let value = field.as_ref().map(|field| self.field(field).unwrap_or_default());
        widget_reading::words(text, value.as_ref(), &self.replica.personal().language)
    }

    fn input(&self, input: &model::InputWidget) -> Json {
        let mut json = match &input.control {
            InputControl::Text { placeholder, max_length, lines } => json!({
                "kind": "input",
                "placeholder": self.optional(placeholder),
                "maxLength": max_length,
                "lines": lines,
            }),
            InputControl::Slider { min, max, step } => {
                json!({ "kind": "slider", "min": min, "max": max, "step": step })
            }
            InputControl::Choice(options) => {
                let option = |(label, value): &(String, Value)| json!({ "label": self.text(label), "value": value.to_json() });
                json!({ "kind": "choice", "options": Json::from_iter(options.iter().map(option)) })
            }
        };
        (json["name"], json["value"]) = (json!(input.name), input.value.to_json());
        (json["label"], json["call"]) =
            (json!(self.optional(&input.label)), json!(input.call.as_ref().map(call_of)));
        json
    }

    fn marks(&self, marks: &[model::Mark]) -> Json {
        Json::from_iter(marks.iter().map(|mark| {
            let target = match &mark.target {
                MarkTarget::Position(at) => json!({ "at": [at.x, at.y, at.z] }),
                MarkTarget::Entity(id) => json!({ "entity": id.0 }),
                MarkTarget::Every(kind) => json!({ "every": kind }),
            };
            let (color, label) = (mark.color.map(color_of), self.optional(&mark.label));
            json!({ "target": target, "color": color, "image": mark.image, "label": label })
        }))
    }

    fn style(&self, style: &model::WidgetStyle) -> Json {
        let length = |length| match length {
            Length::Units(units) => json!(units),
            Length::Percent(percent) => json!(format!("{percent}%")),
        };
        let mut json = json!({
            "width": style.width.map(length),
            "height": style.height.map(length),
            "grow": style.grow,
            "gap": style.gap,
            "padding": style.padding,
            "align": style.align.map(|it| ALIGNS[it as usize]),
            "justify": style.justify.map(|it| ALIGNS[it as usize]),
            "wrap": style.wrap,
            "color": style.color.map(color_of),
            "background": style.background.map(color_of),
            "border": style.border.map(color_of),
            "radius": style.radius,
            "frame": style.frame,
            "textSize": style.text_size,
            "heading": style.heading,
            "tooltip": self.optional(&style.tooltip),
            "disabled": style.disabled,
        });
        if let Some(keys) = json.as_object_mut() {
            keys.retain(|_, value| !matches!(value, Json::Null | Json::Bool(false)));
        }
        json
    }
}

fn call_of(call: &model::Call) -> Json {
    let open_args = Vec::from_iter(call.open_args.iter().map(Argument::from));
    json!({ "target": call.target.0, "verb": call.verb, "args": to_values(&call.args), "openArgs": open_args })
}

fn color_of(paint: Paint) -> String {
    match paint {
        Paint::Color(color) => to_css(color),
        Paint::Theme(color) => ThemeColor::ALL[color as usize].0.to_owned(),
    }
}
