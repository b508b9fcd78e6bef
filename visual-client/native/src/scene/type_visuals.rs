//! What all actors of one type share, and an actor's look as it is read through that.
//!
//! Nothing of a type is copied for each of its entities, or a small message could take any amount of memory.

use std::collections::BTreeMap;

use dee_model::look::{Color, Light, Look, Part, Visual};
use dee_model::space::Vector;

use super::timeline::{Score, score};

pub(super) struct Role {
    pub(super) visual: Visual,
    /// What each state plays as it begins.
    pub(super) states: Vec<Option<Score>>,
    pub(super) emotes: BTreeMap<String, Score>,
}

impl Role {
    pub(super) fn new(visual: &Visual) -> Self {
        Self {
            visual: visual.clone(),
            states: visual.states.iter().map(|state| state.play.as_ref().map(score)).collect(),
            emotes: visual.emotes.iter().map(|(name, timeline)| (name.clone(), score(timeline))).collect(),
        }
    }
}

/// What a figure is built from: looks laid one over another.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Costume<'a> {
    pub(super) color: Option<Color>,
    pub(super) model: Option<&'a str>,
    pub(super) scale: Option<Vector>,
    pub(super) parts: BTreeMap<&'a str, &'a Part>,
}

impl<'a> Costume<'a> {
    /// A later layer wins. Gives the light too, which can change without the figure being built again.
    pub(super) fn of(layers: impl Iterator<Item = &'a Look>) -> (Self, Option<Light>) {
        let (mut costume, mut light) = (Self::default(), None);
        for look in layers {
            costume.color = look.color.or(costume.color);
            costume.model = look.model.as_deref().or(costume.model);
            costume.scale = look.scale.or(costume.scale);
            light = look.light.or(light);
            for (name, part) in &look.parts {
                _ = match part {
                    Some(part) => costume.parts.insert(name, part),
                    None => costume.parts.remove(&**name),
                };
            }
        }
        (costume, light)
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &'a str> {
        self.model.into_iter().chain(self.parts.values().filter_map(|part| part.model.as_deref()))
    }
}
