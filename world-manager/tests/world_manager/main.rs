//! Tests of the manager alone, with the test playing the other roles. Gateways are tested on the whole engine,
//! in `tests/`.

mod bench;
mod placement;
mod routing;
