//! Reads a world's `terrain` section.

use std::ops::RangeInclusive;

use dee_model::color::Color;
use dee_model::sky::Sea;
use dee_model::terrain::{
    HEIGHT_RANGE_M, HeightSource, LandFilter, MAX_MATERIALS, Material, Raster, Terrain,
};
use dee_model::value::Value;

use crate::assets::rasters::RasterKind;
use crate::parse::context::{MAX_LABEL_CHARS, MAX_SIZE_M, ParseContext};
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const KEYS: &[&str] =
    &["heightmap", "size", "heights", "seed", "scale", "water", "water_color", "materials", "material_map"];
pub(crate) const FILTER_KEYS: [&str; 4] = ["above", "below", "min_slope", "max_slope"];

const DEFAULT_HEIGHTS_M: (f64, f64) = (0.0, 60.0);
const SIZE_M: RangeInclusive<f64> = 1.0..=MAX_SIZE_M;
const SCALE_M: RangeInclusive<f64> = 8.0..=100_000.0;
const DEFAULT_SCALE_M: f64 = 600.0;
const DEFAULT_WATER: Color = [0x1b, 0x5a, 0x7a, 0xff];
/// The largest whole number that reads the same from TOML and from a Lua float.
const MAX_SEED: f64 = (1_u64 << 53) as f64;

const DEFAULT_MATERIALS: [(&str, Color); 5] = [
    ("grass", [0x5f, 0x8f, 0x3e, 0xff]),
    ("sand", [0xd8, 0xc6, 0x92, 0xff]),
    ("rock", [0x7d, 0x78, 0x70, 0xff]),
    ("snow", [0xf2, 0xf5, 0xf8, 0xff]),
    ("dirt", [0x80, 0x5e, 0x3c, 0xff]),
];
const BEACH_HEIGHT_M: f64 = 1.5;
const ROCK_SLOPE_DEGREES: f64 = 36.0;
const SNOW_SLOPE_DEGREES: f64 = 48.0;
/// Snow lies above this share of the land's heights, but only this far above its sea or its lowest point.
const SNOW_LINE: (f64, f64) = (0.8, 80.0);

/// The terrain, with the default in place of any key that is wrong, so that the world's file can still be checked.
pub(crate) async fn read_terrain(node: &ValueNode, context: ParseContext<'_>) -> Option<Terrain> {
    let report = context.report;
    node.keys(report, KEYS)?;
    let heights =
        node.get("heights").and_then(|heights| read_heights(heights, report)).unwrap_or(DEFAULT_HEIGHTS_M);
    let size = node.get("size").and_then(|size| read_size(size, report));
    let noise = HeightSource::Noise {
        seed: node.get("seed").and_then(|seed| read_seed(seed, report)).unwrap_or(0),
        scale: node.number_or(report, "scale", SCALE_M, DEFAULT_SCALE_M),
    };
    let heightmap = read_raster(node.get("heightmap"), RasterKind::Heights, size, context).await;
    let color = node.get("water_color").and_then(|color| color.color(report)).unwrap_or(DEFAULT_WATER);
    let sea_level = node.given("water").and_then(|level| level.number(report, HEIGHT_RANGE_M));
    let materials = Some(read_materials(node, report))
        .filter(|materials| !materials.is_empty())
        .unwrap_or_else(|| default_materials(heights, sea_level));
    let palette = RasterKind::Materials(materials.iter().map(|material| material.color).collect());
    let size = size.or(heightmap.as_ref().map(|heightmap| heightmap.size));
    let material_map = read_raster(node.get("material_map"), palette, size, context).await;
    Some(Terrain {
        source: heightmap.map_or(noise, HeightSource::Heightmap),
        heights,
        sea: sea_level.map(|level| Sea { level, color }),
        materials,
        material_map,
    })
}

pub(crate) fn read_seed(node: &ValueNode, report: &Report) -> Option<i64> {
    match node.data {
        NodeData::Plain(Value::Integer(seed)) => Some(seed),
        NodeData::Plain(Value::Number(seed)) if seed.fract() == 0.0 && seed.abs() <= MAX_SEED => {
            Some(seed as i64)
        }
        _ => node.wrong(report, "a whole number"),
    }
}

/// The [`FILTER_KEYS`] of a table.
pub(crate) fn read_filter(node: &ValueNode, report: &Report) -> LandFilter {
    let bounds = |least_key, most_key, range: RangeInclusive<f64>| {
        let least = node.get(least_key).and_then(|least| least.number(report, range.clone()));
        let most = node.get(most_key).and_then(|most| most.number(report, range));
        if let Some((least, most)) = least.zip(most).filter(|(least, most)| least > most) {
            let key_path = &node.key_path;
            report.note(
                key_path,
                format!(
                    "{key_path} has {least_key} = {least} and {most_key} = {most}, which no land can suit"
                ),
            );
        }
        (least, most)
    };
    let (above, below) = bounds("above", "below", f64::MIN..=f64::MAX);
    let (min_slope, max_slope) = bounds("min_slope", "max_slope", 0.0..=90.0);
    LandFilter { above, below, min_slope, max_slope }
}

fn read_heights(node: &ValueNode, report: &Report) -> Option<(f64, f64)> {
    match node.numbers(report, "lowest, highest", HEIGHT_RANGE_M)? {
        [lowest, highest] if lowest <= highest => Some((lowest, highest)),
        _ => node.wrong(report, "the lowest height and then the highest"),
    }
}

fn read_size(node: &ValueNode, report: &Report) -> Option<(f64, f64)> {
    match &node.data {
        NodeData::Plain(value) if value.number().is_some() => {
            node.number(report, SIZE_M).map(|side| (side, side))
        }
        _ => node.numbers::<2>(report, "metres along x, along z", SIZE_M).map(Into::into),
    }
}

/// Without a size, its pixels are a metre apart.
async fn read_raster(
    node: Option<&ValueNode>,
    kind: RasterKind,
    size: Option<(f64, f64)>,
    context: ParseContext<'_>,
) -> Option<Raster> {
    let node = node?;
    match context.assets.raster(node.text(context.report)?, kind).await {
        Ok(raster) => Some(Raster { size: size.unwrap_or(raster.size), ..raster }),
        Err(why) => context.report.error(&node.key_path, format!("{}: {why}", node.key_path)),
    }
}

/// The first lies wherever no other does. A later one with no bounds appears only where it is painted.
fn read_materials(terrain: &ValueNode, report: &Report) -> Vec<Material> {
    let mut materials = Vec::<Material>::new();
    for node in terrain.items(report, "materials", MAX_MATERIALS) {
        let Some(material) = read_material(node, materials.is_empty(), report) else { continue };
        if materials.iter().any(|other| other.name == material.name) {
            let message = format!("{}: there is already a material {:?}", node.key_path, material.name);
            report.note(&node.key_path, message);
        }
        materials.push(material);
    }
    materials
}

fn read_material(node: &ValueNode, is_first: bool, report: &Report) -> Option<Material> {
    node.keys(report, &[&["name", "color"][..], &FILTER_KEYS].concat())?;
    let filter = read_filter(node, report);
    let name = node.required(report, "name")?.words(report, MAX_LABEL_CHARS)?;
    let color = match DEFAULT_MATERIALS.iter().find(|(usual, _)| *usual == name) {
        Some((_, color)) if node.get("color").is_none() => *color,
        _ => node.required(report, "color")?.color(report)?,
    };
    Some(Material { name, color, suits: (is_first || filter != LandFilter::default()).then_some(filter) })
}

fn default_materials((lowest, highest): (f64, f64), sea_level: Option<f64>) -> Vec<Material> {
    let anywhere = LandFilter::default();
    let snow_line =
        (lowest + SNOW_LINE.0 * (highest - lowest)).max(sea_level.unwrap_or(lowest) + SNOW_LINE.1);
    let filters = [
        Some(anywhere),
        sea_level.map(|level| LandFilter { below: Some(level + BEACH_HEIGHT_M), ..anywhere }),
        Some(LandFilter { min_slope: Some(ROCK_SLOPE_DEGREES), ..anywhere }),
        Some(LandFilter { above: Some(snow_line), max_slope: Some(SNOW_SLOPE_DEGREES), ..anywhere }),
        None,
    ];
    let material =
        |((name, color), suits): ((&str, Color), _)| Material { name: name.to_owned(), color, suits };
    DEFAULT_MATERIALS.into_iter().zip(filters).map(material).collect()
}
