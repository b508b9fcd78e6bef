//! What the rules and the zone tell one player alone: holdings, open windows, the camera and the weapon.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dee_client_protocol::message::HeldEntity;
use dee_model::camera::CameraSettings;
use dee_model::ids::EntityId;
use dee_model::interface::{Dialog, Panel};
use dee_model::locale::Language;
use dee_model::look::Playback;
use dee_model::time::Time;
use dee_model::weapon::Weapon;
use dee_model::widget::Screen;
use dee_model::widget_patch::WidgetPatch;

#[derive(Debug, Default)]
pub struct Personal {
    /// What the avatar holds, directly or not.
    pub held: BTreeMap<EntityId, HeldEntity>,
    pub dialog: Option<Dialog>,
    pub panel: Option<Panel>,
    /// The open screens, by name.
    pub screens: BTreeMap<String, Screen>,
    /// What the rules have laid over the camera of the avatar's type.
    pub camera: CameraSettings,
    /// The camera's latest timeline, which may have ended.
    pub camera_playback: Option<Playback>,
    /// What text is translated with. Events and labels come translated, and all else as it was written.
    pub language: Arc<Language>,
    /// The avatar's weapon, less the rounds that have been fired since the zone last said.
    pub weapon: Option<Weapon>,
    /// For each verb that is cooling down, when that began and when it ends, on the cluster clock.
    pub cooldowns: BTreeMap<(EntityId, String), (Time, Time)>,
    /// Rises whenever any of these changes.
    pub revision: u64,
    /// When the weapon can next fire, on the client's clock.
    ready_at: Time,
    /// The earliest instant that the next shot may say it saw, on the cluster clock.
    next_seen: Time,
}

impl Personal {
    /// Raises the revision, for a change that the caller then makes.
    pub(crate) fn revise(&mut self) -> &mut Self {
        self.revision += 1;
        self
    }

    /// After a welcome the server sends everything again, except the panel, which it does not store.
    pub(crate) fn reset(&mut self) {
        let (panel, ready_at, next_seen) = (self.panel.take(), self.ready_at, self.next_seen);
        *self = Self { revision: self.revision + 1, panel, ready_at, next_seen, ..Self::default() };
    }

    /// After a move the new gateway sends as much, except the language. A cut scene goes on.
    pub(crate) fn moved(&mut self) {
        let kept = (self.language.clone(), self.camera_playback.take());
        self.reset();
        (self.language, self.camera_playback) = kept;
    }

    pub(crate) fn set_screen(&mut self, name: String, screen: Option<Screen>) {
        match screen {
            Some(screen) => self.revise().screens.insert(name, screen),
            None => self.revise().screens.remove(&name),
        };
    }

    pub(crate) fn patch_screen(&mut self, name: &str, patches: Vec<WidgetPatch>) {
        let Some(screen) = self.revise().screens.get_mut(name) else { return };
        patches.into_iter().for_each(|patch| patch.apply(Arc::make_mut(&mut screen.root)));
    }

    pub(crate) fn start_cooldown(&mut self, now: Time, verb: (EntityId, String), until: Time) {
        self.revise().cooldowns.retain(|_, (_, ends)| *ends > now);
        self.cooldowns.insert(verb, (now, until));
    }

    /// Spends a round, if there is one and it is time, and returns the weapon and the instant that the shot saw.
    /// That is `drawn`, unless the estimate of the clock has stepped back: a zone takes close shots for cheating.
    pub(crate) fn fire(&mut self, now: Time, drawn: Time) -> Option<(&Weapon, Time)> {
        let weapon = self.weapon.as_mut().filter(|it| it.rounds != Some(0) && now >= self.ready_at)?;
        weapon.rounds = weapon.rounds.map(|rounds| rounds - 1);
        let interval = Duration::try_from_secs_f64(weapon.interval).unwrap_or_default();
        let seen = drawn.max(self.next_seen);
        (self.ready_at, self.next_seen) = (now + interval, seen + interval.mul_f64(0.6));
        self.revision += 1;
        Some((weapon, seen))
    }
}
