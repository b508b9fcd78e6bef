//! The core of a tile: its bodies, scenery and joints, and the structures that must agree with them.

mod active;
mod bodies;
mod core;
mod dirty;
mod dormant;
mod environment;
mod exit;
mod history;
mod impacts;
mod joint_set;
mod mount_set;
mod parked;
mod proxies;
mod regions;
mod scenery_set;
mod sweep;

pub(crate) use core::{Scene, TOUCH_M};

pub(crate) use exit::Exit;
pub(crate) use history::REWIND_TICKS;
pub(crate) use joint_set::{GroupRoot, joint_end};
pub(crate) use parked::ParkedBodies;
pub(crate) use proxies::PROXY_RANGE_M;
pub(crate) use scenery_set::SceneryCopy;
pub(crate) use sweep::sweep_with_land;
