//! What the rules show of an entity besides its fields: its own look, what it plays and what it is busy with.

use std::sync::Arc;
use std::time::Duration;

use dee_model::ids::EntityId;
use dee_model::look::{Look, MAX_PLAYING, PLAYBACK_LINGER, Playback, TimedVerbState, Visual, VisualState};
use dee_model::time::Time;
use dee_model::timeline::Timeline;
use serde::{Deserialize, Serialize};

use super::State;
use super::doings::Doing;
use super::ledger::Entry;
use crate::accounts::{NameMask, alias};
use crate::limits::{MAX_PARTS, MAX_SECONDS};

impl Entry for Look {}

/// A timeline that an entity is playing.
#[derive(Serialize, Deserialize)]
pub(crate) struct Played {
    began: Time,
    pub(crate) timeline: Arc<Timeline>,
}

impl Entry for Played {
    fn due(&self) -> Option<Time> {
        let length = Duration::try_from_secs_f64(self.timeline.seconds().min(MAX_SECONDS));
        Some(self.began + length.unwrap_or_default() + PLAYBACK_LINGER)
    }
}

impl State {
    /// Changes what is laid over the look of an entity's type. `change` is given that, and the type's visual.
    pub(crate) fn change_look(
        &mut self,
        id: EntityId,
        change: impl FnOnce(&Look, Option<&Visual>) -> Result<Look, String>,
    ) -> Result<(), String> {
        self.living(id)?;
        let old = self.entry_of::<Look>(id);
        let look = change(old.unwrap_or(&Look::default()), self.visual(id))?;
        if look.parts.len() > MAX_PARTS {
            return Err(format!("{} would be over the limit of {MAX_PARTS} parts", self.describe(id)));
        }
        let look = Some(look).filter(|look| *look != Look::default());
        if look.as_ref() != old {
            self.enter((id.0, 0), look);
        }
        Ok(())
    }

    pub(crate) fn play(&mut self, id: EntityId, timeline: Timeline) -> Result<(), String> {
        self.living(id)?;
        self.append(id.0, Played { began: self.now, timeline: Arc::new(timeline) });
        if let Some(oldest) = { self.entries::<Played>(id.0).nth_back(MAX_PLAYING).map(|(number, _)| number) }
        {
            self.enter::<Played>((id.0, oldest), None);
        }
        Ok(())
    }

    pub(crate) fn visual(&self, id: EntityId) -> Option<&Visual> {
        self.blueprint(id)?.declared.entity_type.visual.as_ref()
    }

    /// The model that an entity is drawn with, states aside.
    pub(crate) fn model(&self, id: EntityId) -> Option<&str> {
        let own = self.entry_of::<Look>(id).and_then(|look| look.model.as_deref());
        own.or_else(|| self.visual(id)?.look.model.as_deref())
    }

    /// What players read as an entity's name: its own label, or an avatar's account, or its type's label.
    pub(crate) fn shown_name(&self, id: EntityId) -> Result<Option<String>, String> {
        let entity = self.living(id)?;
        let own = self
            .public_label(id)
            .or_else(|| entity.name.as_deref().filter(|_| entity.avatar).map(str::to_owned));
        Ok(own.or_else(|| Some(self.blueprint(id)?.declared.entity_type.label())))
    }

    /// Its own label with no hidden name in it, or else its alias if it has one.
    fn public_label(&self, id: EntityId) -> Option<String> {
        let (Some(label), meant) = (self.label(id), [id]) else { return alias(self, id) };
        Some(NameMask::new(self, &meant, None).map_or(label.into(), |mask| mask.text(label)).into_owned())
    }

    /// An entity's own label, if it has one.
    pub(crate) fn label(&self, id: EntityId) -> Option<&str> {
        self.entry_of::<Look>(id)?.label.as_deref()
    }

    pub(crate) fn visual_state(&self, id: EntityId, any_name: bool) -> VisualState {
        let name =
            self.get(id).filter(|entity| entity.avatar || any_name).and_then(|entity| entity.name.as_deref());
        let playing = self.entries::<Played>(id.0).map(|(number, Played { began, timeline })| Playback {
            number,
            began: *began,
            timeline: timeline.clone(),
        });
        VisualState {
            name: alias(self, id).or_else(|| name.map(str::to_owned)),
            muted_until: self.muted_until(id),
            look: Look { label: self.public_label(id), ..self.entry_of(id).cloned().unwrap_or_default() },
            playing: playing.collect(),
            busy: self.doing(id).and_then(|doing| self.busy(doing)),
        }
    }

    fn busy(&self, doing: &Doing) -> Option<TimedVerbState> {
        let verb = self.verb(doing.target, &doing.verb)?;
        let animation = verb.timed.as_ref().and_then(|timed| timed.animation.clone());
        Some(TimedVerbState {
            target: doing.target,
            verb: verb.name.clone(),
            label: verb.label.clone(),
            began: doing.began,
            ends: doing.ends,
            animation: animation.filter(|_| doing.ends.is_some()),
        })
    }
}
