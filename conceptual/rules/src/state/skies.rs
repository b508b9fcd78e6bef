//! What the rules have made of each world's look, and its time of day.

use std::mem;

use dee_model::catalog::World;
use dee_model::ids::WorldId;
use dee_model::look::Atmosphere;
use dee_model::sky::{DayClock, WorldLook};
use dee_model::time::Time;
use dee_store::RowKind;
use serde::{Deserialize, Serialize};

use super::entities::Entities;
use super::table::{Row, RowId, Table};
use super::undo::UndoLog;

/// Keyed by its world. A world whose sun stands still has none until the rules change something.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Sky {
    look: WorldLook,
    /// The settings that the clock was set under, so that a change to them is noticed, even across a restart.
    day_length: Option<f64>,
    start_hour: f64,
}

impl Row for Sky {
    const KIND: RowKind = RowKind::Sky;
    type Index = ();

    fn is_valid(&self, entities: &Entities, (world, _): RowId) -> bool {
        entities.schema().has_numbered(WorldId(world))
    }
}

/// Each method takes a world's id and its settings, which an instance shares with its template.
#[derive(Default)]
pub(crate) struct Skies {
    pub(super) table: Table<Sky>,
}

impl Skies {
    pub(crate) fn look(&self, world: WorldId, settings: &World) -> WorldLook {
        let clock = DayClock { at: Time::default(), hour: settings.start_hour };
        let stored = self.table.get((world.0, 0)).map(|sky| sky.look.clone());
        stored.unwrap_or_else(|| WorldLook { clock, ..WorldLook::default() })
    }

    /// The declared atmosphere, with what the rules have set laid over it.
    pub(crate) fn atmosphere(&self, world: WorldId, settings: &World) -> Atmosphere {
        settings.atmosphere.with(&self.look(world, settings).atmosphere)
    }

    pub(crate) fn hour(&self, world: WorldId, settings: &World, now: Time) -> f64 {
        self.look(world, settings).clock.hour(now, settings.day_length)
    }

    pub(crate) fn set_hour(&mut self, undo: &mut UndoLog, world: WorldId, settings: &World, clock: DayClock) {
        self.set(undo, world, settings, WorldLook { clock, ..self.look(world, settings) });
    }

    /// Lays more over a world's atmosphere, for clients to blend to from now.
    pub(crate) fn change(
        &mut self,
        undo: &mut UndoLog,
        (world, settings): (WorldId, &World),
        change: &Atmosphere,
        (now, seconds): (Time, f64),
    ) {
        let mut look = self.look(world, settings);
        // Silence is an empty name, which has to be kept in order to hide the declared music.
        let music = change.music.as_ref().or(look.atmosphere.music.as_ref()).cloned();
        let atmosphere = Atmosphere { music, ..look.atmosphere.with(change) };
        if atmosphere != look.atmosphere {
            let previous = mem::replace(&mut look.atmosphere, atmosphere);
            self.set(undo, world, settings, WorldLook { previous, began: now, seconds, ..look });
        }
    }

    /// Starts a new world's day, or follows a change of settings. A new `day_length` goes on from the hour that it is,
    /// and a new `start_hour` sets the clock.
    pub(crate) fn follow_settings(
        &mut self,
        undo: &mut UndoLog,
        world: WorldId,
        settings: &World,
        now: Time,
    ) {
        let hour = match self.table.get((world.0, 0)) {
            None => settings.day_length.map(|_| settings.start_hour),
            Some(sky) if sky.start_hour != settings.start_hour => Some(settings.start_hour),
            Some(sky) => {
                (sky.day_length != settings.day_length).then(|| sky.look.clock.hour(now, sky.day_length))
            }
        };
        if let Some(hour) = hour {
            self.set_hour(undo, world, settings, DayClock { at: now, hour });
        }
    }

    fn set(&mut self, undo: &mut UndoLog, world: WorldId, settings: &World, look: WorldLook) {
        let World { day_length, start_hour, .. } = *settings;
        self.table.set(undo, (world.0, 0), Some(Sky { look, day_length, start_hour }));
    }
}
