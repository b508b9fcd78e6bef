//! Turns the land and the bodies over one square into a tile, by way of Recast's voxels.

use std::error::Error;

use dee_geometry::Solid;
use dee_model::space::{Bounds, Vector};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, Contour, ContourSet, ConvexVolume,
    HeightfieldBuilder, PolygonNavmesh, RegionId,
};

use super::body::{BakeBody, Role};
use super::ground::{Footing, Ground};
use super::size::WalkerSize;
use super::tile::{Neighbour, Polygon, Tile, cross};

/// The height of a voxel.
const LAYER_M: f64 = 0.05;
/// Recast counts layers in 16 bits, so it sees no more than this above a tile's lowest point.
const MAX_HEIGHT_M: f64 = 3000.0;
const OBSTRUCTED: AreaType = AreaType(1);
const WATER: AreaType = AreaType(2);
/// Islands of fewer cells are dropped, and regions of fewer are merged into their neighbours.
const REGION_CELLS: (u16, u16) = (4, 400);
/// One pass cuts through every hole, unless an earlier cut has given it to another region.
const MAX_CUTTINGS: usize = 8;
const MAX_EDGE_CELLS: u16 = 32;
const MAX_CORNERS: u16 = 6;
/// How far an outline may stray from the cells. Recast cannot triangulate the odd outline that crosses itself,
/// and a closer one does not.
const OUTLINE_ERRORS_CELLS: [f32; 3] = [1.0, 0.6, 0.0];

/// What is under the bodies on a tile.
#[derive(Clone, Copy)]
pub(super) enum Base<'a> {
    Nothing,
    Flat,
    Land(&'a Ground),
}

/// The tile whose least corner is `corner`, and how many triangles went into it.
pub(super) fn bake(
    size: WalkerSize,
    corner: Vector,
    base: Base<'_>,
    bodies: &[BakeBody<'_>],
) -> Result<(Tile, usize), Box<dyn Error>> {
    let heights = bodies.iter().flat_map(|body| [body.bounds.min.y, body.bounds.max.y]);
    let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), y| (low.min(y), high.max(y)));
    let (low, high) = match base {
        Base::Nothing => (low, high),
        Base::Flat => (0.0, high),
        Base::Land(ground) => (ground.height_range().0, ground.height_range().1.max(high)),
    };
    let (low, mut space) = (low - LAYER_M / 2.0, size.bake_bounds(corner));
    (space.min.y, space.max.y) = (low, (high.max(low) + 1.0).min(low + MAX_HEIGHT_M));

    let (mut field, triangles) = voxels(size, &space, base, bodies)?;
    field.erode_walkable_area(size.margin_cells());
    for pool in bodies.iter().filter(|body| body.role == Role::Pool) {
        let heights = (pool.bounds.min.y - size.wading_m(), pool.bounds.max.y - size.wading_m());
        field.mark_convex_poly_area(&volume(pool, size.radius_m(), heights, space.min, WATER));
    }
    // This is where a walker's centre cannot be without touching the body.
    for body in bodies.iter().filter(|body| body.role == Role::Movable) {
        let heights = (body.bounds.min.y - size.height_m(), body.bounds.max.y - size.step_m());
        field.mark_convex_poly_area(&volume(body, size.radius_m(), heights, space.min, OBSTRUCTED));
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
    base: Base<'_>,
    bodies: &[BakeBody<'_>],
) -> Result<(CompactHeightfield, usize), Box<dyn Error>> {
    let local = |point: Vector| <[f32; 3]>::from((point - space.min).cast::<f32>());
    let aabb = Aabb3d { min: [0.0; 3].into(), max: local(space.max).into() };
    let builder = HeightfieldBuilder { aabb, cell_size: size.cell_m() as f32, cell_height: LAYER_M as f32 };
    let (mut field, mut outcome, mut count) = (builder.build()?, Ok(()), 0);
    let mut add = |triangle: [Vector; 3], area: AreaType| {
        count += 1;
        if let Err(error) = field.rasterize_triangle(triangle.map(|point| local(point).into()), area, 1) {
            outcome = Err(error);
        }
    };
    let mut climb_m = size.step_m();
    match base {
        Base::Nothing => {}
        Base::Flat => {
            let (at, far_m) =
                (Vector::new(space.min.x - 1.0, 0.0, space.min.z - 1.0), 3.0 * (space.max.x - space.min.x));
            add([at, at + Vector::z() * far_m, at + Vector::x() * far_m], AreaType::DEFAULT_WALKABLE);
        }
        Base::Land(ground) => {
            for (x, z, footing) in ground.cells() {
                let area = match footing {
                    Footing::Open => AreaType::DEFAULT_WALKABLE,
                    Footing::Water => WATER,
                    Footing::Blocked => AreaType::NOT_WALKABLE,
                };
                let [a, b, c, d] =
                    [(x, z), (x + 1, z), (x, z + 1), (x + 1, z + 1)].map(|(x, z)| ground.point(x, z));
                add([a, c, b], area);
                add([b, c, d], area);
            }
            // Recast takes a rise of more than a step, over three cells, for a ledge.
            climb_m = climb_m.max(2.0 * size.cell_m() * ground.steepest_gradient() + LAYER_M);
        }
    }
    let least_normal_y = (size.slope_degrees() + 0.01).to_radians().cos();
    for body in bodies.iter().filter(|body| body.is_solid()) {
        Solid::new(body.shape).triangles(&body.pose, space, |[a, b, c]| {
            let normal = (b - a).cross(&(c - a));
            // A mesh collides on both faces, so one that is wound the wrong way is still a floor.
            let is_floor = normal.y.abs() > normal.norm() * least_normal_y;
            add([a, b, c], if is_floor { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE });
        });
    }
    outcome?;
    let headroom = ((size.height_m() / LAYER_M) as u16).clamp(3, u8::MAX.into());
    let climb = ((climb_m / LAYER_M + 0.5) as u16).max(1);
    field.filter_low_hanging_walkable_obstacles(climb);
    field.filter_ledge_spans(headroom, climb);
    field.filter_walkable_low_height_spans(headroom);
    Ok((field.into_compact(headroom, climb)?, count))
}

/// The box round a body, grown sideways by `margin_m`, between two heights.
fn volume(
    body: &BakeBody<'_>,
    margin_m: f64,
    heights: (f64, f64),
    origin: Vector,
    area: AreaType,
) -> ConvexVolume {
    let (bounds, pose) = body.oriented_bounds();
    let Bounds { min, max } = bounds.grown(margin_m);
    let corners = [(min.x, min.z), (max.x, min.z), (max.x, max.z), (min.x, max.z)].map(|(x, z)| {
        let corner = pose.position + pose.rotation * Vector::new(x, 0.0, z) - origin;
        [corner.x as f32, corner.z as f32].into()
    });
    let [min_y, max_y] = [heights.0, heights.1].map(|y| (y - origin.y) as f32);
    ConvexVolume { vertices: corners.into(), min_y, max_y, area }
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
        let mut polygon =
            Polygon { corners, obstructed: area == OBSTRUCTED, water: area == WATER, heights: None };
        let hub = polygon.corners[0].0;
        if polygon.edges().map(|(from, to, _)| cross(from - hub, to - hub)).sum::<f64>() < 0.0 {
            polygon.corners = polygon.edges().map(|(_, to, beyond)| (to, beyond)).collect();
            polygon.corners.reverse();
        }
        polygon
    });
    polygons.collect()
}
