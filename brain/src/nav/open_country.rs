//! Makes a tile without Recast, where there is only one surface: land with small things on it, or water for a boat.
//!
//! What is in the way is stamped on a grid of bits, and what is left is cut into rectangles. That takes about a
//! hundredth of the time that voxels do, and nearly every tile of an open world is of this kind.

use std::rc::Rc;

use dee_model::space::Vector;
use smallvec::SmallVec;

use super::body::{BakeBody, Role};
use super::footprint::Footprint;
use super::ground::{Footing, Ground, Heights};
use super::size::WalkerSize;
use super::tile::{Neighbour, Polygon, Tile};

/// The cells along a tile's side, each of which is one bit of a row.
const SIDE: usize = u32::BITS as usize;
/// A prop that is wider than this where it meets a walker may have a way in or up, which only Recast finds.
const MAX_PROP_M: f64 = 6.0;
const NO_POLYGON: u16 = u16::MAX;

/// A set of a tile's cells. Bit x of row z is the cell at that column and row.
type CellSet = [u32; SIDE];

/// Where a tile's cells are.
#[derive(Clone, Copy)]
struct CellGrid {
    corner: Vector,
    cell_m: f64,
}

/// Columns `x.0..x.1` of rows `z.0..z.1`.
#[derive(Clone, Copy)]
struct Rectangle {
    x: (usize, usize),
    z: (usize, usize),
    obstructed: bool,
    water: bool,
}

/// The tile whose least corner is `corner`, unless some body on it needs Recast.
pub(super) fn bake(
    size: WalkerSize,
    corner: Vector,
    ground: &Ground,
    bodies: &[BakeBody<'_>],
) -> Option<Tile> {
    if !size.floats() && bodies.iter().any(|body| body.role == Role::Structure) {
        return None;
    }
    let (grid, heights) =
        (CellGrid { corner, cell_m: size.tile_m() / SIDE as f64 }, Rc::new(ground.heights()));
    let [mut blocked, mut obstructed, mut water] = [[0; SIDE]; 3];
    for (x, z, footing) in ground.cells() {
        let square = Footprint::of_box((x.into(), z.into()), ((x + 1).into(), (z + 1).into()));
        match footing {
            Footing::Open => {}
            Footing::Water => grid.stamp(&mut water, square),
            Footing::Blocked => grid.stamp(&mut blocked, square.grown(size.radius_m())),
        }
    }
    let (space, margin_m) = (size.bake_bounds(corner), size.radius_m() + grid.cell_m / 2.0);
    for body in bodies.iter().filter(|body| body.role != Role::Pool) {
        let cells = if body.role == Role::Movable { &mut obstructed } else { &mut blocked };
        let between = heights_in_the_way(size, body, ground, &heights);
        let mut stamp = |footprint: Footprint| grid.stamp(cells, footprint.grown(margin_m));
        if body.role == Role::Structure {
            Footprint::each_of(body, &space, between, stamp);
        } else if let Some(footprint) = Footprint::of(body, between) {
            if body.role == Role::Prop && footprint.width_m() > MAX_PROP_M && !size.floats() {
                return None;
            }
            stamp(footprint);
        }
    }
    let mut rectangles = Vec::new();
    for (is_obstructed, is_water) in [(false, false), (false, true), (true, false), (true, true)] {
        let select = |row: u32, wanted: bool| if wanted { row } else { !row };
        let cells = std::array::from_fn(|z| {
            !blocked[z] & select(obstructed[z], is_obstructed) & select(water[z], is_water)
        });
        cut(cells, |x, z| rectangles.push(Rectangle { x, z, obstructed: is_obstructed, water: is_water }));
    }
    Some(Tile::new(grid.polygons(&rectangles, &heights)))
}

/// The heights between which a body is in a walker's way.
fn heights_in_the_way(
    size: WalkerSize,
    body: &BakeBody<'_>,
    ground: &Ground,
    heights: &Heights,
) -> (f64, f64) {
    if size.floats() {
        let (_, keel) = ground.height_range();
        // A boat with people in it does not pass under a jetty.
        return (keel, keel + size.height_m() + 1.5);
    }
    let (centre, half) =
        (body.pose.position, ((body.bounds.max - body.bounds.min) / 2.0).inf(&Vector::repeat(1.0)));
    let round = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|(x, z)| heights.at(centre.x + x * half.x, centre.z + z * half.z));
    let (low, high) =
        (round.into_iter().fold(f64::MAX, f64::min), round.into_iter().fold(f64::MIN, f64::max));
    (low + size.step_m(), high + size.height_m())
}

/// Divides a set of cells into rectangles.
fn cut(mut cells: CellSet, mut each: impl FnMut((usize, usize), (usize, usize))) {
    for top in 0..SIDE {
        while cells[top] != 0 {
            let left = cells[top].trailing_zeros();
            let width = (cells[top] >> left).trailing_ones();
            let run = u32::MAX >> (u32::BITS - width) << left;
            let rows = cells[top..].iter().take_while(|row| *row & run == run).count();
            cells[top..top + rows].iter_mut().for_each(|row| *row &= !run);
            each((left as usize, (left + width) as usize), (top, top + rows));
        }
    }
}

impl CellGrid {
    /// Adds the cells whose centres a footprint covers.
    fn stamp(self, cells: &mut CellSet, footprint: Footprint) {
        let indexes = |(least, most): (f64, f64), from: f64| {
            let index =
                |metres: f64| ((metres - from) / self.cell_m).round().clamp(0.0, SIDE as f64) as usize;
            index(least)..index(most)
        };
        for row in indexes(footprint.z_range(), self.corner.z) {
            let z = self.corner.z + (row as f64 + 0.5) * self.cell_m;
            let columns = indexes(footprint.x_range_at(z), self.corner.x);
            if !columns.is_empty() {
                cells[row] |= u32::MAX >> (SIDE - columns.len()) << columns.start;
            }
        }
    }

    fn polygons(self, rectangles: &[Rectangle], heights: &Rc<Heights>) -> Vec<Polygon> {
        let mut owners = [[NO_POLYGON; SIDE]; SIDE];
        for (index, Rectangle { x, z, .. }) in (0..).zip(rectangles) {
            owners[z.0..z.1].iter_mut().for_each(|row| row[x.0..x.1].fill(index));
        }
        // An index of -1 has wrapped, and so is off the grid too.
        let beyond = |x: usize, z: usize, side: u8| match owners.get(z).and_then(|row| row.get(x)) {
            None => Neighbour::Side(side),
            Some(&NO_POLYGON) => Neighbour::Wall,
            Some(&index) => Neighbour::Polygon(index),
        };
        let polygon = |&Rectangle { x, z, obstructed, water }: &Rectangle| {
            let mut corners = SmallVec::new();
            // Each edge has one neighbour, so a side has a further corner wherever its neighbour changes.
            let mut add_side = |steps: &mut dyn Iterator<Item = (usize, usize, Neighbour)>| {
                let mut last = None;
                for (column, row, neighbour) in steps.filter(|step| last.replace(step.2) != Some(step.2)) {
                    let at = self.corner + Vector::new(column as f64, 0.0, row as f64) * self.cell_m;
                    corners.push((Vector::new(at.x, heights.at(at.x, at.z), at.z), neighbour));
                }
            };
            add_side(&mut (x.0..x.1).map(|column| (column, z.0, beyond(column, z.0.wrapping_sub(1), 3))));
            add_side(&mut (z.0..z.1).map(|row| (x.1, row, beyond(x.1, row, 2))));
            add_side(&mut (x.0..x.1).rev().map(|column| (column + 1, z.1, beyond(column, z.1, 1))));
            add_side(&mut (z.0..z.1).rev().map(|row| (x.0, row + 1, beyond(x.0.wrapping_sub(1), row, 0))));
            Polygon { corners, obstructed, water, heights: Some(Rc::clone(heights)) }
        };
        rectangles.iter().map(polygon).collect()
    }
}
