//! The visual representative: how a type of entity looks, and what the rules change of one entity's look.
//!
//! A [`Look`] is stored as a MessagePack array, so a new field goes last, with `#[serde(default)]`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::catalog::Shape;
use crate::ids::EntityId;
use crate::space::Vector;
use crate::time::Time;
use crate::timeline::{Emitter, Timeline};
use crate::value::Value;

/// Red, green, blue and opacity, in sRGB.
pub type Color = [u8; 4];

/// A type's visual representative.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Visual {
    /// How it looks unless the rules or a state say otherwise. With no model or parts, a shape is drawn.
    pub look: Look,
    /// What to draw in place of the dynamic shape.
    pub shape: Option<Shape>,
    /// Where the model's origin is, from the body's.
    pub offset: Vector,
    /// How the model is turned on the body, in radians.
    pub yaw: f64,
    /// Whether its label is always shown above it.
    pub tag: bool,
    /// Clips and the ground speeds at which they look right, slowest first. With none, the clips named idle,
    /// walk and run are used.
    pub gaits: Vec<(String, f64)>,
    /// A sound that it makes all the time.
    pub sound: Option<String>,
    /// Particles that it gives off all the time.
    pub particles: Option<Emitter>,
    /// Looks that are bound to visible fields. A later one wins.
    pub states: Vec<State>,
    /// The meters that its own player sees.
    pub hud: Vec<Meter>,
    /// What its player can show to others without the rules.
    pub emotes: BTreeMap<String, Timeline>,
    /// What the avatar maker offers.
    pub wardrobe: Wardrobe,
}

/// The part of a visual that can differ from entity to entity. What is absent is left as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// A shape's colour, or a model's tint.
    pub color: Option<Color>,
    /// The asset that is drawn.
    pub model: Option<String>,
    /// The model's scale along each axis.
    pub scale: Option<Vector>,
    /// What is attached, by name. A name with no part takes away the one beneath.
    pub parts: BTreeMap<String, Option<Part>>,
    /// The light that it gives.
    pub light: Option<Light>,
    /// What players read as its name.
    pub label: Option<String>,
}

impl Look {
    /// This look with another laid over it.
    pub fn with(&self, over: &Self) -> Self {
        Self {
            color: over.color.or(self.color),
            model: over.model.as_ref().or(self.model.as_ref()).cloned(),
            scale: over.scale.or(self.scale),
            parts: self
                .parts
                .iter()
                .chain(&over.parts)
                .map(|(name, it)| (name.clone(), it.clone()))
                .collect(),
            light: over.light.or(self.light),
            label: over.label.as_ref().or(self.label.as_ref()).cloned(),
        }
    }

    /// The models that it draws.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        let parts = self.parts.values().flatten().filter_map(|part| part.model.as_deref());
        self.model.as_deref().into_iter().chain(parts)
    }
}

/// Something attached to an entity, or to one of its model's bones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The asset that is drawn.
    pub model: Option<String>,
    /// What is drawn if there is no model.
    pub shape: Option<Shape>,
    /// The shape's colour, or the model's tint.
    pub color: Option<Color>,
    /// The node of the entity's model that it follows. Without one it follows the body.
    pub bone: Option<String>,
    /// Where it is on that.
    pub offset: Vector,
    /// How it is turned on that, in radians.
    pub yaw: f64,
    /// Its scale along each axis.
    pub scale: Vector,
}

/// A light that shines all round.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
    /// Its colour.
    pub color: Color,
    /// How far it reaches, in metres.
    pub range: f64,
    /// 1 is a lamp, and 0 is off.
    pub strength: f64,
    /// Where it is on the body.
    pub offset: Vector,
    /// How much of its strength comes and goes, from 0 to 1.
    pub flicker: f64,
}

/// A look that holds while a visible field passes a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The field.
    pub field: String,
    /// What it must be.
    pub test: Test,
    /// What is laid over the entity's look meanwhile.
    pub look: Look,
    /// The clip that loops meanwhile.
    pub clip: Option<String>,
    /// What plays as the state begins. Its last pose holds until the state ends.
    pub play: Option<Timeline>,
}

/// What a [`State`] asks of its field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// Neither nil nor false.
    Truthy,
    /// This value.
    Is(Value),
    /// A number above the first, if there is one, and below the second, if there is one.
    Between(Option<f64>, Option<f64>),
}

impl Test {
    /// Whether a field with this value passes.
    pub fn holds(&self, value: &Value) -> bool {
        match self {
            Self::Truthy => !matches!(value, Value::Nil | Value::Boolean(false)),
            Self::Is(wanted) => {
                wanted == value || wanted.number().is_some_and(|it| Some(it) == value.number())
            }
            Self::Between(above, below) => value.number().is_some_and(|number| {
                above.is_none_or(|least| number > least) && below.is_none_or(|most| number < most)
            }),
        }
    }
}

/// A visible field, shown to its entity's player as a bar or a readout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    /// The field.
    pub field: String,
    /// What the player reads.
    pub label: String,
    /// A number, or the name of the field that holds one: where the bar is full. Nil for a readout.
    pub max: Value,
    /// The bar's colour.
    pub color: Option<Color>,
    /// Whether it is also drawn above the entity, for all who see the field.
    pub overhead: bool,
}

/// The choices in the avatar maker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wardrobe {
    /// The tints.
    pub colors: Vec<Color>,
    /// For each part's name, the choices by their names.
    pub parts: BTreeMap<String, BTreeMap<String, Part>>,
}

/// Timelines, sounds and lines that one entity plays at once. Past it the oldest is dropped.
pub const MAX_PLAYING: usize = 32;
/// How long a timeline is kept after its end, so that even one with no length reaches those in view.
pub const LINGER: Duration = Duration::from_secs(1);

/// All that the rules show of one entity besides its fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outward {
    /// Its account's name or, while that is hidden, its alias, if it is an avatar.
    pub name: Option<String>,
    /// When its player's mute ends, or has ended.
    pub muted_until: Option<Time>,
    /// What is laid over its type's look.
    pub look: Look,
    /// What it has been told to play, oldest first. Some may have ended.
    pub playing: Vec<Playing>,
    /// The timed verb that it is in.
    pub busy: Option<Busy>,
}

impl Outward {
    /// What has begun to play since `before`, if nothing else has changed. What has ended is no news.
    pub fn begun_since(&self, before: &Self) -> Option<Vec<Playing>> {
        let is_new = |new: &&Playing| {
            !before.playing.iter().any(|old| (old.number, old.began) == (new.number, new.began))
        };
        let same = (&self.name, &self.look, &self.busy) == (&before.name, &before.look, &before.busy);
        same.then(|| self.playing.iter().filter(is_new).cloned().collect())
    }

    /// Adds what has begun to play, and drops what the rules have dropped by then.
    pub fn begin(&mut self, begun: Vec<Playing>) {
        let Some(now) = begun.last().map(|playing| playing.began) else { return };
        self.playing
            .retain(|old| now.seconds_after(old.began) < old.timeline.seconds() + LINGER.as_secs_f64());
        self.playing.extend(begun);
        self.playing.drain(..self.playing.len().saturating_sub(MAX_PLAYING));
    }
}

/// One playing of a timeline. A client that hears of it late joins it midway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Playing {
    /// With `began`, tells it from the entity's other playings.
    pub number: u64,
    /// When it began.
    pub began: Time,
    /// What plays.
    pub timeline: Arc<Timeline>,
}

/// A timed verb in progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Busy {
    /// The entity whose verb it is.
    pub target: EntityId,
    /// The verb's name.
    pub verb: String,
    /// What the player reads.
    pub label: String,
    /// When it began, or when the actor began to wait for others.
    pub began: Time,
    /// When it ends; nothing while it waits for others.
    pub ends: Option<Time>,
    /// What the actor plays meanwhile, over and over.
    pub animation: Option<Arc<Timeline>>,
}

/// A world's sky, light and music. What is absent is the client's own daylight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Atmosphere {
    /// The sky overhead.
    pub sky: Option<Color>,
    /// The sky at the horizon.
    pub horizon: Option<Color>,
    /// The fog's colour, and the distances at which it begins and hides everything.
    pub fog: Option<(Color, f64, f64)>,
    /// The way that the sun shines.
    pub sun_direction: Option<Vector>,
    /// The sun's colour and strength, where 1 is daylight.
    pub sun: Option<(Color, f64)>,
    /// The colour and strength of the light that comes from everywhere, where 1 is daylight's.
    pub ambient: Option<(Color, f64)>,
    /// The endless floor.
    pub ground: Option<Color>,
    /// A sound that loops, from no direction.
    pub music: Option<String>,
}
