//! What the rules need of a game's models: their sizes, their clips' lengths, and colliders.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dee_geometry::model::{self, Model};
use dee_model::asset::Hash;
use dee_model::catalog::Shape;
use dee_model::space::Vector;

use super::{Assets, File, MODEL_EXTENSIONS, has_extension};

/// The colliders that are remembered of one model. A designer who tries scale after scale leaves old ones behind.
const MAX_KEPT_COLLIDERS: usize = 16;

/// A model, as `dee check` describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelReport {
    /// Its name among the assets.
    pub name: String,
    /// Those of its default scene.
    pub triangles: usize,
    /// The least corner of their box.
    pub min: Vector,
    /// The greatest corner.
    pub max: Vector,
    /// Its animations, each with its length in seconds.
    pub clips: Vec<(String, f64)>,
    /// The names of its nodes, to which parts can be attached.
    pub bones: Vec<String>,
}

/// What has been worked out from one model.
pub(super) struct Study {
    /// The other files that it was read with.
    sources: Vec<Option<Hash>>,
    pub(super) report: Result<ModelReport, String>,
    /// Each with whether it is a hull, and its scale.
    colliders: RefCell<Vec<((bool, Vector), Shape)>>,
}

/// The files that a model refers to. A broken one needs none, since a client will not draw it.
pub(super) fn needs(name: &str, bytes: &[u8]) -> Vec<String> {
    model::needs(name, bytes).unwrap_or_default()
}

fn read(files: &BTreeMap<String, File>, name: &str) -> Result<Model, String> {
    let lookup = |name: &str| files.get(name).map(|file| &file.bytes);
    model::read(name, &files[name].bytes, lookup).map_err(|error| error.to_string())
}

/// Reads each model that is new or whose files have changed, and gives the longest clip of each name.
pub(super) fn study_all(files: &mut BTreeMap<String, File>) -> BTreeMap<String, f64> {
    let names: Vec<_> = files.keys().filter(|name| has_extension(name, MODEL_EXTENSIONS)).cloned().collect();
    let mut clips = BTreeMap::<String, f64>::new();
    for name in names {
        let needs = files[&name].listed.needs.iter();
        let sources: Vec<_> = needs.map(|need| files.get(need).map(|file| file.listed.hash)).collect();
        let study =
            files[&name].study.clone().filter(|study| study.sources == sources).unwrap_or_else(|| {
                let report = read(files, &name).map(|model| ModelReport {
                    name: name.clone(),
                    triangles: model.triangles.len(),
                    min: model.min.into(),
                    max: model.max.into(),
                    clips: model.clips.into_iter().map(|clip| (clip.name, clip.seconds)).collect(),
                    bones: model.bones,
                });
                Rc::new(Study { sources, report, colliders: RefCell::default() })
            });
        for (clip, seconds) in study.report.iter().flat_map(|model| &model.clips) {
            let longest = clips.entry(clip.to_lowercase()).or_default();
            *longest = longest.max(*seconds);
        }
        files.entry(name).and_modify(|file| file.study = Some(study));
    }
    clips
}

impl Assets {
    /// A model that is not broken.
    pub fn model(&self, name: &str) -> Option<&ModelReport> {
        self.0.files.get(name)?.study.as_ref()?.report.as_ref().ok()
    }

    /// The length of a model's clip. Where the model is not known, as for a verb's actor, any model's will do.
    pub fn clip_seconds(&self, model: Option<&str>, clip: &str) -> Option<f64> {
        let mut own = model.and_then(|model| self.model(model)).into_iter().flat_map(|model| &model.clips);
        let own = own.find(|(name, _)| name.eq_ignore_ascii_case(clip)).map(|(_, seconds)| *seconds);
        own.or_else(|| self.0.clips.get(&clip.to_lowercase()).copied())
    }

    /// The mesh or the hull of a model that exists.
    pub(crate) fn collider(&self, name: &str, hull: bool, scale: Vector) -> Result<Shape, String> {
        let study = self.0.files[name].study.as_ref().expect("every model is studied");
        let mut colliders = study.colliders.borrow_mut();
        if let Some((_, shape)) = colliders.iter().find(|(key, _)| *key == (hull, scale)) {
            return Ok(shape.clone());
        }
        let mut model = read(&self.0.files, name)?;
        for vertex in &mut model.vertices {
            *vertex = std::array::from_fn(|axis| vertex[axis] * scale[axis] as f32);
        }
        let mesh = if hull { model.hull() } else { model.mesh() }.map_err(|error| error.to_string())?;
        let shape = if hull { Shape::Hull(mesh.into()) } else { Shape::Mesh(mesh.into()) };
        colliders.truncate(MAX_KEPT_COLLIDERS - 1);
        colliders.insert(0, ((hull, scale), shape.clone()));
        Ok(shape)
    }
}
