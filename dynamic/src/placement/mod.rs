//! Where a body may be put: not inside a solid, under the ground, beyond a wall or in a dense crowd.

mod checks;
mod free_spot;
mod tester;

pub(crate) use checks::{Doubt, Misplaced};
pub(crate) use free_spot::{Found, Manner, Searches};
pub(crate) use tester::{Burial, Cause, Space};
