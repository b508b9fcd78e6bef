//! Turns the bodies over one square into a tile, by way of Recast's voxels.

use std::error::Error;

use dee_geometry::{Category, MAX_SLOPE_DEGREES, STEP_HEIGHT_M, Solid};
use dee_model::catalog::Shape;
use dee_model::space::{Bounds, Pose, Vector};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, Contour, ContourSet, ConvexVolume,
    HeightfieldBuilder, PolygonNavmesh, RegionId,
};

use super::size::WalkerSize;
use super::tile::{Neighbour, Polygon, Tile, cross};
use crate::senses::SensedBody;

/// The height of a voxel.
const LAYER_M: f64 = 0.05;
const CLIMB_LAYERS: u16 = (STEP_HEIGHT_M / LAYER_M + 0.5) as u16;
/// Recast counts layers in 16 bits, so it sees no more than this above a tile's lowest point.
const MAX_HEIGHT_M: f64 = 3000.0;
const OBSTRUCTED: AreaType = AreaType(1);
/// Islands of fewer cells are dropped, and regions of fewer are merged into their neighbours.
const REGION_CELLS: (u16, u16) = (4, 400);
/// One pass cuts through every hole, unless an earlier cut has given it to another region.
const MAX_CUTTINGS: usize = 8;
const MAX_EDGE_CELLS: u16 = 32;
const MAX_CORNERS: u16 = 6;
/// How far an outline may stray from the cells. Recast cannot triangulate the odd outline that crosses itself,
/// and a closer one does not.
const OUTLINE_ERRORS_CELLS: [f32; 3] = [1.0, 0.6, 0.0];

/// A body over a tile.
pub(super) struct BakeBody<'a> {
    shape: &'a Shape,
    pose: Pose,
    pub(super) bounds: Bounds,
    /// Whether it may yet open or be pushed aside, so that it makes the ground costly to cross and is not a wall.
    movable: bool,
}

impl<'a> BakeBody<'a> {
    /// A body as it matters to a walker of this size, if it does. What is still moving will soon be elsewhere.
    pub(super) fn of(seen: &SensedBody<'a>, size: WalkerSize) -> Option<Self> {
        let dynamic = seen.of.dynamic.as_ref()?;
        let (class, bounds) = (Category::of(&dynamic.kind), dynamic.shape.bounds(&seen.pose));
        let extent = bounds.max - bounds.min;
        let movable = match class {
            Category::Fixed => false,
            // A lift or a drawbridge is a floor, and a door is not.
            Category::Driven if seen.resting => extent.y > STEP_HEIGHT_M.max(extent.x.min(extent.z) / 2.0),
            Category::Mobile if seen.resting && extent.y > STEP_HEIGHT_M => true,
            _ => return None,
        };
        let meets = size.layers().meets(dynamic.layers);
        meets.then_some(Self { shape: &dynamic.shape, pose: seen.pose, bounds, movable })
    }
}

/// The tile whose least corner is `corner`, and how many triangles went into it.
pub(super) fn bake(
    size: WalkerSize,
    corner: Vector,
    ground: bool,
    bodies: &[BakeBody<'_>],
) -> Result<(Tile, usize), Box<dyn Error>> {
    let heights = bodies.iter().flat_map(|body| [body.bounds.min.y, body.bounds.max.y]);
    let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)));
    let low = if ground { -LAYER_M / 2.0 } else { low - LAYER_M / 2.0 };
    let mut space = size.bake_bounds(corner);
    (space.min.y, space.max.y) = (low, (high.max(low) + 1.0).min(low + MAX_HEIGHT_M));

    let (mut field, triangles) = voxels(size, &space, ground, bodies)?;
    field.erode_walkable_area(size.margin_cells());
    for body in bodies.iter().filter(|body| body.movable) {
        field.mark_convex_poly_area(&footprint(size, space.min, body));
    }
    field.build_distance_field();
    field.build_regions(size.border_cells(), REGION_CELLS.0, REGION_CELLS.1)?;
    let [_, closer, exact] = OUTLINE_ERRORS_CELLS;
    let mesh = outlines_without_holes(&mut field).into_polygon_mesh(MAX_CORNERS);
    let retry = |error_cells| outlines(&field, error_cells).into_polygon_mesh(MAX_CORNERS);
    let mesh = mesh.or_else(|_| retry(closer)).or_else(|_| retry(exact))?;
    Ok((Tile::new(polygons(&mesh, size, Vector::new(corner.x, low, corner.z))), triangles))
}

/// A region may enclose a post. Recast joins such a hole to the outline, but rerecast 0.5 lacks that step and fails
/// on it. So the region is cut in two through the hole.
fn outlines_without_holes(field: &mut CompactHeightfield) -> ContourSet {
    for _ in 0..MAX_CUTTINGS {
        let set = outlines(field, OUTLINE_ERRORS_CELLS[0]);
        let cuts: Vec<_> =
            set.contours.iter().filter_map(|contour| Some((contour.region, hole_column(contour)?))).collect();
        if cuts.is_empty() {
            return set;
        }
        for (region, column) in cuts {
            field.max_region += 1;
            let rows = field.height;
            for (x, z) in (0..column + field.border_size).flat_map(|x| (0..rows).map(move |z| (x, z))) {
                let spans = field.cell_at(x, z).index_range();
                for span in field.spans[spans].iter_mut().filter(|span| span.region == region) {
                    span.region = field.max_region;
                }
            }
        }
    }
    outlines(field, OUTLINE_ERRORS_CELLS[0])
}

fn outlines(field: &CompactHeightfield, error_cells: f32) -> ContourSet {
    field.build_contours(error_cells, MAX_EDGE_CELLS, BuildContoursFlags::DEFAULT)
}

/// The column through the middle of a contour, if it is wound as a hole is.
fn hole_column(contour: &Contour) -> Option<u16> {
    let corners =
        || contour.raw_vertices.iter().map(|(corner, _)| (i64::from(corner.x), i64::from(corner.z)));
    let area: i64 =
        corners().zip(corners().cycle().skip(1)).map(|(from, to)| to.0 * from.1 - from.0 * to.1).sum();
    let (least, most) = (corners().min()?.0, corners().max()?.0);
    (area < 0).then_some((least + most) as u16 / 2)
}

/// Everything is measured from the corner of `space`, because Recast works in 32 bits.
fn voxels(
    size: WalkerSize,
    space: &Bounds,
    ground: bool,
    bodies: &[BakeBody<'_>],
) -> Result<(CompactHeightfield, usize), Box<dyn Error>> {
    let local = |point: Vector| <[f32; 3]>::from((point - space.min).cast::<f32>());
    let aabb = Aabb3d { min: [0.0; 3].into(), max: local(space.max).into() };
    let builder = HeightfieldBuilder { aabb, cell_size: size.cell_m() as f32, cell_height: LAYER_M as f32 };
    let (mut field, mut outcome, mut count) = (builder.build()?, Ok(()), 0);
    let least_normal_y = (MAX_SLOPE_DEGREES + 0.01).to_radians().cos();
    let mut add = |[a, b, c]: [Vector; 3]| {
        let normal = (b - a).cross(&(c - a));
        // A mesh collides on both faces, so one that is wound the wrong way is still a floor.
        let is_floor = normal.y.abs() > normal.norm() * least_normal_y;
        let area = if is_floor { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        count += 1;
        if let Err(error) = field.rasterize_triangle([a, b, c].map(|point| local(point).into()), area, 1) {
            outcome = Err(error);
        }
    };
    if ground {
        let (at, far_m) =
            (Vector::new(space.min.x - 1.0, 0.0, space.min.z - 1.0), 3.0 * (space.max.x - space.min.x));
        add([at, at + Vector::z() * far_m, at + Vector::x() * far_m]);
    }
    for body in bodies.iter().filter(|body| !body.movable) {
        Solid::new(body.shape).triangles(&body.pose, space, &mut add);
    }
    outcome?;
    let headroom = ((size.height_m() / LAYER_M) as u16).clamp(3, u8::MAX.into());
    field.filter_low_hanging_walkable_obstacles(CLIMB_LAYERS);
    field.filter_ledge_spans(headroom, CLIMB_LAYERS);
    field.filter_walkable_low_height_spans(headroom);
    Ok((field.into_compact(headroom, CLIMB_LAYERS)?, count))
}

/// Where a walker's centre cannot be without touching a body.
fn footprint(size: WalkerSize, origin: Vector, body: &BakeBody<'_>) -> ConvexVolume {
    let is_upright = (body.pose.rotation * Vector::y()).y > 0.99;
    let (bounds, pose) = match is_upright {
        true => (body.shape.bounds(&Pose::default()), body.pose),
        false => (body.bounds, Pose::default()),
    };
    let Bounds { min, max } = bounds.grown(size.radius_m());
    let corners = [(min.x, min.z), (max.x, min.z), (max.x, max.z), (min.x, max.z)].map(|(x, z)| {
        let corner = pose.position + pose.rotation * Vector::new(x, 0.0, z) - origin;
        [corner.x as f32, corner.z as f32].into()
    });
    ConvexVolume {
        vertices: corners.into(),
        min_y: (body.bounds.min.y - size.height_m() - origin.y) as f32,
        max_y: (body.bounds.max.y - STEP_HEIGHT_M - origin.y) as f32,
        area: OBSTRUCTED,
    }
}

fn polygons(mesh: &PolygonNavmesh, size: WalkerSize, origin: Vector) -> Vec<Polygon> {
    let position = |index: u16| {
        let [x, y, z] = mesh.vertices[usize::from(index)].to_array().map(f64::from);
        origin + Vector::new(x * size.cell_m(), (y - 0.5) * LAYER_M, z * size.cell_m())
    };
    let beyond = |&neighbour: &u16| match neighbour {
        PolygonNavmesh::NO_CONNECTION => Neighbour::Wall,
        _ if neighbour & RegionId::BORDER_REGION.bits() != 0 => Neighbour::Side((neighbour & 3) as u8),
        _ => Neighbour::Polygon(neighbour),
    };
    let neighbours = mesh.polygon_neighbors.chunks_exact(MAX_CORNERS.into());
    let polygons = mesh.polygons().zip(neighbours).zip(&mesh.areas).map(|((corners, neighbours), &area)| {
        let corners = corners.map(position).zip(neighbours.iter().map(beyond)).collect();
        let mut polygon = Polygon { corners, obstructed: area == OBSTRUCTED };
        let hub = polygon.corners[0].0;
        if polygon.edges().map(|(from, to, _)| cross(from - hub, to - hub)).sum::<f64>() < 0.0 {
            polygon.corners = polygon.edges().map(|(_, to, beyond)| (to, beyond)).collect();
            polygon.corners.reverse();
        }
        polygon
    });
    polygons.collect()
}
