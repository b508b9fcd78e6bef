//! Saves an exported world, never over another file.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

/// In the folder that the client was started in.
pub(super) const FOLDER: &str = "exports";
const MAX_EXPORTS: u32 = 10_000;
const MAX_NAME_CHARS: usize = 64;

pub(super) fn save(folder: &Path, world: &str, lua: &str) -> Result<PathBuf> {
    // The name comes from the server.
    let safe = |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
    let name = String::from_iter(world.chars().take(MAX_NAME_CHARS).map(safe));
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
            let path = save(folder.path(), world, lua).unwrap();
            path.strip_prefix(&folder).unwrap().to_str().unwrap().to_owned()
        });
        assert_eq!(names, ["main.lua", "main-2.lua", "___up.lua"]);
        assert_eq!(std::fs::read_to_string(folder.path().join("main.lua")).unwrap(), "first");
    }
}
