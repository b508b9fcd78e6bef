//! Playing: the caller's own avatar, what is round it, and what it can do.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, Uri};
use dee_brain::{HeadlessPlayer, ReadScreen, ScreenItem, SeenEntity, translated_panel};
use dee_client_protocol::limits::TOO_OFTEN;
use dee_model::ids::EntityId;
use dee_model::interface::PlayerRefusal;
use dee_model::interface::{self, AIM_ARGUMENT, ValueKind, Verb};
use dee_model::locale::Language;
use dee_model::time::Time;
use dee_model::value::Value;
use dee_model::{text, tr};
use dee_replica::Replica;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as JsonValue};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::screens::{Screen, ScreenVerb};
use super::situation::Situation;
use crate::hypermedia::{Form, Linked, List, Paging, segment};
use crate::keyed_scope::{self, VerbStep};
use crate::problem::{Problem, Result};
use crate::state::{Players, Routes, Who};
use crate::sync::blocking;

/// How many of the latest lines `/api/me` shows.
const LINES_SHOWN: usize = 20;

pub(super) fn operations() -> Routes {
    Routes::new()
        .routes(routes!(get_me, leave))
        .routes(routes!(list_surroundings))
        .routes(routes!(answer))
        .routes(routes!(cancel))
        .routes(routes!(use_verb))
}

/// Something that the caller's avatar sees or holds.
#[derive(Serialize, ToSchema)]
#[schema(as = Seen)]
pub(super) struct VisibleEntity {
    id: u64,
    #[serde(rename = "type")]
    entity_type: String,
    /// What players read as its name.
    label: String,
    /// Null if it is held.
    position: Option<[f64; 3]>,
    /// In metres.
    distance: f64,
    /// The fields that this player may see.
    #[schema(value_type = Object)]
    fields: Map<String, JsonValue>,
    /// What its sign says, if it has one.
    sign: Vec<String>,
}

impl VisibleEntity {
    pub(super) fn of(player: &HeadlessPlayer, seen: SeenEntity) -> Self {
        let SeenEntity { entity, entity_type, label, position, distance_m, .. } = seen;
        let fields = player.with(|replica, now| replica.fields(entity, now)).unwrap_or_default();
        let language = language_of(player);
        let fields =
            fields.into_iter().map(|(name, value)| (name, expanded(value, &language).to_json())).collect();
        Self {
            id: entity.0,
            entity_type,
            label,
            position: position.map(Into::into),
            distance: distance_m,
            fields,
            sign: player
                .with(|replica, now| ScreenItem::of_sign(entity, replica, now))
                .into_iter()
                .map(|it| it.text)
                .collect(),
        }
    }

    fn linked(player: &HeadlessPlayer, seen: SeenEntity) -> Linked<Self> {
        let href = format!("/api/entities/{}", seen.entity);
        Linked::new(Self::of(player, seen)).link("self", href)
    }
}

pub(super) fn language_of(player: &HeadlessPlayer) -> Arc<Language> {
    player.with(|replica, _| replica.personal().language.clone())
}

/// Translates the messages within a value.
fn expanded(value: Value, language: &Language) -> Value {
    match value {
        Value::Text(text) => Value::Text(language.expand(&text).into_owned()),
        Value::Table(table) => Value::Table(
            table.iter().map(|(key, it)| (key.clone(), expanded(it.clone(), language))).collect(),
        ),
        other => other,
    }
}

/// The caller's avatar.
#[derive(Serialize, ToSchema)]
pub(super) struct Me {
    /// The avatar, unless it has no body.
    avatar: Option<VisibleEntity>,
    /// The world that it is in.
    world: Option<String>,
    situation: Situation,
    /// What it holds.
    held: Vec<Linked<VisibleEntity>>,
    /// The latest lines that it has been told or has heard, oldest first.
    messages: Vec<String>,
    /// The timed verb that it is in.
    doing: Option<String>,
    /// The open dialogue, whose form answers it.
    dialog: Option<Linked<Notice>>,
    /// The open panel.
    panel: Option<Panel>,
    /// The open screens, the one in front first.
    screens: Vec<Linked<Screen>>,
    /// The language that all this is in, if the game has more than one.
    locale: Option<String>,
}

/// A text from the rules.
#[derive(Serialize, ToSchema)]
struct Notice {
    title: Option<String>,
    text: Option<String>,
}

/// A sheet that the rules have shown.
#[derive(Serialize, ToSchema)]
struct Panel {
    #[serde(flatten)]
    heading: Notice,
    /// Each row's forms are its buttons.
    rows: Vec<Linked<Row>>,
}

#[derive(Serialize, ToSchema)]
struct Row {
    text: String,
    detail: Option<String>,
    /// A bar's value and its most.
    meter: Option<[f64; 2]>,
}

impl From<interface::Panel> for Panel {
    fn from(interface::Panel { title, text, rows }: interface::Panel) -> Self {
        let row = |interface::Row { text, detail, meter, buttons, .. }| {
            let forms = buttons.into_iter().map(|button| {
                let form = verb_form(button.target, &Verb { label: button.label, ..button.verb });
                button.args.iter().fold(form, |form, (name, value)| form.value(name, value.to_json()))
            });
            Linked::new(Row { text, detail, meter: meter.map(Into::into) }).forms(forms)
        };
        Self { heading: Notice { title, text }, rows: rows.into_iter().map(row).collect() }
    }
}

fn verb_form(target: EntityId, verb: &Verb) -> Form {
    let href = format!("/api/entities/{target}/verbs/{}", segment(&verb.name));
    let form = Form::post(&verb.name, &verb.label, href).fields(verb.args.iter().map(Into::into));
    if verb.aim { form.optional(AIM_ARGUMENT, ValueKind::Vector) } else { form }
}

/// The form that uses a verb and, if it is held, the one that presses its key beforehand.
pub(super) fn verb_forms(target: EntityId, verb: &Verb, language: &Language) -> Vec<Form> {
    let press = verb.hold.then(|| {
        let title = tr!("Hold: {verb}", verb = text::translatable(&verb.label));
        let form = Form::post(&format!("press_{}", verb.name), &title, "/api/me/presses");
        form.value("entity", target.0).value("verb", verb.name.clone())
    });
    [verb_form(target, verb)].into_iter().chain(press).map(|form| form.translated(language)).collect()
}

pub(super) fn walk_form() -> Form {
    Form::post("walk", "Walk", "/api/me/walks")
}

fn describe(player: &HeadlessPlayer) -> Linked<Me> {
    let avatar = player.with(|replica, _| replica.avatar()).unwrap_or_default();
    // The menu comes back behind all that the rules have said so far, so it is asked for first.
    let offered = player.menu(avatar).into_iter().filter(|(_, refusal)| refusal.is_none());
    let language = language_of(player);
    let translate = |text: &String| language.translate(text).into_owned();
    let verbs = Vec::from_iter(offered.flat_map(|(verb, _)| verb_forms(avatar, &verb, &language)));
    let situation = Situation::from(player.with(|replica, now| dee_brain::Situation::of(replica, now)));
    let (controls, carrier) = (situation.forms(), situation.carrier_href());
    let (world, doing, dialog, panel, held) = player.with(|replica, _| {
        let (personal, world) = (replica.personal(), replica.world().map(|world| world.name.clone()));
        let held = Vec::from_iter(personal.held.keys().copied());
        (
            world,
            replica.busy().map(|busy| translate(&busy.label)),
            personal.dialog.clone(),
            translated_panel(replica),
            held,
        )
    });
    let dialog = dialog.map(|dialog| {
        let form = Form::post("answer", "Answer", "/api/me/answers")
            .choice("choice", dialog.choices.iter().map(translate));
        Linked::new(Notice {
            title: dialog.title.as_ref().map(translate),
            text: Some(translate(&dialog.text)),
        })
        .forms([form])
    });
    let lines = player.lines_after(0);
    let messages = lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().map(|it| it.1.clone()).collect();
    let held =
        held.into_iter().filter_map(|it| Some(VisibleEntity::linked(player, player.sight(it)?))).collect();
    let cancel = doing.as_ref().map(|_| Form::new("cancel", "Stop", "DELETE", "/api/me/doing"));
    let own = player.sight(avatar).map(|seen| VisibleEntity::of(player, seen));
    Linked::new(Me {
        avatar: own,
        world,
        situation,
        held,
        messages,
        doing,
        dialog,
        panel: panel.map(Into::into),
        screens: player
            .with(|replica, now| ReadScreen::all(replica, now))
            .into_iter()
            .map(Screen::linked)
            .collect(),
        locale: Some(language.locale.clone()).filter(|locale| !locale.is_empty()),
    })
    .link("self", "/api/me")
    .link("surroundings", "/api/me/surroundings")
    .links(carrier.map(|href| ("carrier", href)))
    .forms(verbs)
    .forms([walk_form().required("to", ValueKind::Vector), Form::new("leave", "Leave", "DELETE", "/api/me")])
    .forms(cancel)
    .forms(controls)
}

pub(super) type Outcome = Result<Json<Linked<Me>>>;

/// Does something as the caller's avatar, and describes that afterwards.
pub(super) async fn play(
    players: Players,
    who: Who,
    action: impl FnOnce(&HeadlessPlayer) -> Result<()> + Send + 'static,
) -> Outcome {
    let player: Arc<HeadlessPlayer> = players.join(&who).await?;
    blocking(move || action(&player).map(|()| Json(describe(&player)))).await
}

/// Uses one verb, which `send` gives to the replica, under the request's idempotency key.
pub(super) async fn act(
    players: Players,
    who: Who,
    send: impl FnOnce(&HeadlessPlayer, &mut Replica, Time) -> Result<u64> + Send + 'static,
) -> Outcome {
    let player = players.join(&who).await?;
    let verb = keyed_scope::verb_step();
    blocking(move || {
        let outcome = match verb {
            VerbStep::Done(outcome) => Some(outcome),
            VerbStep::Send(key) => {
                player.outcome(player.with(|it, now| it.with_key(key, |it| send(&player, it, now)))?)
            }
        };
        match outcome {
            Some(Ok(())) => Ok(Json(describe(&player))),
            Some(Err(PlayerRefusal(reason))) if reason == language_of(&player).translate(TOO_OFTEN) => {
                Err(Problem::too_many(reason))
            }
            // One that comes from a receipt has not been translated.
            Some(Err(PlayerRefusal(reason))) => {
                Err(Problem::conflict(language_of(&player).translate(&reason)))
            }
            None => Err(Problem::unavailable("the rules have not answered, so that may or may not happen")),
        }
    })
    .await
}

/// Describe the caller's avatar. Like every request as a player, it brings that into the world, in place of any
/// other client of the account. It leaves after two minutes without one.
#[utoipa::path(get, path = "/api/me", security(("bearer" = ["player"])), responses((status = OK, body = Linked<Me>)))]
async fn get_me(players: Players, who: Who) -> Outcome {
    play(players, who, |_| Ok(())).await
}

/// Leave the world.
#[utoipa::path(delete, path = "/api/me", security(("bearer" = ["player"])), responses((status = NO_CONTENT)))]
async fn leave(players: Players, who: Who) -> StatusCode {
    players.leave(who.name()).await;
    StatusCode::NO_CONTENT
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct SurroundingsQuery {
    /// Whether to list scenery too, and not only players, creatures and what has verbs.
    all: Option<bool>,
}

/// List what the caller's avatar holds and sees, nearest first.
#[utoipa::path(get, path = "/api/me/surroundings", params(SurroundingsQuery, Paging), security(("bearer" = ["player"])),
    responses((status = OK, body = List<VisibleEntity>)))]
async fn list_surroundings(
    players: Players,
    who: Who,
    uri: Uri,
    query: Query<SurroundingsQuery>,
    paging: Query<Paging>,
) -> Result<Json<List<VisibleEntity>>> {
    let player = players.join(&who).await?;
    blocking(move || {
        let page = paging
            .slice(player.surroundings().into_iter().filter(|it| it.notable || query.all == Some(true)))?;
        let list = List::new(&uri, page, |seen| VisibleEntity::linked(&player, seen));
        Ok(Json(list.link("with_scenery", "/api/me/surroundings?all=true")))
    })
    .await
}

pub(super) fn sighted(player: &HeadlessPlayer, id: u64) -> Result<SeenEntity> {
    player
        .sight(EntityId(id))
        .ok_or_else(|| Problem::not_found(format!("your avatar does not see entity {id}")))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Choice {
    /// One of the dialogue's choices. Without one, it is closed.
    choice: Option<String>,
}

/// Answer the open dialogue.
#[utoipa::path(post, path = "/api/me/answers", request_body = Choice, security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn answer(players: Players, who: Who, Json(Choice { choice }): Json<Choice>) -> Outcome {
    act(players, who, move |_, replica, _| {
        let personal = replica.personal();
        let mut written = personal.dialog.iter().flat_map(|dialog| &dialog.choices);
        let written =
            written.find(|it| Some(&*personal.language.translate(it)) == choice.as_deref()).cloned();
        Ok(replica.choose(written.or(choice).as_deref()))
    })
    .await
}

/// Give up the timed verb in progress.
#[utoipa::path(delete, path = "/api/me/doing", security(("bearer" = ["player"])),
    responses((status = OK, body = Linked<Me>)))]
async fn cancel(players: Players, who: Who) -> Outcome {
    act(players, who, |_, replica, _| Ok(replica.cancel())).await
}

/// Use a verb as the caller's avatar. The body is its arguments, which for an aimed verb may include a direction, `aim`.
/// The rules' refusal is a 409.
#[utoipa::path(post, path = "/api/entities/{id}/verbs/{verb}", params(("id" = u64, Path), ("verb" = String, Path)),
    request_body = Option<Object>, security(("bearer" = ["player"])), responses((status = OK, body = Linked<Me>)))]
async fn use_verb(
    players: Players,
    who: Who,
    Path((id, verb)): Path<(u64, String)>,
    args: Option<Json<Map<String, JsonValue>>>,
) -> Outcome {
    act(players, who, move |player, replica, now| {
        let target = EntityId(id);
        let on_screen = ScreenVerb::find(replica, target, &verb);
        let declared = match declared_verb(replica, target, &verb) {
            Err(unknown) if on_screen.is_none() => return Err(unknown),
            declared => declared.ok(),
        };
        let read = |(name, json): (String, JsonValue)| {
            let kind = declared.and_then(|verb| match verb.args.iter().find(|arg| arg.name == name) {
                Some(arg) => Some(arg.kind),
                None => (verb.aim && name == AIM_ARGUMENT).then_some(ValueKind::Vector),
            });
            let given = on_screen.as_ref().and_then(|verb| verb.read(&name, &json));
            (name, given.unwrap_or_else(|| kind.unwrap_or(ValueKind::Table).read(&json)))
        };
        let mut args: Vec<(String, Value)> = args.unwrap_or_default().0.into_iter().map(read).collect();
        if let Some(declared) = declared {
            args = player.aimed((replica, now), declared, args);
        }
        Ok(replica.act(target, &verb, args))
    })
    .await
}

/// A verb of something that the avatar sees or holds, or that a button of its panel names.
pub(super) fn declared_verb<'a>(replica: &'a Replica, target: EntityId, verb: &str) -> Result<&'a Verb> {
    let buttons = replica.personal().panel.iter().flat_map(|it| &it.rows).flat_map(|it| &it.buttons);
    let on_panel = buttons.filter(|it| it.target == target).map(|it| &it.verb).find(|it| it.name == verb);
    let declared = on_panel.or_else(|| replica.type_of(target)?.verb(verb));
    declared.ok_or_else(|| Problem::not_found(format!("your avatar knows of no {verb:?} there")))
}
