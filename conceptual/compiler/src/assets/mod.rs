//! A game's models, images, sounds and fonts, by the names that its rules use.

mod error;
mod file;
pub(crate) mod models;
pub(crate) mod rasters;
mod signatures;
mod sounds;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bytes::Bytes;
use dee_model::asset::{Asset, Hash};
use dee_model::catalog::Shape;
use dee_model::space::Vector;
use dee_model::terrain::Raster;
use dee_script::{Diagnostic, did_you_mean};

use crate::assets::error::AssetError;
use crate::assets::file::{AssetFile, analyse_models, read_model};
use crate::assets::models::ModelReport;
use crate::assets::rasters::RasterKind;
use crate::error::InvalidValue;
use crate::packages;
use crate::source::files::Files;
use crate::source::kinds::{
    FONT_EXTENSIONS, HEIGHTMAP_EXTENSIONS, IMAGE_EXTENSIONS, MODEL_EXTENSIONS, SOUND_EXTENSIONS,
    has_extension, is_asset,
};
use crate::tree::location::KeyPath;
use crate::tree::report::Report;

thread_local! {
    /// The assets of the last load, so that the next hashes and reads only the files that have changed.
    static LAST_LOADED: RefCell<Assets> = RefCell::default();
}

/// Every asset of one content version. It is cheap to clone.
#[derive(Clone, Default)]
pub struct Assets(Rc<AssetIndex>);

#[derive(Default)]
struct AssetIndex {
    files: BTreeMap<String, AssetFile>,
    by_hash: BTreeMap<Hash, Bytes>,
    /// The longest that any model's clip of each name is.
    clips: BTreeMap<String, f64>,
}

impl Assets {
    /// A package's assets are named after it. One of the game's own replaces a package's of the same name.
    pub(crate) fn of(folder: &Files, packages: &[String]) -> Self {
        let homes =
            packages.iter().map(|path| (format!("{path}/assets"), format!("{}/", packages::name_of(path))));
        let (earlier, mut files) = (LAST_LOADED.take(), BTreeMap::new());
        for (home, prefix) in homes.chain([("assets".to_owned(), String::new())]) {
            for (path, rest) in folder.all_under(&home).filter(|(path, _)| is_asset(path)) {
                let name = format!("{prefix}{rest}");
                let file = AssetFile::new(
                    &name,
                    path,
                    folder.get(path).expect("it has just been listed"),
                    earlier.0.files.get(&name),
                );
                files.insert(name, file);
            }
        }
        let assets = Self(Rc::new(AssetIndex {
            clips: analyse_models(&mut files),
            by_hash: files.values().map(|file| (file.listed.hash, file.bytes.clone())).collect(),
            files,
        }));
        LAST_LOADED.set(assets.clone());
        assets
    }

    /// The assets as the catalog lists them. An image that is made into terrain is left out, unless a model uses it too.
    pub(crate) fn manifest(&self) -> BTreeMap<String, Asset> {
        let needed = BTreeSet::from_iter(self.0.files.values().flat_map(|file| &file.listed.needs));
        let files = self.0.files.iter().filter(|(name, file)| !file.is_terrain() || needed.contains(name));
        files.map(|(name, file)| (name.clone(), file.listed.clone())).collect()
    }

    pub fn bytes(&self, hash: Hash) -> Option<Bytes> {
        self.0.by_hash.get(&hash).cloned()
    }

    /// Fails, with a suggestion, if there is no model of this name.
    pub fn model_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "model", MODEL_EXTENSIONS)
    }

    /// Fails, with a suggestion, if there is no sound of this name.
    pub fn sound_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "sound", SOUND_EXTENSIONS)
    }

    /// Fails, with a suggestion, if there is no picture of this name.
    pub fn image_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "picture", IMAGE_EXTENSIONS)
    }

    pub(crate) fn font_named(&self, name: &str) -> Result<(), InvalidValue> {
        self.find(name, "font", FONT_EXTENSIONS)
    }

    /// The heightmap or the material map of this name, with its pixels a metre apart.
    pub(crate) async fn raster(&self, name: &str, kind: RasterKind) -> Result<Raster, InvalidValue> {
        let (what, extensions) = match kind {
            RasterKind::Heights => ("heightmap", HEIGHTMAP_EXTENSIONS),
            RasterKind::Materials(_) => ("material map", &["png"][..]),
        };
        self.find(name, what, extensions)?;
        let unusable = |why| InvalidValue::new(format!("the {what} {name:?} cannot be used: {why}"));
        self.0.files[name].raster(kind).await.map_err(unusable)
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

    /// A model that is not broken.
    pub fn model(&self, name: &str) -> Option<&ModelReport> {
        self.0.files.get(name)?.analysis.as_ref()?.report.as_ref().ok()
    }

    /// The length of a model's clip. Where the model is not known, as for a verb's actor, any model's will do.
    pub fn clip_seconds(&self, model: Option<&str>, clip: &str) -> Option<f64> {
        let mut own = model.and_then(|model| self.model(model)).into_iter().flat_map(|model| &model.clips);
        let own = own.find(|(name, _)| name.eq_ignore_ascii_case(clip)).map(|(_, seconds)| *seconds);
        own.or_else(|| self.0.clips.get(&clip.to_lowercase()).copied())
    }

    /// The mesh or the hull of a model that exists.
    pub(crate) fn collider(&self, name: &str, hull: bool, scale: Vector) -> Result<Shape, AssetError> {
        let model = self.0.files[name].analysis.as_ref().expect("every model is analysed");
        model.collider(hull, scale, || read_model(&self.0.files, name))
    }

    pub(crate) fn sound_seconds(&self, name: &str) -> Option<f64> {
        self.0.files.get(name)?.seconds.as_ref()?.as_ref().ok().copied()
    }

    /// The mistake of using an asset that exists, but is broken.
    pub(crate) fn broken_asset_error(&self, name: &str, used_at: &KeyPath, why: &AssetError) -> Diagnostic {
        let origin = used_at.origin();
        Diagnostic::new(
            &self.0.files[name].path,
            0,
            format!("{name:?} (named at {origin}) cannot be used: {why}"),
        )
    }

    /// Describes each model in use, and gives an error for each asset in use that is broken.
    pub(crate) fn examine(&self, report: &Report) -> (Vec<ModelReport>, Vec<Diagnostic>) {
        let (mut models, mut errors) = (Vec::new(), Vec::new());
        for (name, key_path) in report.used_assets() {
            let file = &self.0.files[&name];
            let outcome = match (&file.analysis, &file.seconds) {
                (Some(analysis), _) => analysis.report.clone().map(|model| models.push(model)),
                (_, Some(sound)) => sound.clone().map(drop),
                _ => signatures::check(&name, &file.bytes),
            };
            errors.extend(outcome.err().map(|why| self.broken_asset_error(&name, &key_path, &why)));
        }
        (models, errors)
    }
}
