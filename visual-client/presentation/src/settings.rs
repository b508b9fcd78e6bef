//! What the player has chosen, kept in `dee/client.toml` in their configuration folder.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bevy::prelude::*;
use dee_connection::config_folder;
use serde::{Deserialize, Serialize};

use crate::bindings::Bindings;
use crate::quality::Quality;

/// Saved whenever it is changed.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Without one, a preset is chosen for the hardware.
    pub(crate) quality: Option<Quality>,
    /// Of everything, from 0 to 1.
    pub(crate) volume: f32,
    /// Of music, from 0 to 1.
    pub(crate) music: f32,
    /// How fast the mouse and the right stick turn the camera; 1 is usual.
    pub(crate) sensitivity: f32,
    pub(crate) invert_look: bool,
    pub(crate) keys: Bindings,
    /// The latest first.
    pub(crate) recent: Vec<Recent>,
}

/// A server that the player has been on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recent {
    /// As it was typed.
    pub(crate) address: String,
    pub(crate) title: String,
    /// The account that was used.
    pub(crate) name: String,
    /// Of the certificate that it had.
    pub(crate) fingerprint: Option<String>,
    pub(crate) token: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            quality: None,
            volume: 0.8,
            music: 0.5,
            sensitivity: 1.0,
            invert_look: false,
            keys: default(),
            recent: default(),
        }
    }
}

impl Settings {
    fn read(path: &Path) -> Result<Self> {
        let mut settings: Self = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => default(),
            text => toml::from_str(&text?)?,
        };
        let ranges =
            [(&mut settings.volume, 1.0), (&mut settings.music, 1.0), (&mut settings.sensitivity, 10.0)];
        for (value, most) in ranges {
            *value = if value.is_nan() { 1.0 } else { value.clamp(0.0, most) };
        }
        Ok(settings)
    }

    /// Replaces the file whole. Only its owner may read it, because it holds tokens.
    fn write(&self, path: &Path) -> Result<()> {
        let folder = path.parent().context("it is in no folder")?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(toml::to_string(self)?.as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

/// Where the settings are kept, and what is there now.
#[derive(Resource)]
struct Stored(PathBuf, Settings);

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Settings>().add_systems(Last, save.run_if(resource_changed::<Settings>));
    let Ok(folder) = config_folder() else { return };
    let path = folder.join("client.toml");
    match Settings::read(&path) {
        Ok(settings) => drop(app.insert_resource(settings.clone()).insert_resource(Stored(path, settings))),
        Err(error) => {
            warn!("cannot read {}, so it is left alone and the defaults are used: {error:#}", path.display());
        }
    }
}

fn save(settings: Res<Settings>, mut stored: If<ResMut<Stored>>) {
    let Stored(path, saved) = &mut **stored;
    if *saved != *settings {
        *saved = settings.clone();
        if let Err(error) = saved.write(path) {
            warn!("cannot save the settings in {}: {error:#}", path.display());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bindings::{Action, Control};

    #[test]
    fn settings_come_back_as_they_were_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("dee/client.toml");
        assert_eq!(Settings::read(&path).unwrap(), Settings::default());
        let mut settings = Settings { quality: Some(Quality::Medium), volume: 0.25, ..default() };
        settings.keys.bind(Action::Jump, Control::Key(KeyCode::KeyW));
        settings.keys.bind(Action::Fire, Control::Pad(GamepadButton::South));
        settings.recent.push(Recent { address: "høst:4000".into(), name: "Zoë".into(), ..default() });
        settings.write(&path).unwrap();
        assert_eq!(Settings::read(&path).unwrap(), settings);
    }

    #[test]
    fn a_misspelt_key_is_named_with_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "volume = 0.5\n[keys]\njump = [\"Spaec\"]\n").unwrap();
        let error = Settings::read(file.path()).unwrap_err().to_string();
        assert!(error.contains("line 3") && error.contains("no key or button called \"Spaec\""), "{error}");
    }
}
