//! The caller's open screens, read out. Their buttons, inputs and slots are forms that use verbs.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::Uri;
use dee_admin_protocol::content::FieldInfo;
use dee_brain::{ItemKind, ReadScreen, ScreenItem};
use dee_model::ids::EntityId;
use dee_model::interface::ValueKind;
use dee_model::value::Value;
use dee_model::widget::{Call, DRAGGED_ARGUMENT, InputControl, Widget, WidgetKind};
use dee_replica::Replica;
use serde::Serialize;
use serde_json::Value as JsonValue;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::play::{Me, Outcome, act};
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::problem::{Problem, Result};
use crate::state::{Players, Routes, Who};
use crate::sync::blocking;

pub(super) fn operations() -> Routes {
    Routes::new().routes(routes!(list_screens)).routes(routes!(get_screen, close_screen))
}

/// A screen that the rules have opened.
#[derive(Serialize, ToSchema)]
pub(super) struct Screen {
    name: String,
    title: Option<String>,
    /// Whether it is part of the HUD.
    hud: bool,
    /// What it says and offers, in reading order, from all its tabs.
    widgets: Vec<Linked<ScreenWidget>>,
}

#[derive(Default, Serialize, ToSchema)]
#[schema(as = Widget)]
pub(super) struct ScreenWidget {
    /// `text`, `tab`, `meter`, `mark`, `button`, `input`, `slider`, `choice` or `slot`.
    kind: &'static str,
    /// Widgets that stand side by side have the same line.
    line: usize,
    /// Its words or its label.
    text: String,
    /// Its tooltip, and any other words within it.
    details: Vec<String>,
    /// It has no forms then.
    disabled: bool,
    /// The field of a form that an input fills, or the group of slots that a slot is dragged among.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// A meter's or an input's value, the way to a mark, or what to send as `dragged` to drag this slot.
    value: JsonValue,
    /// A meter's or a slider's least and most.
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<[f64; 2]>,
    /// The value of each of a choice's labels.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(required = false)]
    options: BTreeMap<String, JsonValue>,
}

impl Screen {
    pub(super) fn linked(read: ReadScreen) -> Linked<Self> {
        let href = format!("/api/me/screens/{}", segment(&read.name));
        let close = read.is_closable().then(|| Form::new("close", "Close", "DELETE", &href));
        let ReadScreen { name, title, screen, items } = read;
        let widgets = items.into_iter().map(|item| ScreenWidget::linked(&screen.root, item)).collect();
        Linked::new(Self { name, title, hud: screen.anchor.is_some(), widgets })
            .link("self", href)
            .forms(close)
    }
}

impl ScreenWidget {
    fn linked(
        root: &Widget,
        ScreenItem { line, path, kind, text, details, is_enabled }: ScreenItem,
    ) -> Linked<Self> {
        let form =
            |name: &str, call: &Call| call_form(name, &text, call, &call.filled(root, &path, &|_, _| None));
        let of_kind = |kind| Self { kind, ..Self::default() };
        let (widget, forms) = match kind {
            ItemKind::Text => (of_kind("text"), [None, None]),
            ItemKind::Tab => (of_kind("tab"), [None, None]),
            ItemKind::Meter(value, most) => {
                (Self { value: value.into(), range: Some([0.0, most]), ..of_kind("meter") }, [None, None])
            }
            ItemKind::Mark(way) => {
                (Self { value: Value::Vector(way).to_json(), ..of_kind("mark") }, [None, None])
            }
            ItemKind::Button(call) => (of_kind("button"), [Some(form("press", &call)), None]),
            ItemKind::Input(input) => {
                let widget = match input.control {
                    InputControl::Text { .. } => of_kind("input"),
                    InputControl::Slider { min, max, .. } => {
                        Self { range: Some([min, max]), ..of_kind("slider") }
                    }
                    InputControl::Choice(options) => {
                        let options = options.into_iter().map(|(label, value)| (label, value.to_json()));
                        Self { options: options.collect(), ..of_kind("choice") }
                    }
                };
                let enter = input.call.as_ref().map(|call| form("enter", call));
                (Self { name: Some(input.name), value: input.value.to_json(), ..widget }, [enter, None])
            }
            ItemKind::Slot(slot) => {
                let drop = slot.on_drop.as_ref().map(|call| {
                    let is_listed = call.open_args.iter().any(|argument| argument.name == DRAGGED_ARGUMENT);
                    let form = form("drop", call);
                    if is_listed { form } else { form.required(DRAGGED_ARGUMENT, kind_of(&slot.holds)) }
                });
                let press = slot.on_press.as_ref().map(|call| form("press", call));
                (Self { name: slot.group, value: slot.holds.to_json(), ..of_kind("slot") }, [drop, press])
            }
        };
        let forms = forms.into_iter().flatten().filter(|_| is_enabled);
        Linked::new(Self { line, text, details, disabled: !is_enabled, ..widget }).forms(forms)
    }
}

/// What the slots beside one that holds this are likely to hold.
fn kind_of(held: &Value) -> ValueKind {
    match held {
        Value::Text(_) => ValueKind::String,
        Value::Integer(_) => ValueKind::Integer,
        _ => ValueKind::Entity,
    }
}

/// The call's open arguments are the form's fields, and start at what the screen's inputs hold.
fn call_form(name: &str, title: &str, call: &Call, filled: &Call) -> Form {
    let form =
        Form::post(name, title, format!("/api/entities/{}/verbs/{}", call.target, segment(&call.verb)));
    let form = form.fields(call.open_args.iter().map(FieldInfo::from));
    filled.args.iter().fold(form, |form, (name, value)| form.suggest(name, value.to_json()))
}

/// What the open screens offer of one verb of one entity, which need not be in view.
pub(super) struct ScreenVerb<'a> {
    calls: Vec<&'a Call>,
    /// What their slots hold.
    held: Vec<&'a Value>,
}

impl<'a> ScreenVerb<'a> {
    pub(super) fn find(replica: &'a Replica, target: EntityId, verb: &str) -> Option<Self> {
        let widgets = || replica.personal().screens.values().flat_map(|screen| screen.root.descendants());
        let calls = Vec::from_iter(
            widgets().flat_map(Widget::calls).filter(|it| it.target == target && it.verb == verb),
        );
        let held = widgets()
            .filter_map(|it| if let WidgetKind::Slot(slot) = &it.kind { Some(&slot.holds) } else { None });
        (!calls.is_empty()).then(|| Self { calls, held: held.collect() })
    }

    /// JSON loses a value's type, so one that a screen has given is taken as it was.
    pub(super) fn read(&self, name: &str, json: &JsonValue) -> Option<Value> {
        let given = self.calls.iter().flat_map(|call| &call.args).filter(|it| it.0 == name).map(|it| &it.1);
        let mut known = given.chain(self.held.iter().copied().filter(|_| name == DRAGGED_ARGUMENT));
        let open = || self.calls.iter().flat_map(|call| &call.open_args).find(|it| it.name == name);
        known.find(|value| value.to_json() == *json).cloned().or_else(|| Some(open()?.kind.read(json)))
    }
}

async fn open_screens(players: Players, who: Who) -> Result<Vec<ReadScreen>> {
    let player = players.join(&who).await?;
    blocking(move || {
        player.catch_up();
        Ok(player.with(|replica, now| ReadScreen::all(replica, now)))
    })
    .await
}

/// Read the caller's open screens, the one in front first, in the language of `Accept-Language`.
#[utoipa::path(get, path = "/api/me/screens", params(Paging), security(("bearer" = ["player"])),
    responses((status = OK, body = List<Screen>)))]
async fn list_screens(
    players: Players,
    who: Who,
    uri: Uri,
    paging: Query<Paging>,
) -> Result<Json<List<Screen>>> {
    Ok(Json(List::new(&uri, paging.slice(open_screens(players, who).await?)?, Screen::linked)))
}

fn not_open(name: &str) -> Problem {
    Problem::not_found(format!("no screen named {name:?} is open"))
}

/// Read one open screen.
#[utoipa::path(get, path = "/api/me/screens/{name}", params(("name" = String, Path)),
    security(("bearer" = ["player"])), responses((status = OK, body = Linked<Screen>)))]
async fn get_screen(players: Players, who: Who, Path(name): Path<String>) -> Result<Json<Linked<Screen>>> {
    let screen = open_screens(players, who).await?.into_iter().find(|screen| screen.name == name);
    screen.map(Screen::linked).map(Json).ok_or_else(|| not_open(&name))
}

/// Close a screen.
#[utoipa::path(delete, path = "/api/me/screens/{name}", params(("name" = String, Path)),
    security(("bearer" = ["player"])), responses((status = OK, body = Linked<Me>)))]
async fn close_screen(players: Players, who: Who, Path(name): Path<String>) -> Outcome {
    act(players, who, move |_, replica, _| {
        replica.personal().screens.get(&name).ok_or_else(|| not_open(&name))?;
        Ok(replica.close_screen(&name))
    })
    .await
}
