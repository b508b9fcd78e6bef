//! Tests of a gateway alone, with the test playing the other roles.

mod assets;
mod creatures;
mod harness;
mod land;
mod players;
mod riders;
mod verbs;
