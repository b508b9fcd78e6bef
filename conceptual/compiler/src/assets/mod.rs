//! A game's models, images and sounds, by the names that its rules use.

mod models;
mod sounds;

use crate::error::InvalidValue;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use dee_model::asset::{Asset, Hash};
use dee_script::{Diagnostic, did_you_mean};

pub use self::models::ModelReport;
use self::models::Study;
use super::folder::{Folder, stem};
use super::packages;
use super::report::{Report, Spot};

/// The kinds of file in `assets` that are read, and that players can fetch.
pub const ASSET_EXTENSIONS: &[&str] = &["glb", "gltf", "bin", "glbin", "png", "jpg", "jpeg", "wav", "ogg"];
const MODEL_EXTENSIONS: &[&str] = &["glb", "gltf"];
const SOUND_EXTENSIONS: &[&str] = &["wav", "ogg"];

thread_local! {
    /// The assets of the last load, so that the next hashes and reads only the files that have changed.
    static LATEST: RefCell<Assets> = RefCell::default();
}

/// Whether a file of a game's folder is an asset, and not text.
pub fn is_asset(path: &str) -> bool {
    has_extension(path, ASSET_EXTENSIONS)
}

pub(super) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    extensions.iter().any(|extension| stem(path, extension).is_some())
}

/// Every asset of one content version. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Assets(Rc<Shelves>);

#[derive(Default)]
struct Shelves {
    files: BTreeMap<String, File>,
    by_hash: BTreeMap<Hash, Bytes>,
    /// The longest that any model's clip of each name is.
    clips: BTreeMap<String, f64>,
}

struct File {
    /// From the game's folder.
    path: String,
    bytes: Bytes,
    listed: Asset,
    /// Of a model.
    study: Option<Rc<Study>>,
    /// A sound's length, or why it cannot be played.
    seconds: Option<Result<f64, String>>,
}

impl File {
    fn new(name: &str, path: &str, bytes: &Bytes, earlier: Option<&Self>) -> Self {
        // The same memory need not be compared.
        let is_same = |file: &&Self| std::ptr::eq(&*file.bytes, &**bytes) || file.bytes == *bytes;
        let (listed, study, seconds) = match earlier.filter(is_same) {
            Some(same) => (same.listed.clone(), same.study.clone(), same.seconds.clone()),
            None => {
                let needs = has_extension(name, MODEL_EXTENSIONS).then(|| models::needs(name, bytes));
                let listed = Asset {
                    hash: Hash::of(bytes),
                    bytes: bytes.len() as u32,
                    needs: needs.unwrap_or_default(),
                };
                (listed, None, has_extension(name, SOUND_EXTENSIONS).then(|| sounds::seconds(name, bytes)))
            }
        };
        Self { path: path.to_owned(), bytes: bytes.clone(), listed, study, seconds }
    }
}

impl Assets {
    /// A package's assets are named after it. One of the game's own replaces a package's of the same name.
    pub(super) fn of(folder: &Folder, packages: &[String]) -> Self {
        let homes =
            packages.iter().map(|path| (format!("{path}/assets"), format!("{}/", packages::name_of(path))));
        let (earlier, mut files) = (LATEST.take(), BTreeMap::new());
        for (home, prefix) in homes.chain([("assets".to_owned(), String::new())]) {
            for (path, rest) in folder.all_under(&home).filter(|(path, _)| is_asset(path)) {
                let name = format!("{prefix}{rest}");
                let file = File::new(&name, path, &folder.0[path], earlier.0.files.get(&name));
                files.insert(name, file);
            }
        }
        let assets = Self(Rc::new(Shelves {
            clips: models::study_all(&mut files),
            by_hash: files.values().map(|file| (file.listed.hash, file.bytes.clone())).collect(),
            files,
        }));
        LATEST.set(assets.clone());
        assets
    }

    /// What the catalog lists.
    pub(super) fn manifest(&self) -> BTreeMap<String, Asset> {
        self.0.files.iter().map(|(name, file)| (name.clone(), file.listed.clone())).collect()
    }

    /// The asset with this hash.
    pub fn bytes(&self, hash: Hash) -> Option<Bytes> {
        self.0.by_hash.get(&hash).cloned()
    }

    /// Says why there is no model of this name, if there is none.
    pub fn model_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "model", MODEL_EXTENSIONS)
    }

    /// Says why there is no sound of this name, if there is none.
    pub fn sound_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "sound", SOUND_EXTENSIONS)
    }

    fn find(&self, name: &str, what: &str, extensions: &[&str]) -> Result<(), InvalidValue> {
        let is_of_kind = |name: &&str| has_extension(name, extensions);
        if is_of_kind(&name) && self.0.files.contains_key(name) {
            return Ok(());
        }
        let hint = did_you_mean(name, self.0.files.keys().map(String::as_str).filter(is_of_kind));
        Err(InvalidValue::new(if name.starts_with('/') || name.split('/').any(|step| step == "..") {
            format!("{name:?} is outside assets/; put the file in there, and name it from there")
        } else if is_of_kind(&name) {
            format!("there is no {what} {name:?} in assets/{hint}")
        } else {
            format!(
                "{name:?} is not a {what} that can be used; export it as .{}{hint}",
                extensions.join(" or .")
            )
        }))
    }

    pub(super) fn sound_seconds(&self, name: &str) -> Option<f64> {
        self.0.files.get(name)?.seconds.as_ref()?.as_ref().ok().copied()
    }

    /// The mistake of using an asset that exists, but is broken.
    pub(super) fn fault(&self, name: &str, used_at: &Spot, why: &str) -> Diagnostic {
        let origin = used_at.origin();
        Diagnostic::new(
            &self.0.files[name].path,
            0,
            format!("{name:?} (named at {origin}) cannot be used: {why}"),
        )
    }

    /// Describes each model in use, and gives the mistake of each model or sound in use that is broken.
    pub(super) fn examine(&self, report: &Report) -> (Vec<ModelReport>, Vec<Diagnostic>) {
        let (mut models, mut faults) = (Vec::new(), Vec::new());
        for (name, spot) in report.used_assets() {
            let file = &self.0.files[&name];
            let verdict = match (&file.study, &file.seconds) {
                (Some(study), _) => study.report.clone().map(|model| models.push(model)),
                (_, sound) => sound.clone().transpose().map(drop),
            };
            faults.extend(verdict.err().map(|why| self.fault(&name, &spot, &why)));
        }
        (models, faults)
    }
}
