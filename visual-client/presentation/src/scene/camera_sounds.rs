//! The sounds of the camera's timeline, which its player alone hears.

use dee_model::look::Playback;
use dee_model::time::Time;

use super::timeline::{AtEnd, Cue, TimelinePlayer, steps_of};
use crate::audio::Audio;
use crate::frame::Frame;

/// The timeline that is playing, with its number and when it began.
#[derive(Default)]
pub(super) struct CameraSounds(Option<((u64, Time), TimelinePlayer)>);

impl CameraSounds {
    pub(super) fn read(&mut self, latest: Option<&Playback>) {
        if latest.map(|it| (it.number, it.began)) != self.0.as_ref().map(|(identity, _)| *identity) {
            let player = |it: &Playback| TimelinePlayer::new(steps_of(&it.timeline), it.began, AtEnd::Undo);
            self.0 = latest.map(|it| ((it.number, it.began), player(it)));
        }
    }

    pub(super) fn play(&mut self, frame: &Frame, audio: &mut Audio) {
        let (Some((_, player)), Some(avatar)) = (&mut self.0, frame.avatar) else { return };
        player.cue(frame.now, |cue| {
            if let Cue::Sound(name, volume, late_s) = cue {
                audio.play(name, volume as f32, late_s, (avatar.id, avatar.pose.position));
            }
        });
    }
}
