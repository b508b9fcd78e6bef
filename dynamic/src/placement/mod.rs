//! Where a body may be put: not inside a solid, under the ground, beyond a wall or in a dense crowd.

mod free_spot;
mod misplaced;
mod space;

pub(crate) use free_spot::{Found, Manner, Searches};
pub(crate) use misplaced::{Doubt, Misplaced};
pub(crate) use space::{Burial, Cause, Space};
