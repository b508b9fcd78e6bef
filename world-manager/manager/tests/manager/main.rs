//! Tests of the manager alone, with the test playing the other roles.

mod bench;
mod placement;
mod routing;
