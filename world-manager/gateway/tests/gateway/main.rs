//! Tests of a gateway alone, with the test playing the other roles.

mod assets;
mod creatures;
mod fields;
mod harness;
mod land;
mod languages;
mod players;
mod riders;
mod verbs;
