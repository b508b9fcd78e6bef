//! Saves an exported world, never over another file.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bevy::prelude::*;
use dee_presentation::edit::Export;

use crate::host::Presenter;
use crate::schedule::FrameStage;

/// In the folder that the client was started in.
const FOLDER: &str = "exports";
const MAX_EXPORTS: u32 = 10_000;

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, save_export.in_set(FrameStage::Draw));
}

fn save_export(mut presenter: ResMut<Presenter>) {
    match presenter.take_export().map(|export| save(FOLDER.as_ref(), &export)) {
        Some(Ok(path)) => presenter.export_saved(Ok(&path.to_string_lossy())),
        Some(Err(error)) => presenter.export_saved(Err(&format!("{error:#}"))),
        None => {}
    }
}

fn save(folder: &Path, Export { name, lua }: &Export) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for number in 1..=MAX_EXPORTS {
        let path =
            folder.join(if number == 1 { format!("{name}.lua") } else { format!("{name}-{number}.lua") });
        match File::create_new(&path).and_then(|mut file| file.write_all(lua.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            written => {
                return written.with_context(|| format!("cannot write {}", path.display())).map(|()| path);
            }
        }
    }
    bail!("{} already has {MAX_EXPORTS} exports of this world", folder.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_stays_in_its_folder_and_replaces_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let names = [("main", "first"), ("main", "second"), ("../up", "third")].map(|(world, lua)| {
            let path = save(folder.path(), &Export::new(world, lua)).unwrap();
            path.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned()
        });
        assert_eq!(names, ["main.lua", "main-2.lua", "___up.lua"]);
        assert_eq!(std::fs::read_to_string(folder.path().join("main.lua")).unwrap(), "first");
    }
}
