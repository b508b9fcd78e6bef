//! Decides what is heard in each frame: the world's music, and entities' sounds from where they are.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use dee_model::catalog::Catalog;
use dee_model::ids::EntityId;
use dee_model::space::Vector;
use glam::{Quat, Vec2, Vec3};
use rustc_hash::FxBuildHasher;

use crate::assets::{AssetLibrary, LoadState, SoundId};
use crate::frame::Frame;
use crate::sort;
use crate::transform::{Transform, narrow};

/// The most sounds that are heard at once. The quietest are left out.
pub const MAX_VOICES: usize = 32;
/// The most sounds that play once and are followed. Past it, the oldest is dropped.
const MAX_ONE_SHOTS: usize = 2 * MAX_VOICES;
/// A sound is at its full volume this near, and half of it twice as far away.
const NEAR_M: f32 = 4.0;
/// By here it has faded to nothing.
const MAX_AUDIBLE_M: f32 = 60.0;
/// Sounds up to this size are fetched before they are played, since they would be over before they had come.
const SHORT_SOUND_BYTES: u32 = 128 << 10;
/// The most of those.
const MAX_SHORT_SOUNDS: usize = 64;
/// A sound that could not begin within this of its time begins partway through.
const GRACE_S: f64 = 0.3;
/// How long a sound waits for its file.
const MAX_WAIT_S: f64 = 60.0;
/// Music is fetched as if it were this far away, and short sounds after it.
const MUSIC_M: f32 = 150.0;
/// Set in the key of every loop, so that none is the key of a sound that plays once.
const LOOP_KEYS: u64 = 1 << 63;

/// A sound that should be heard now. A host starts one whose key is new, and fades out one that is no longer listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Voice {
    /// Identifies the voice from one frame to the next.
    pub key: u64,
    pub sound: SoundId,
    /// How far into it to begin, if it has not begun. For a loop this may be more than its length.
    pub start_s: f64,
    pub looped: bool,
    /// What multiplies the left and the right channel.
    pub gains: Vec2,
}

/// The player's settings, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volumes {
    pub master: f32,
    pub music: f32,
}

/// A sound that plays once.
struct OneShot {
    key: u64,
    name: String,
    volume: f32,
    /// The second on the frame clock at which it began, or should have.
    began_s: f64,
    source: (EntityId, Vector),
}

/// A sound that goes round and round, in this frame.
struct Loop {
    name: Arc<str>,
    seed: u64,
    distance_m: f32,
    gains: Vec2,
}

#[derive(Clone, Copy, Default)]
struct Listener {
    position: Vector,
    /// Turns the world's directions into the listener's.
    turn: Quat,
}

impl Listener {
    fn gains(&self, position: Vector) -> Vec2 {
        gains(self.turn * narrow(position - self.position))
    }
}

#[derive(Default)]
pub struct Audio {
    listener: Listener,
    now_s: f64,
    one_shots: VecDeque<OneShot>,
    count: u64,
    loops: Vec<Loop>,
    /// The names of a catalog's short sounds.
    short_sounds: (Arc<Catalog>, Vec<String>),
    voices: Vec<Voice>,
}

impl Audio {
    /// Loudest first.
    pub fn voices(&self) -> &[Voice] {
        &self.voices
    }

    /// Chooses this frame's voices, from what the scene has played.
    pub fn mix(&mut self, frame: &Frame, volumes: Volumes, assets: &mut AssetLibrary) {
        self.voices.clear();
        self.request_short_sounds(&frame.catalog, assets);
        self.add_music(frame, volumes, assets);
        for Loop { name, seed, distance_m, gains } in self.loops.drain(..) {
            self.voices.extend(loop_voice(&name, seed, distance_m, gains, assets));
        }
        self.add_one_shots(frame, assets);
        self.voices.iter_mut().for_each(|voice| voice.gains *= volumes.master);
        self.voices.retain(|voice| voice.gains.max_element() > 0.0);
        sort::by_rank(&mut self.voices, |voice| -voice.gains.length_squared());
        self.voices.truncate(MAX_VOICES);
    }

    /// Starts a frame.
    pub(crate) fn listen(&mut self, frame: &Frame, camera: &Transform) {
        // The ears are the avatar's, however far back the camera is, but left and right are the picture's.
        let position = frame.avatar.map_or(frame.global(camera.translation), |avatar| avatar.pose.position);
        self.listener = Listener { position, turn: camera.rotation.inverse() };
        self.now_s = frame.elapsed.as_secs_f64();
        self.loops.clear();
    }

    /// Plays a sound once, from `late_s` into it, following an entity.
    pub(crate) fn play(&mut self, name: &str, volume: f32, late_s: f64, source: (EntityId, Vector)) {
        if self.listener.gains(source.1) != Vec2::ZERO {
            self.count += 1;
            self.one_shots.truncate(MAX_ONE_SHOTS - 1);
            let began_s = self.now_s - late_s;
            self.one_shots.push_front(OneShot {
                key: self.count,
                name: name.into(),
                volume,
                began_s,
                source,
            });
        }
    }

    /// Keeps an entity's loop going for this frame.
    pub(crate) fn play_loop(&mut self, name: &Arc<str>, source: EntityId, position: Vector) {
        let gains = self.listener.gains(position);
        if gains != Vec2::ZERO {
            let distance_m = (position - self.listener.position).norm() as f32;
            self.loops.push(Loop { name: name.clone(), seed: source.0, distance_m, gains });
        }
    }

    /// The world's music, and that which it is fading from.
    fn add_music(&mut self, frame: &Frame, volumes: Volumes, assets: &mut AssetLibrary) {
        let Some(world) = frame.world.as_ref().filter(|_| volumes.music * volumes.master > 0.0) else {
            return;
        };
        let [old, new] = [&frame.world_look.previous, &frame.world_look.atmosphere].map(|over| {
            over.music.as_ref().or(world.atmosphere.music.as_ref()).filter(|name| !name.is_empty())
        });
        let share = if old == new { 1.0 } else { frame.look_share() };
        for (name, share) in [(old, 1.0 - share), (new, share)] {
            if let Some(name) = name.filter(|_| share > 0.0) {
                // Two tunes are as loud together as one if the squares of their gains add up to 1.
                self.voices.extend(loop_voice(
                    name,
                    0,
                    MUSIC_M,
                    Vec2::splat(volumes.music * share.sqrt()),
                    assets,
                ));
            }
        }
    }

    fn add_one_shots(&mut self, frame: &Frame, assets: &mut AssetLibrary) {
        self.one_shots.retain_mut(|shot| {
            let (age_s, (id, position)) = (self.now_s - shot.began_s, &mut shot.source);
            *position = frame.body(*id).map_or(*position, |body| body.pose.position);
            match assets.sound(&shot.name, 0.0) {
                LoadState::Ready(sound) if age_s < sound.seconds() + GRACE_S => {
                    let start_s = if age_s > GRACE_S { age_s } else { 0.0 };
                    let gains = self.listener.gains(*position) * shot.volume;
                    self.voices.push(Voice {
                        key: shot.key,
                        sound: sound.id(),
                        start_s,
                        looped: false,
                        gains,
                    });
                    true
                }
                state => matches!(state, LoadState::Loading) && age_s < MAX_WAIT_S && frame.world.is_some(),
            }
        });
    }

    fn request_short_sounds(&mut self, catalog: &Arc<Catalog>, assets: &mut AssetLibrary) {
        if !Arc::ptr_eq(&self.short_sounds.0, catalog) {
            let is_sound =
                |name: &str| [".wav", ".ogg"].iter().any(|end| name.to_ascii_lowercase().ends_with(end));
            let short = catalog
                .assets
                .iter()
                .filter(|(name, asset)| is_sound(name) && asset.bytes <= SHORT_SOUND_BYTES);
            self.short_sounds =
                (catalog.clone(), short.map(|(name, _)| name.clone()).take(MAX_SHORT_SOUNDS).collect());
        }
        for name in &self.short_sounds.1 {
            assets.sound(name, 2.0 * MUSIC_M);
        }
    }
}

/// `None` until the sound has loaded.
fn loop_voice(
    name: &str,
    seed: u64,
    distance_m: f32,
    gains: Vec2,
    assets: &mut AssetLibrary,
) -> Option<Voice> {
    let LoadState::Ready(sound) = assets.sound(name, distance_m) else { return None };
    // Each is at its own place in the loop, or a row of torches would sound as one.
    let start_s = (seed % 97) as f64 * 0.37;
    let key = FxBuildHasher.hash_one((sound.id(), seed)) | LOOP_KEYS;
    Some(Voice { key, sound: sound.id(), start_s, looped: true, gains })
}

/// How loud, to the left and the right, something is at this offset from the listener, with x to their right.
fn gains(offset: Vec3) -> Vec2 {
    let distance_m = offset.length();
    let loudness = (NEAR_M / distance_m).min(1.0) * (2.0 - 2.0 * distance_m / MAX_AUDIBLE_M).clamp(0.0, 1.0);
    // The far ear always hears a little, and what is very near is in both.
    let side = 0.8 * offset.x / distance_m.max(1.5);
    Vec2::new(1.0 - side, 1.0 + side).normalize() * loudness
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_comes_from_its_side_and_fades_with_distance() {
        let tenths = |offset| (gains(offset) * 10.0).round();
        assert_eq!(tenths(Vec3::X * 3.0), Vec2::new(1.0, 10.0));
        assert_eq!(tenths(Vec3::X * -3.0), Vec2::new(10.0, 1.0));
        assert_eq!(tenths(Vec3::Z * -4.0), Vec2::splat(7.0));
        assert_eq!(tenths(Vec3::Z * -14.0), Vec2::splat(2.0));
        assert_eq!(gains(Vec3::Z * -61.0), Vec2::ZERO);
    }
}
