//! One asset, with what has been worked out from its bytes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use dee_geometry::model;
use dee_geometry::model::Model;
use dee_model::asset::{Asset, Hash};
use dee_model::terrain::Raster;

use crate::assets::error::AssetError;
use crate::assets::models::{ModelAnalysis, ModelReport};
use crate::assets::rasters::{RasterError, RasterKind};
use crate::assets::{models, rasters, sounds};
use crate::source::kinds::{MODEL_EXTENSIONS, SOUND_EXTENSIONS, has_extension};

/// The most ways of reading one image that are cached. Each colour that a designer tries for a material makes another.
const MAX_KEPT_RASTERS: usize = 2;

pub(crate) struct AssetFile {
    /// From the game's folder.
    pub(crate) path: String,
    pub(crate) bytes: Bytes,
    pub(crate) listed: Asset,
    /// Only for a model.
    pub(crate) analysis: Option<Rc<ModelAnalysis>>,
    /// A sound's length, or why it cannot be played.
    pub(crate) seconds: Option<Result<f64, AssetError>>,
    /// A cache, which later loads of the same bytes share.
    rasters: Rc<RefCell<Vec<(RasterKind, Raster)>>>,
    /// Whether this load has made terrain of it.
    is_terrain: Cell<bool>,
}

impl AssetFile {
    pub(crate) fn new(name: &str, path: &str, bytes: &Bytes, earlier: Option<&Self>) -> Self {
        // Comparing addresses first saves comparing the bytes.
        let is_same = |file: &&Self| std::ptr::eq(&*file.bytes, &**bytes) || file.bytes == *bytes;
        let same = earlier.filter(is_same);
        let rasters = same.map(|same| Rc::clone(&same.rasters)).unwrap_or_default();
        let (listed, analysis, seconds) = match same {
            Some(same) => (same.listed.clone(), same.analysis.clone(), same.seconds.clone()),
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
        Self {
            path: path.to_owned(),
            bytes: bytes.clone(),
            listed,
            analysis,
            seconds,
            rasters,
            is_terrain: Cell::new(false),
        }
    }

    pub(crate) async fn raster(&self, kind: RasterKind) -> Result<Raster, RasterError> {
        self.is_terrain.set(true);
        if let Some((_, raster)) = self.rasters.borrow().iter().find(|(known, _)| *known == kind) {
            return Ok(raster.clone());
        }
        let raster = rasters::decode(&self.path, &self.bytes, &kind).await?;
        let mut cached = self.rasters.borrow_mut();
        cached.truncate(MAX_KEPT_RASTERS - 1);
        cached.insert(0, (kind, raster.clone()));
        Ok(raster)
    }

    /// Whether it is only of use to the compiler. Clients fetch terrain tile by tile.
    pub(crate) fn is_terrain(&self) -> bool {
        self.is_terrain.get() || has_extension(&self.path, &["r16"])
    }
}

pub(crate) fn read_model(files: &BTreeMap<String, AssetFile>, name: &str) -> Result<Model, AssetError> {
    let lookup = |name: &str| files.get(name).map(|file| &file.bytes);
    model::read(name, &files[name].bytes, lookup).map_err(AssetError::unreadable)
}

/// Reads each model that is new or whose files have changed, and gives the longest clip of each name.
pub(crate) fn analyse_models(files: &mut BTreeMap<String, AssetFile>) -> BTreeMap<String, f64> {
    let names: Vec<_> = files.keys().filter(|name| has_extension(name, MODEL_EXTENSIONS)).cloned().collect();
    let mut clips = BTreeMap::<String, f64>::new();
    for name in names {
        let needs = files[&name].listed.needs.iter();
        let sources: Vec<_> = needs.map(|need| files.get(need).map(|file| file.listed.hash)).collect();
        let analysis =
            files[&name].analysis.clone().filter(|analysis| analysis.has_sources(&sources)).unwrap_or_else(
                || {
                    let report = read_model(files, &name).map(|model| ModelReport {
                        name: name.clone(),
                        triangles: model.triangles.len(),
                        min: model.min.into(),
                        max: model.max.into(),
                        clips: model.clips.into_iter().map(|clip| (clip.name, clip.seconds)).collect(),
                        bones: model.bones,
                    });
                    Rc::new(ModelAnalysis::new(sources, report))
                },
            );
        for (clip, seconds) in analysis.report.iter().flat_map(|model| &model.clips) {
            let longest = clips.entry(clip.to_lowercase()).or_default();
            *longest = longest.max(*seconds);
        }
        files.entry(name).and_modify(|file| file.analysis = Some(analysis));
    }
    clips
}
