//! The core of a tile: its bodies, scenery and joints, and the structures that must agree with them.

mod active;
mod bodies;
mod core;
mod dirty;
mod dormant;
mod exit;
mod history;
mod joint_set;
mod parked;
mod proxies;
mod regions;
mod scenery_set;

pub(crate) use core::{PROXY_RANGE_M, Scene, TOUCH_M};

pub(crate) use exit::Exit;
pub(crate) use history::REWIND_TICKS;
pub(crate) use joint_set::{GroupRoot, joint_end};
pub(crate) use parked::ParkedBodies;
pub(crate) use scenery_set::SceneryCopy;
