//! The calls that a test makes on `t` and on its players, read from their Lua arguments.

use dee_model::ids::EntityId;
use dee_model::input::Controls;
use dee_model::space::Vector;
use dee_model::value::Value;
use dee_script::describe;

use crate::limits::MAX_SECONDS;
use crate::runtime::options::{self, Options};
use crate::state::RuleError;

/// Well within the time after which a silent connection counts as lost.
const MAX_DELAY_MS: f64 = 2000.0;
const MAX_LOSS_PERCENT: f64 = 90.0;

/// What a test asks of its harness. Players are named by account.
#[derive(Clone, Debug, PartialEq)]
pub enum TestCall {
    /// Run the world for so many seconds.
    Advance(f64),
    /// Stop every part, let so many seconds pass, start it from the store and reconnect the players.
    Restart(f64),
    /// Describe a body.
    Body(EntityId),
    /// Connect a client, and answer with its avatar.
    Join(String, JoinOptions),
    /// Have a client quit.
    Quit(String),
    /// Walk there in a straight line.
    WalkTo(String, Vector),
    Act {
        player: String,
        target: EntityId,
        verb: String,
        args: Vec<(String, Value)>,
    },
    /// List the verbs that an entity offers a player.
    Menu(String, EntityId),
    /// Describe an entity as a client has it.
    Sees(String, EntityId),
    /// List the lines that a player has been told.
    Messages(String),
    /// Fire at a vector or an entity.
    Fire(String, Value),
    /// Walk to a vector or an entity, by a path round obstacles.
    GoTo(String, Value),
    /// Describe a player's open dialogue.
    Dialog(String),
    /// Answer it, with a choice's text or its place from 1. Nil closes it.
    Choose(String, Value),
    /// Describe a player's open panel.
    Panel(String),
    /// Press the first button with this label on that panel or on a screen, after filling in these inputs.
    Press(String, String, Vec<(String, Value)>),
    /// Drag the slot with the first label onto the one with the second.
    Drag(String, String, String),
    /// List the texts of a player's open screen of this name, or of an entity's sign.
    Texts(String, Value),
    /// Close a player's screen of this name.
    Close(String, String),
    /// Describe a player's camera.
    Camera(String),
    SetLocale(String, String),
    /// Give up a timed verb.
    Cancel(String),
    Emote(String, String),
    Input(String, TestInput),
    /// Press the key of an entity's held verb. An `Act` lets it go.
    HoldVerb(String, EntityId, String),
    /// Describe the corrections of a player's prediction.
    Corrections(String),
}

/// How a test's player joins.
#[derive(Clone, Debug, PartialEq)]
pub struct JoinOptions {
    /// The brain that plays for it.
    pub brain: Option<String>,
    pub locale: Option<String>,
    /// Each way.
    pub delay_ms: f64,
    /// Each way.
    pub loss_percent: f64,
}

/// A change to what a test's player is pressing.
#[derive(Clone, Debug, PartialEq)]
pub enum TestInput {
    /// Hold or release the mode of this name.
    Mode(String, bool),
    Jump,
    /// Keep going this way. Zero stops.
    Move(Vector),
    Steer(Controls),
    /// Aim at a vector or an entity. Nil stops.
    Aim(Value),
}

pub(super) fn parse(name: &str, args: Vec<Value>) -> Result<TestCall, RuleError> {
    let mut args = args.into_iter();
    let mut next = || args.next().unwrap_or_default();
    let target = format!("what {name} is given");
    let player = |value| options::text(value, "a player's name");
    let aim = |value| match value {
        Value::Entity(_) => Ok(value),
        _ => options::vector(value, &target).map(Value::Vector),
    };
    let choice = |value| match value {
        Value::Nil | Value::Text(_) | Value::Integer(_) => Ok(value),
        _ => {
            Err(RuleError(format!("a choice is its text or its place in the list, not {}", describe(&value))))
        }
    };
    Ok(match name {
        "advance" => TestCall::Advance(options::number(next(), 0.0..=MAX_SECONDS, "the seconds to advance")?),
        "restart" => TestCall::Restart(0.0),
        "skip" => TestCall::Restart(options::number(next(), 0.0..=MAX_SECONDS, "the seconds to skip")?),
        "body" => TestCall::Body(options::entity(next(), &target)?),
        "join" => TestCall::Join(player(next())?, join_options(next())?),
        "quit" => TestCall::Quit(player(next())?),
        "walk_to" => TestCall::WalkTo(player(next())?, options::vector(next(), &target)?),
        "act" => TestCall::Act {
            player: player(next())?,
            target: options::entity(next(), &target)?,
            verb: options::text(next(), "a verb's name")?,
            args: options::named(next(), "a verb's arguments")?,
        },
        "menu" => TestCall::Menu(player(next())?, options::entity(next(), &target)?),
        "sees" => TestCall::Sees(player(next())?, options::entity(next(), &target)?),
        "messages" => TestCall::Messages(player(next())?),
        "fire" => TestCall::Fire(player(next())?, aim(next())?),
        "go_to" => TestCall::GoTo(player(next())?, aim(next())?),
        "dialog" => TestCall::Dialog(player(next())?),
        "choose" => TestCall::Choose(player(next())?, choice(next())?),
        "panel" => TestCall::Panel(player(next())?),
        "press" => TestCall::Press(
            player(next())?,
            options::text(next(), "a button's label")?,
            options::named(next(), "a form's inputs")?,
        ),
        "drag" => TestCall::Drag(
            player(next())?,
            options::text(next(), "a slot's label")?,
            options::text(next(), "a slot's label")?,
        ),
        "texts" => match (player(next())?, next()) {
            (player, sign @ Value::Entity(_)) => TestCall::Texts(player, sign),
            (player, screen) => {
                TestCall::Texts(player, Value::Text(options::text(screen, "a screen's name")?))
            }
        },
        "close" => TestCall::Close(player(next())?, options::text(next(), "a screen's name")?),
        "camera" => TestCall::Camera(player(next())?),
        "set_locale" => TestCall::SetLocale(player(next())?, locale(next(), "a locale")?),
        "cancel" => TestCall::Cancel(player(next())?),
        "emote" => TestCall::Emote(player(next())?, options::text(next(), "an emote's name")?),
        "hold" | "release" => match (player(next())?, next()) {
            (player, Value::Entity(target)) => {
                let verb = options::text(next(), "a verb's name")?;
                if name == "hold" {
                    TestCall::HoldVerb(player, target, verb)
                } else {
                    TestCall::Act {
                        player,
                        target,
                        verb,
                        args: options::named(next(), "a verb's arguments")?,
                    }
                }
            }
            (player, mode) => TestCall::Input(
                player,
                TestInput::Mode(options::text(mode, "a mode's name")?, name == "hold"),
            ),
        },
        "jump" => TestCall::Input(player(next())?, TestInput::Jump),
        "move" => match (player(next())?, next()) {
            (player, Value::Nil) => TestCall::Input(player, TestInput::Move(Vector::zeros())),
            (player, way) => TestCall::Input(player, TestInput::Move(options::vector(way, &target)?)),
        },
        "steer" => TestCall::Input(player(next())?, TestInput::Steer(controls(next())?)),
        "aim" => match (player(next())?, next()) {
            (player, Value::Nil) => TestCall::Input(player, TestInput::Aim(Value::Nil)),
            (player, at) => TestCall::Input(player, TestInput::Aim(aim(at)?)),
        },
        "corrections" => TestCall::Corrections(player(next())?),
        _ => unreachable!("the harness makes no other call"),
    })
}

fn join_options(value: Value) -> Result<JoinOptions, RuleError> {
    let mut given = Options::new(value, "t:join's table", &["brain", "locale", "delay_ms", "loss"])?;
    Ok(JoinOptions {
        brain: given.take("brain", options::text)?,
        locale: given.take("locale", locale)?,
        delay_ms: number_or_zero(&mut given, "delay_ms", 0.0, MAX_DELAY_MS)?,
        loss_percent: number_or_zero(&mut given, "loss", 0.0, MAX_LOSS_PERCENT)?,
    })
}

fn locale(value: Value, what: &str) -> Result<String, RuleError> {
    let tag = options::text(value, what)?;
    dee_model::locale::normalise(&tag)
        .ok_or_else(|| RuleError(format!("{what} must be a language tag such as \"pt-BR\", not {tag:?}")))
}

fn controls(value: Value) -> Result<Controls, RuleError> {
    let mut given = Options::new(value, "p:steer's table", &["throttle", "turn", "lift"])?;
    let mut axis = |key| number_or_zero(&mut given, key, -1.0, 1.0);
    Ok(Controls::new(axis("throttle")?, axis("turn")?, axis("lift")?))
}

fn number_or_zero(given: &mut Options, key: &str, least: f64, most: f64) -> Result<f64, RuleError> {
    Ok(given.take(key, |value, what| options::number(value, least..=most, what))?.unwrap_or_default())
}
