//! The part of the worlds whose players each gateway serves.

use std::net::SocketAddr;

use dee_model::ids::{NodeId, WorldId};
use dee_model::space::Vector;
use serde::{Deserialize, Serialize};

const CELL_SIDE_M: f64 = 32.0;

/// A square of ground: its world's number, and its place along x and along z.
pub type Cell = [i64; 3];

pub fn cell_at(world: WorldId, position: Vector) -> Cell {
    let along = |metres: f64| (metres / CELL_SIDE_M).floor() as i64;
    [world.0.cast_signed(), along(position.x), along(position.z)]
}

/// A gateway's box of cells. The regions of all gateways hold each cell once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    pub gateway: NodeId,
    /// Where players reach that gateway.
    pub address: SocketAddr,
    /// Both corners are within it.
    pub min: Cell,
    pub max: Cell,
}

impl Region {
    pub fn contains(&self, cell: Cell) -> bool {
        self.overlaps(cell, cell)
    }

    /// Whether it has any cell of the box with these corners.
    pub fn overlaps(&self, min: Cell, max: Cell) -> bool {
        (0..3).all(|axis| self.min[axis] <= max[axis] && min[axis] <= self.max[axis])
    }
}

/// Where one gateway's players are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    /// How many that can move to another gateway are in each cell.
    pub cells: Vec<(Cell, u32)>,
    /// How many cannot.
    pub fixed: u32,
    /// The share of its time that the gateway is busy, or zero if that is not measured.
    pub load: f32,
}
