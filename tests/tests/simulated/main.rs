//! Tests of the whole engine on the virtual clock.

mod borders;
mod clients;
mod custody;
mod harness;
mod movement;
mod yard;
