//! Tests of the whole engine on the virtual clock.

mod borders;
mod bounded_work;
mod clients;
mod clock;
mod creatures;
mod custody;
mod demo_upgrade;
mod faults;
mod games;
mod harness;
mod house;
mod integrity;
mod lua_reference;
mod movement;
mod paths;
mod regions;
mod rules_play;
mod shots;
mod streaming;
mod verbs;
mod warren;
mod workshop;
mod yard;
