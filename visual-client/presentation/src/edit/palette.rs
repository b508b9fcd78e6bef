//! What edit mode's panels show.

use dee_model::catalog::{BodyKind, Catalog};
use dee_model::ids::TypeId;

use super::brush::Brush;

#[derive(Clone, Debug, PartialEq)]
pub struct Palette {
    /// Those that can be placed, in the order of their names.
    pub types: Vec<(TypeId, String)>,
    /// The type of what is in hand.
    pub chosen: Option<TypeId>,
    pub is_holding: bool,
    /// Each with its label. A world without terrain has none.
    pub brushes: Vec<(Brush, String)>,
    /// The one that is in hand.
    pub brush: Option<Brush>,
    pub brush_radius_m: f64,
    pub snap_m: f64,
    pub snap_degrees: f64,
    /// What to do next, or the outcome of the last export. It may be empty.
    pub notice: String,
}

pub(super) fn placeable(catalog: &Catalog) -> Vec<(TypeId, String)> {
    let types =
        catalog.types.iter().filter(|(_, it)| match it.dynamic.as_ref().map(|dynamic| dynamic.kind) {
            Some(kind) => !matches!(kind, BodyKind::Projectile { .. }),
            None => it.visual.is_some(),
        });
    let mut types = Vec::from_iter(types.map(|(&id, it)| (id, it.name.clone())));
    types.sort_by(|a, b| a.1.cmp(&b.1));
    types
}
