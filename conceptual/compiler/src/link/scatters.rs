//! Checks each `dee.scatter` against its entity type and its world.

use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::rc::Rc;

use dee_model::catalog::World;
use dee_model::limits::MAX_COORDINATE_M;
use dee_model::terrain::{Clumps, Scatter};
use dee_model::value::Key;
use indexmap::IndexMap;

use crate::content::Type;
use crate::lua::declare::{Declarations, ScatterDeclaration};
use crate::parse::bodies;
use crate::parse::terrain::{FILTER_KEYS, read_filter, read_seed};
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

const KEYS: [&str; 4] = ["spacing", "seed", "area", "clumps"];
const MAX_SCATTERS: usize = 64;
const SPACING_M: RangeInclusive<f64> = 0.5..=100_000.0;
const CLUMP_SIZE_M: RangeInclusive<f64> = 2.0..=100_000.0;
/// The most cells, of all a world's scatters, that may be within its view distance of one player. Each may become an
/// entity as that player arrives.
const MAX_CELLS_IN_VIEW: f64 = 50_000.0;

/// Gives each world its scatters, in order of name, so that moving a line changes nothing.
pub(crate) fn link(
    declared: &Declarations,
    types: &IndexMap<String, Rc<Type>>,
    worlds: &mut IndexMap<String, World>,
    report: &Report,
) {
    for world in worlds.values_mut() {
        let mut own = IndexMap::<_, &ScatterDeclaration>::new();
        for scatter in declared.scatters.iter().filter(|scatter| scatter.world == world.name) {
            let key_path = &scatter.node.key_path;
            if let Some(ScatterDeclaration { node: first, .. }) = own.get(&scatter.name) {
                let first = first.key_path.origin();
                report
                    .note(key_path, format!("{:?} is scattered twice; it is first at {first}", scatter.name));
            } else if own.len() == MAX_SCATTERS {
                report.note(key_path, format!("a world may have at most {MAX_SCATTERS} scatters"));
                break;
            } else {
                own.insert(&scatter.name, scatter);
            }
        }
        own.sort_keys();
        let linker = ScatterLinker { declared, types, world, report };
        let built: Vec<_> = own.values().filter_map(|it| Some((linker.build(it)?, &it.node))).collect();
        linker.check_density(&built);
        world.scatters = built.into_iter().map(|(scatter, _)| scatter).collect();
    }
}

struct ScatterLinker<'a> {
    declared: &'a Declarations,
    types: &'a IndexMap<String, Rc<Type>>,
    world: &'a World,
    report: &'a Report,
}

impl ScatterLinker<'_> {
    fn build(&self, declaration: &ScatterDeclaration) -> Option<Scatter> {
        let (ScatterDeclaration { name, entity_type, node, .. }, report) = (declaration, self.report);
        node.keys(report, &[KEYS, FILTER_KEYS].concat())?;
        let spacing = node.required(report, "spacing").and_then(|spacing| spacing.number(report, SPACING_M));
        let seed = node.get("seed").and_then(|seed| read_seed(seed, report));
        let area = node.get("area").map(|area| read_area(area, report));
        let clumps = node.get("clumps").and_then(|clumps| read_clumps(clumps, report));
        let filter = read_filter(node, report);
        self.check_type(declaration)?;
        Some(Scatter {
            name: name.clone(),
            entity_type: entity_type.clone(),
            spacing: spacing?,
            seed: seed.unwrap_or(0),
            filter,
            area: area.map_or(Some(None), |area| area.map(Some))?,
            clumps,
        })
    }

    fn check_type(&self, declaration: &ScatterDeclaration) -> Option<()> {
        let (ScatterDeclaration { name, entity_type, node, .. }, world) = (declaration, self.world);
        if !self.declared.types.contains_key(entity_type) {
            return self.report.unknown(
                &node.key_path,
                "entity type",
                entity_type,
                self.declared.types.keys(),
            );
        }
        let declared = self.types.get(entity_type)?;
        let body = declared.entity_type.dynamic.as_ref();
        let why = match body.and_then(|body| bodies::too_large(body, world.zone_size)) {
            _ if !declared.has_body() => format!("{entity_type:?} has no dynamic or visual representative"),
            _ if !world.ground && world.terrain.is_none() => {
                format!("the world {:?} has neither ground nor terrain", world.name)
            }
            Some(why) => format!("{entity_type:?} {why}"),
            None => return Some(()),
        };
        self.report.error(&node.key_path, format!("{name} cannot be scattered: {why}"))
    }

    /// Blames the densest, since widening that one helps most.
    fn check_density(&self, scatters: &[(Scatter, &ValueNode)]) {
        let view_m = self.world.view_distance;
        let cells = |scatter: &Scatter| {
            let side = |from: f64, to: f64| (to - from).min(2.0 * view_m);
            let area_m2 = scatter.area.map(|[least, most]| side(least.0, most.0) * side(least.1, most.1));
            area_m2.unwrap_or(f64::INFINITY).min(PI * view_m * view_m) / (scatter.spacing * scatter.spacing)
        };
        let total: f64 = scatters.iter().map(|(scatter, _)| cells(scatter)).sum();
        let densest = scatters.iter().max_by(|a, b| cells(&a.0).total_cmp(&cells(&b.0)));
        if let Some((scatter, node)) = densest.filter(|_| total > MAX_CELLS_IN_VIEW) {
            let message = format!(
                "{} is too dense: the world's scatters could put {total:.0} things within its view_distance of \
                 {view_m} m, and the most is {MAX_CELLS_IN_VIEW}; raise spacing, give it an area, or lower view_distance",
                scatter.name
            );
            self.report.note(&node.get("spacing").unwrap_or(node).key_path, message);
        }
    }
}

/// Any two opposite corners.
fn read_area(node: &ValueNode, report: &Report) -> Option<[(f64, f64); 2]> {
    const FORM: &str = "two corners, such as { { -50, -50 }, { 50, 50 } }";
    let NodeData::Table(entries) = &node.data else { return node.wrong(report, FORM) };
    let corner = |node: &ValueNode| match &node.data {
        NodeData::Table(numbers) if numbers.len() == 2 => {
            node.numbers::<2>(report, "x, z", -MAX_COORDINATE_M..=MAX_COORDINATE_M).map(|[x, z]| (x, z))
        }
        _ => node.vector(report, MAX_COORDINATE_M).map(|corner| (corner.x, corner.z)),
    };
    let is_number =
        |node: &ValueNode| matches!(&node.data, NodeData::Plain(value) if value.number().is_some());
    let corners = [1, 2].map(|index| entries.get(&Key::Integer(index)).filter(|node| !is_number(node)));
    let ([Some(first), Some(second)], 2) = (corners, entries.len()) else { return node.wrong(report, FORM) };
    let (a, b) = corner(first).zip(corner(second))?;
    if a.0 == b.0 || a.1 == b.1 {
        return node.wrong(report, "two corners that differ in both x and z");
    }
    Some([(a.0.min(b.0), a.1.min(b.1)), (a.0.max(b.0), a.1.max(b.1))])
}

fn read_clumps(node: &ValueNode, report: &Report) -> Option<Clumps> {
    node.keys(report, &["size", "cover"])?;
    Some(Clumps {
        size: node.number_or(report, "size", CLUMP_SIZE_M, 100.0),
        cover: node.number_or(report, "cover", 0.0..=1.0, 0.5),
    })
}
