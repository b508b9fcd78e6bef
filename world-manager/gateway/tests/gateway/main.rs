//! Tests of a gateway alone, with the test playing the other roles.

mod assets;
mod creatures;
mod detail;
mod fields;
mod harness;
mod land;
mod languages;
mod overload;
mod players;
mod regions;
mod riders;
mod verbs;
