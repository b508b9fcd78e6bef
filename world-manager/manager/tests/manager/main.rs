//! Tests of the manager alone, with the test playing the other roles.

mod placement;
mod regions;
mod rig;
mod routing;
