//! What the rules have asked of each player's camera.

use std::sync::Arc;

use dee_model::camera::CameraSettings;
use dee_model::ids::EntityId;
use dee_model::look::{PLAYBACK_LINGER, Playback};
use dee_model::time::Time;
use dee_model::timeline::Timeline;
use dee_store::RowKind;

use super::table::{Row, Table};
use super::undo::UndoLog;

impl Row for CameraSettings {
    const KIND: RowKind = RowKind::Camera;
    type Index = ();
}

/// A camera's latest timeline. It is kept once it has ended, for its number.
impl Row for Playback {
    const KIND: RowKind = RowKind::CameraPlayback;
    type Index = ();
}

#[derive(Default)]
pub(crate) struct Cameras {
    pub(super) settings: Table<CameraSettings>,
    pub(super) playbacks: Table<Playback>,
}

impl Cameras {
    /// What is laid over the camera of an avatar's type.
    pub(crate) fn settings(&self, avatar: EntityId) -> CameraSettings {
        self.settings.of(avatar).copied().unwrap_or_default()
    }

    pub(crate) fn set(&mut self, undo: &mut UndoLog, avatar: EntityId, settings: CameraSettings) {
        if settings != self.settings(avatar) {
            self.settings.set(
                undo,
                (avatar.0, 0),
                Some(settings).filter(|it| *it != CameraSettings::default()),
            );
        }
    }

    /// The timeline that a camera is playing, or has only just played.
    pub(crate) fn playing(&self, now: Time, avatar: EntityId) -> Option<&Playback> {
        let linger_s = PLAYBACK_LINGER.as_secs_f64();
        self.playbacks.of(avatar).filter(|it| now.seconds_after(it.began) < it.timeline.seconds() + linger_s)
    }

    /// Starts a timeline, in place of any other.
    pub(crate) fn play(&mut self, undo: &mut UndoLog, now: Time, avatar: EntityId, timeline: Timeline) {
        let number = self.playbacks.of(avatar).map_or(0, |last| last.number + 1);
        self.playbacks.set(
            undo,
            (avatar.0, 0),
            Some(Playback { number, began: now, timeline: Arc::new(timeline) }),
        );
    }
}
