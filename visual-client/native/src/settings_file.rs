//! Keeps the settings in `dee/client.toml`, in the player's configuration folder.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bevy::prelude::*;
use dee_connection::config_folder;
use dee_presentation::settings::Settings;

use crate::host::Presenter;

/// Where the settings are kept, and what is there now.
#[derive(Resource)]
struct Stored(PathBuf, Settings);

/// Returns the saved settings, and has the app save them whenever they change.
pub(crate) fn start(app: &mut App) -> Settings {
    let Ok(folder) = config_folder() else { return default() };
    let path = folder.join("client.toml");
    match read(&path) {
        Ok(settings) => {
            app.insert_resource(Stored(path, settings.clone())).add_systems(Last, save);
            settings
        }
        Err(error) => {
            warn!("cannot read {}, so it is left alone and the defaults are used: {error:#}", path.display());
            default()
        }
    }
}

fn save(presenter: Res<Presenter>, mut stored: ResMut<Stored>) {
    let Stored(path, saved) = &mut *stored;
    if saved != presenter.settings() {
        *saved = presenter.settings().clone();
        if let Err(error) = write(saved, path) {
            warn!("cannot save the settings in {}: {error:#}", path.display());
        }
    }
}

fn read(path: &Path) -> Result<Settings> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(default()),
        text => Ok(toml::from_str::<Settings>(&text?)?.sanitized()),
    }
}

/// Replaces the file whole. Only its owner may read it, because it holds tokens.
fn write(settings: &Settings, path: &Path) -> Result<()> {
    let folder = path.parent().context("it is in no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(toml::to_string(settings)?.as_bytes())?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use dee_presentation::input::{Action, Control, KeyCode, PadButton};
    use dee_presentation::quality::Quality;
    use dee_presentation::settings::Recent;

    use super::*;

    #[test]
    fn settings_come_back_as_they_were_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("dee/client.toml");
        assert_eq!(read(&path).unwrap(), Settings::default());
        let mut settings = Settings { quality: Some(Quality::Medium), volume: 0.25, ..default() };
        settings.keys.bind(Action::Jump, Control::Key(KeyCode::KeyW));
        settings.keys.bind(Action::Fire, Control::Pad(PadButton::South));
        settings.recent.push(Recent { address: "høst:4000".into(), name: "Zoë".into(), ..default() });
        write(&settings, &path).unwrap();
        assert_eq!(read(&path).unwrap(), settings);
    }

    #[test]
    fn a_misspelt_key_is_named_with_its_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "volume = 0.5\n[keys]\njump = [\"Spaec\"]\n").unwrap();
        let error = read(file.path()).unwrap_err().to_string();
        assert!(error.contains("line 3") && error.contains("no key or button called \"Spaec\""), "{error}");
    }
}
