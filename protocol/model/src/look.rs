//! The visual representative: how a type of entity looks, and what the rules change of one entity's look.
//!
//! A [`Look`] is stored as a MessagePack array, so a new field goes last, with `#[serde(default)]`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::camera::CameraSettings;
use crate::catalog::Shape;
use crate::color::Color;
use crate::ids::EntityId;
use crate::sky::Weather;
use crate::space::Vector;
use crate::time::Time;
use crate::timeline::{Emitter, Timeline};
use crate::value::Value;
use crate::widget::Widget;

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
    /// The model that is drawn, turning, at each of its wheels. It has a radius of 1 m and its axle along x.
    pub wheel: Option<String>,
    /// Looks that are bound to visible fields or to modes. A later one wins.
    pub states: Vec<LookState>,
    /// The meters that its own player sees.
    pub hud: Vec<Meter>,
    /// What its player can show to others without the rules.
    pub emotes: BTreeMap<String, Timeline>,
    /// What the avatar maker offers.
    pub wardrobe: Wardrobe,
    /// Its player's camera, unless the rules say otherwise.
    pub camera: CameraSettings,
}

/// The part of a visual that can differ from entity to entity. What is absent is left as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// A shape's colour, or a model's tint.
    pub color: Option<Color>,
    pub model: Option<String>,
    pub scale: Option<Vector>,
    /// Attachments, by name. `None` removes the part of that name from the look underneath.
    pub parts: BTreeMap<String, Option<Part>>,
    pub light: Option<Light>,
    /// What players read as its name.
    pub label: Option<String>,
    /// The screen that is shown above it to everyone. An empty name removes the one underneath.
    #[serde(default)]
    pub sign: Option<String>,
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
            sign: over.sign.as_ref().or(self.sign.as_ref()).cloned(),
        }
    }

    pub fn models(&self) -> impl Iterator<Item = &str> {
        let parts = self.parts.values().flatten().filter_map(|part| part.model.as_deref());
        self.model.as_deref().into_iter().chain(parts)
    }
}

/// Something attached to an entity, or to one of its model's bones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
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
    pub scale: Vector,
}

/// A point light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Light {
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

/// A look that applies while a visible field passes a test, or while its body is in a mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookState {
    pub when: StateCondition,
    /// What is laid over the entity's look meanwhile.
    pub look: Look,
    /// The clip that loops meanwhile.
    pub clip: Option<String>,
    /// What plays as the state begins. Its last pose holds until the state ends.
    pub play: Option<Timeline>,
    /// The gaits meanwhile, in place of the visual's, if there are any.
    pub gaits: Vec<(String, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StateCondition {
    /// The field of this name passes the test.
    Field(String, FieldTest),
    /// The body is in the mode of this name: one that it declares, "swim", "climb" or [`SEATED_MODE`].
    Mode(String),
}

/// The mode that a look is in while its body is in a seat.
pub const SEATED_MODE: &str = "sit";

/// A [`LookState`]'s condition on its field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldTest {
    /// Neither nil nor false.
    Truthy,
    Is(Value),
    /// A number above the first, if there is one, and below the second, if there is one.
    Between(Option<f64>, Option<f64>),
}

impl FieldTest {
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
    pub field: String,
    pub label: String,
    /// A number, or the name of the field that holds one: where the bar is full. Nil for a readout.
    pub max: Value,
    pub color: Option<Color>,
    /// Whether it is also drawn above the entity, for all who see the field.
    pub overhead: bool,
}

/// The choices in the avatar maker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wardrobe {
    pub colors: Vec<Color>,
    /// For each part's name, the choices by their names.
    pub parts: BTreeMap<String, BTreeMap<String, Part>>,
}

/// Timelines, sounds and lines that one entity plays at once. Past it the oldest is dropped.
pub const MAX_PLAYING: usize = 32;
/// How long a timeline is kept after its end, so that even one with no length reaches those in view.
pub const PLAYBACK_LINGER: Duration = Duration::from_secs(1);

/// Everything that clients are shown of one entity, besides its fields and motion.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VisualState {
    /// Its account's name or, while that is hidden, its alias, if it is an avatar.
    pub name: Option<String>,
    /// When its player's mute ends, or has ended.
    pub muted_until: Option<Time>,
    /// What is laid over its type's look.
    pub look: Look,
    /// What it has been told to play, oldest first. Some may have ended.
    pub playing: Vec<Playback>,
    /// The timed verb that it is in.
    pub busy: Option<TimedVerbState>,
    /// Its sign, as last drawn.
    pub sign: Option<Arc<Widget>>,
}

impl VisualState {
    /// The playbacks that have begun since `before`, or `None` if anything else has changed. Ended ones are ignored.
    pub fn begun_since(&self, before: &Self) -> Option<Vec<Playback>> {
        let is_new = |new: &&Playback| {
            !before.playing.iter().any(|old| (old.number, old.began) == (new.number, new.began))
        };
        let same = (&self.name, &self.look, &self.busy, &self.sign)
            == (&before.name, &before.look, &before.busy, &before.sign);
        same.then(|| self.playing.iter().filter(is_new).cloned().collect())
    }

    /// Adds new playbacks, and drops those that the rules have dropped by then.
    pub fn begin(&mut self, begun: Vec<Playback>) {
        let Some(now) = begun.last().map(|playing| playing.began) else { return };
        self.playing.retain(|old| {
            now.seconds_after(old.began) < old.timeline.seconds() + PLAYBACK_LINGER.as_secs_f64()
        });
        self.playing.extend(begun);
        self.playing.drain(..self.playing.len().saturating_sub(MAX_PLAYING));
    }
}

/// One playback of a timeline. A client that hears of it late joins it midway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// With `began`, identifies it among the entity's playbacks.
    pub number: u64,
    pub began: Time,
    pub timeline: Arc<Timeline>,
}

/// A timed verb in progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedVerbState {
    /// The entity whose verb it is.
    pub target: EntityId,
    pub verb: String,
    pub label: String,
    /// When it began, or when the actor began to wait for others.
    pub began: Time,
    /// `None` while it waits for other actors.
    pub ends: Option<Time>,
    /// What the actor plays meanwhile, over and over.
    pub animation: Option<Arc<Timeline>>,
}

/// A world's sky, light and music. What is absent is the client's own daylight.
///
/// It is stored, so a new field goes last, with `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Atmosphere {
    pub sky: Option<Color>,
    pub horizon: Option<Color>,
    /// The fog's colour, and the distances at which it begins and hides everything.
    pub fog: Option<(Color, f64, f64)>,
    /// The way that the sun shines.
    pub sun_direction: Option<Vector>,
    /// The sun's colour and strength, where 1 is daylight.
    pub sun: Option<(Color, f64)>,
    /// The colour and strength of the light that comes from everywhere, where 1 is daylight's.
    pub ambient: Option<(Color, f64)>,
    pub ground: Option<Color>,
    /// A sound that loops, from no direction.
    pub music: Option<String>,
    pub weather: Option<Weather>,
}

impl Atmosphere {
    /// This atmosphere with another laid over it. Music with an empty name is silence.
    pub fn with(&self, over: &Self) -> Self {
        Self {
            sky: over.sky.or(self.sky),
            horizon: over.horizon.or(self.horizon),
            fog: over.fog.or(self.fog),
            sun_direction: over.sun_direction.or(self.sun_direction),
            sun: over.sun.or(self.sun),
            ambient: over.ambient.or(self.ambient),
            ground: over.ground.or(self.ground),
            music: over.music.as_ref().or(self.music.as_ref()).filter(|name| !name.is_empty()).cloned(),
            weather: over.weather.or(self.weather),
        }
    }
}
