//! Tests of the whole engine on the virtual clock.

mod borders;
mod clients;
mod creatures;
mod custody;
mod faults;
mod games;
mod harness;
mod integrity;
mod lua_reference;
mod movement;
mod paths;
mod rules_play;
mod shots;
mod warren;
mod yard;
