//! Makes the meshes of one chunk: its ground with the cutouts that stand on it, and its water.

use dee_geometry::terrain::Land;
use dee_model::sky::Sea;
use dee_model::terrain::HEIGHT_STEPS_PER_M;
use glam::{DVec2, IVec2, Vec2, Vec3, Vec4};

use super::colors::{GroundColors, Spot};
use super::cutouts::Cutout;
use super::levels::ChunkId;
use super::vertex::Vertex;
use crate::assets::{Aabb, Mesh};
use crate::color::Color;
use crate::scene::scatter::standing_spot;

/// How many samples beyond a chunk are needed for the normals of its coarser form.
const APRON: i32 = 2;

/// Positions are from the chunk's corner, and heights from zero.
pub(super) struct ChunkMeshes {
    pub(super) ground: (Mesh, Aabb),
    pub(super) water: Option<(Mesh, Aabb)>,
    /// How many points of the land were looked at.
    pub(super) work: usize,
}

/// Values at the whole points of a square, which begins at `-apron`.
struct Grid<T> {
    values: Vec<T>,
    apron: i32,
    side: i32,
}

impl<T: Copy> Grid<T> {
    fn new(cells: i32, apron: i32, value: impl Fn(IVec2) -> T) -> Self {
        let side = cells + 1 + 2 * apron;
        let values = (0..side * side).map(|index| value(IVec2::new(index % side, index / side) - apron));
        Self { values: values.collect(), apron, side }
    }

    fn get(&self, at: IVec2) -> T {
        self.values[((at.y + self.apron) * self.side + at.x + self.apron) as usize]
    }
}

#[derive(Clone, Copy)]
struct Point {
    height_m: f32,
    normal: Vec3,
    color: Vec4,
}

struct ChunkBuilder<'a> {
    id: ChunkId,
    land: &'a Land,
    own: Grid<Point>,
    /// The same land as the chunk's parent has it, with half as many cells along a side.
    coarser: Grid<Point>,
}

pub(super) fn build(id: ChunkId, land: &Land, cutouts: &[Cutout]) -> ChunkMeshes {
    let heights = Grid::new(id.cells, APRON, |at| {
        let at = id.corner + at * id.cell_m;
        land.sample_uncached(at.x, at.y) as f32 / HEIGHT_STEPS_PER_M as f32
    });
    let colors = GroundColors::new(land, cutouts);
    let points = |step: i32| {
        Grid::new(id.cells / step, 0, |at| {
            let (at, cell_m) = (at * step, id.cell_m * step);
            let height_m = heights.get(at);
            let [west, east, north, south] =
                [IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y].map(|side| heights.get(at + side * step));
            let normal = Vec3::new(west - east, 2.0 * cell_m as f32, north - south).normalize();
            let hollow = ((west + east + north + south) / 4.0 - height_m) / cell_m as f32;
            let color = colors.at(&Spot { at: id.corner + at * id.cell_m, cell_m, height_m, normal, hollow });
            Point { height_m, normal, color }
        })
    };
    let builder = ChunkBuilder { id, land, own: points(1), coarser: points(2) };
    let (mut ground, mut water) = (Mesh::default(), Mesh::default());
    for quarter in 0..ChunkId::QUARTERS.len() {
        builder.add_quarter(quarter, None, &mut ground);
        if let Some(sea) = land.terrain().sea {
            builder.add_quarter(quarter, Some(sea), &mut water);
        }
    }
    let (mut work, mut reach_m) = (heights.values.len(), 0.0_f32);
    for cutout in cutouts {
        let cells = builder.add_cutouts(cutout, &mut ground);
        (work, reach_m) = (work + cells, if cells > 0 { reach_m.max(cutout.reach_m()) } else { reach_m });
    }
    let bounded = |mesh: Mesh, reach_m: f32| {
        let Aabb { min, max } = mesh.bounds();
        (mesh, Aabb { min: min - reach_m, max: max + reach_m })
    };
    let water = (!water.indices.is_empty()).then(|| bounded(water, 0.01));
    ChunkMeshes { ground: bounded(ground, reach_m), water, work }
}

impl ChunkBuilder<'_> {
    fn uv(&self, quarter: usize) -> Vec2 {
        Vec2::new(self.id.range_m() as f32, f32::from(1_u8 << quarter))
    }

    fn ground_vertex(&self, at: IVec2, quarter: usize) -> Vertex {
        let (own, odd) = (self.own.get(at), at % 2);
        let is_on_border = at.min_element() == 0 || at.max_element() == self.id.cells;
        // A vertex that the coarser land lacks goes to the middle of the edge that it is on. On the border it slides
        // to that edge's end instead, so that the chunk meets a coarser one vertex for vertex, with no pinholes.
        let (ends, slide) = if is_on_border {
            ([at / 2; 2], -odd)
        } else {
            ([at / 2 + odd * IVec2::X, at / 2 + odd * IVec2::Y], IVec2::ZERO)
        };
        let [a, b] = ends.map(|end| self.coarser.get(end));
        let [place, slide] = [at, slide].map(|cells| (cells * self.id.cell_m).as_vec2());
        let offset = Vec4::new(slide.x, a.height_m.midpoint(b.height_m) - own.height_m, slide.y, 0.0);
        Vertex {
            position: Vec3::new(place.x, own.height_m, place.y),
            normal: own.normal,
            color: own.color,
            uv: self.uv(quarter),
            coarser: [offset, a.normal.midpoint(b.normal).extend(0.0), a.color.midpoint(b.color)],
        }
    }

    /// Adds a quarter's ground or, given the sea, the water over it. Quarters share no vertices, so each can be hidden.
    fn add_quarter(&self, quarter: usize, sea: Option<Sea>, mesh: &mut Mesh) {
        let (half, first) = (self.id.cells / 2, mesh.positions.len() as u32);
        let mut vertices =
            Grid::new(half, 0, |at| self.ground_vertex(ChunkId::QUARTERS[quarter] * half + at, quarter))
                .values;
        if let Some(sea) = sea {
            let color = Color::from_u8_array(sea.color).to_linear();
            vertices.iter_mut().for_each(|vertex| *vertex = flooded(vertex, sea.level as f32, color));
        }
        let is_wet = |&index: &u32| {
            let vertex = &vertices[index as usize];
            vertex.color.w.max(vertex.coarser[2].w) > 0.0
        };
        let (side, before) = (half as u32 + 1, mesh.indices.len());
        for here in (0..side * (side - 1)).filter(|index| index % side < side - 1) {
            // The diagonal is the one that the land collides with.
            let corners = [here, here + side, here + 1, here + 1, here + side, here + side + 1];
            if sea.is_none() || corners.iter().any(is_wet) {
                mesh.indices.extend(corners.map(|index| first + index));
            }
        }
        if mesh.indices.len() > before {
            vertices.into_iter().for_each(|vertex| vertex.push(mesh));
        }
    }

    /// Returns how many of the scatter's cells were looked at.
    fn add_cutouts(&self, cutout: &Cutout, mesh: &mut Mesh) -> usize {
        let (id, scatter) = (self.id, &cutout.scatter);
        // Nothing in a chunk is as far away as twice its range.
        let is_seen = |_: &i32| f64::from(cutout.nearest_m) < 2.0 * id.range_m();
        let Some(stride) = cutout.stride(id.cell_m).filter(is_seen) else { return 0 };
        let [first, last] = [id.corner, id.corner + id.side_m()].map(|at| {
            let cell = dee_geometry::terrain::scatter_cell(scatter, at.x.into(), at.y.into());
            IVec2::from(cell).div_euclid(IVec2::splat(stride))
        });
        for cell in
            (first.y..=last.y).flat_map(|z| (first.x..=last.x).map(move |x| IVec2::new(x, z) * stride))
        {
            let Some(spot) = standing_spot(scatter, self.land, cell) else { continue };
            let place = DVec2::new(spot.x, spot.z) - id.corner.as_dvec2();
            if place.min_element() < 0.0 || place.max_element() >= id.side_m().into() {
                continue;
            }
            let (place, cells) = (place.as_vec2(), place.as_vec2() / id.cell_m as f32);
            let (own_m, coarser_m) = (height_in(&self.own, cells), height_in(&self.coarser, cells / 2.0));
            let quarter = cells.cmpge(Vec2::splat((id.cells / 2) as f32)).bitmask() as usize;
            let foot = Vertex {
                position: Vec3::new(place.x, own_m, place.y),
                normal: Vec3::Y,
                color: Vec4::ONE,
                uv: self.uv(quarter),
                coarser: [Vec4::Y * (coarser_m - own_m); 3],
            };
            cutout.push((cell, id.cell_m), foot, 0.86 + 0.22 * (spot.yaw * 7.0).fract().abs() as f32, mesh);
        }
        (last - first + 1).element_product() as usize
    }
}

/// The vertex of the water over a vertex of the ground. Its depth is negative where the ground is dry.
fn flooded(ground: &Vertex, level_m: f32, color: Vec4) -> Vertex {
    let (depth_m, offset) = (level_m - ground.position.y, ground.coarser[0]);
    Vertex {
        position: ground.position.with_y(level_m),
        normal: Vec3::Y,
        color: color.with_w(depth_m),
        uv: ground.uv,
        coarser: [offset.with_y(0.0), Vec4::Y, color.with_w(depth_m - offset.y)],
    }
}

/// The height of a grid's triangles at a place, which is in cells.
fn height_in(points: &Grid<Point>, place: Vec2) -> f32 {
    let cell = place.as_ivec2().min(IVec2::splat(points.side - 2));
    triangle_height(place - cell.as_vec2(), |corner| points.get(cell + corner).height_m)
}

/// The height at a place within a cell, from those of its corners.
pub(in crate::scene) fn triangle_height(within: Vec2, corner: impl Fn(IVec2) -> f32) -> f32 {
    let (east, south) = (corner(IVec2::X), corner(IVec2::Y));
    if within.element_sum() <= 1.0 {
        let near = corner(IVec2::ZERO);
        near + (east - near) * within.x + (south - near) * within.y
    } else {
        let far = corner(IVec2::ONE);
        far + (south - far) * (1.0 - within.x) + (east - far) * (1.0 - within.y)
    }
}
