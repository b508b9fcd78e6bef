//! What the rules show of an entity besides its fields: its own look, and the timelines that it is playing.

use std::sync::Arc;
use std::time::Duration;

use dee_accounts::{AccountReader, NameMask};
use dee_model::ids::EntityId;
use dee_model::look::{Look, MAX_PLAYING, PLAYBACK_LINGER, Playback, Visual, VisualState};
use dee_model::time::Time;
use dee_model::timeline::Timeline;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::error::RuleError;
use super::table::{Row, RowId, Table};
use super::timed_actions::TimedActions;
use super::undo::UndoLog;
use crate::limits::{MAX_PARTS, MAX_SECONDS};

impl Row for Look {
    const KIND: RowKind = RowKind::Look;
    type Index = ();
}

/// Keyed by the entity, and a rising number.
#[derive(Serialize, Deserialize)]
pub(super) struct PlayingTimeline {
    began: Time,
    timeline: Arc<Timeline>,
}

impl Row for PlayingTimeline {
    const KIND: RowKind = RowKind::Playback;
    type Index = ();

    fn due(&self) -> Option<Time> {
        let length = Duration::try_from_secs_f64(self.timeline.seconds().min(MAX_SECONDS));
        Some(self.began + length.unwrap_or_default() + PLAYBACK_LINGER)
    }
}

#[derive(Default)]
pub(crate) struct Looks {
    pub(super) looks: Table<Look>,
    pub(super) timelines: Table<PlayingTimeline>,
}

impl Looks {
    /// What an entity lays over the look of its type.
    pub(crate) fn get(&self, id: EntityId) -> Option<&Look> {
        self.looks.of(id)
    }

    pub(crate) fn label(&self, id: EntityId) -> Option<&str> {
        self.get(id)?.label.as_deref()
    }

    /// The name of the screen that is shown above an entity.
    pub(crate) fn sign<'a>(&'a self, entities: &'a Entities, id: EntityId) -> Option<&'a str> {
        let own = self.get(id).and_then(|look| look.sign.as_deref());
        own.or_else(|| entities.visual(id)?.look.sign.as_deref()).filter(|name| !name.is_empty())
    }

    pub(crate) fn timeline(&self, id: EntityId, number: u64) -> Option<&Timeline> {
        self.timelines.get((id.0, number)).map(|playing| &*playing.timeline)
    }

    /// The model that an entity is drawn with, states aside.
    pub(crate) fn model<'a>(&'a self, entities: &'a Entities, id: EntityId) -> Option<&'a str> {
        let own = self.get(id).and_then(|look| look.model.as_deref());
        own.or_else(|| entities.visual(id)?.look.model.as_deref())
    }

    /// What players read as an entity's name: its own label, or an avatar's account, or its type's label.
    pub(crate) fn shown_name(
        &self,
        entities: &Entities,
        accounts: AccountReader<Entities>,
        id: EntityId,
    ) -> Result<Option<String>, RuleError> {
        entities.require(id)?;
        let own = self.public_label(accounts, id).or_else(|| entities.account_of(id).map(str::to_owned));
        Ok(own.or_else(|| Some(entities.blueprint(id)?.declared.entity_type.label())))
    }

    /// All that gateways are told of how an entity appears. Unless `any_name`, only an avatar's name is included.
    pub(crate) fn visual_state(
        &self,
        entities: &Entities,
        accounts: AccountReader<Entities>,
        actions: &TimedActions,
        id: EntityId,
        any_name: bool,
    ) -> VisualState {
        let name = entities.get(id).filter(|it| it.avatar || any_name).and_then(|it| it.name.as_deref());
        let playing = self.timelines.all_of(id).map(|(number, playing)| Playback {
            number,
            began: playing.began,
            timeline: playing.timeline.clone(),
        });
        VisualState {
            sign: None,
            name: accounts.alias(id).or_else(|| name.map(str::to_owned)),
            muted_until: accounts.muted_until(id),
            look: Look {
                label: self.public_label(accounts, id),
                ..self.get(id).cloned().unwrap_or_default()
            },
            playing: playing.collect(),
            busy: actions.busy(entities, id),
        }
    }

    /// An entity's own label with no hidden name in it, or else its alias if it has one.
    fn public_label(&self, accounts: AccountReader<Entities>, id: EntityId) -> Option<String> {
        let (Some(label), mentioned) = (self.label(id), [id]) else { return accounts.alias(id) };
        Some(NameMask::new(accounts, &mentioned, None).map_or(label.into(), |it| it.text(label)).into_owned())
    }

    /// Changes an entity's own look. `change` is given that, and its type's visual.
    pub(crate) fn change(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        id: EntityId,
        change: impl FnOnce(&Look, Option<&Visual>) -> Result<Look, RuleError>,
    ) -> Result<(), RuleError> {
        entities.require(id)?;
        let old = self.get(id);
        let look = change(old.unwrap_or(&Look::default()), entities.visual(id))?;
        if look.parts.len() > MAX_PARTS {
            let entity = entities.describe(id);
            return Err(RuleError(format!("{entity} would be over the limit of {MAX_PARTS} parts")));
        }
        let look = Some(look).filter(|look| *look != Look::default());
        if look.as_ref() != old {
            self.looks.set(undo, (id.0, 0), look);
        }
        Ok(())
    }

    /// Starts a timeline, and drops the oldest if the entity has too many.
    pub(crate) fn play(
        &mut self,
        undo: &mut UndoLog,
        entities: &Entities,
        now: Time,
        id: EntityId,
        timeline: Timeline,
    ) -> Result<(), RuleError> {
        entities.require(id)?;
        self.timelines.append(undo, id, PlayingTimeline { began: now, timeline: Arc::new(timeline) });
        let oldest = self.timelines.all_of(id).nth_back(MAX_PLAYING).map(|(number, _)| number);
        if let Some(oldest) = oldest {
            self.timelines.set(undo, (id.0, oldest), None);
        }
        Ok(())
    }

    /// Removes a timeline that has ended, outside any transaction. The caller stores that.
    pub(crate) fn expire_timeline(&mut self, id: RowId) {
        self.timelines.replace(id, None);
    }
}
