//! Tests of the whole engine on the virtual clock.

mod borders;
mod clients;
mod custody;
mod faults;
mod harness;
mod lua_reference;
mod movement;
mod yard;
