//! What all drawables of one type share, and a drawable's look as it is resolved from that.
//!
//! Nothing of a type is copied for each of its entities, or a small message could take any amount of memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use dee_model::catalog::Dynamic;
use dee_model::color::Color;
use dee_model::look::{Light, Look, Part, Visual};
use dee_model::space::Vector;

use super::timeline::{TimelineSteps, steps_of};

pub(super) struct TypeVisuals {
    pub(super) visual: Visual,
    pub(super) dynamic: Option<Dynamic>,
    pub(super) sound: Option<Arc<str>>,
    /// What each state plays as it begins.
    pub(super) states: Vec<Option<TimelineSteps>>,
    pub(super) emotes: BTreeMap<String, TimelineSteps>,
}

impl TypeVisuals {
    pub(super) fn new(visual: &Visual, dynamic: Option<&Dynamic>) -> Self {
        Self {
            visual: visual.clone(),
            dynamic: dynamic.cloned(),
            sound: visual.sound.as_deref().map(Arc::from),
            states: visual.states.iter().map(|state| state.play.as_ref().map(steps_of)).collect(),
            emotes: visual.emotes.iter().map(|(name, timeline)| (name.clone(), steps_of(timeline))).collect(),
        }
    }
}

/// The result of laying looks one over another.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ResolvedLook<'a> {
    pub(super) color: Option<Color>,
    pub(super) model: Option<&'a str>,
    pub(super) scale: Option<Vector>,
    pub(super) parts: BTreeMap<&'a str, &'a Part>,
}

impl<'a> ResolvedLook<'a> {
    /// A later layer wins. The light is returned apart, since it can change without the meshes being rebuilt.
    pub(super) fn of(layers: impl Iterator<Item = &'a Look>) -> (Self, Option<Light>) {
        let (mut resolved_look, mut light) = (Self::default(), None);
        for look in layers {
            resolved_look.color = look.color.or(resolved_look.color);
            resolved_look.model = look.model.as_deref().or(resolved_look.model);
            resolved_look.scale = look.scale.or(resolved_look.scale);
            light = look.light.or(light);
            for (name, part) in &look.parts {
                _ = match part {
                    Some(part) => resolved_look.parts.insert(name, part),
                    None => resolved_look.parts.remove(&**name),
                };
            }
        }
        (resolved_look, light)
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &'a str> {
        self.model.into_iter().chain(self.parts.values().filter_map(|part| part.model.as_deref()))
    }
}
