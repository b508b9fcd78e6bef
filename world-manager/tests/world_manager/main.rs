//! Tests of the manager alone and of a gateway alone, with the test playing the other roles.

mod assets;
mod bench;
mod creatures;
mod gateway;
mod placement;
mod players;
mod routing;
