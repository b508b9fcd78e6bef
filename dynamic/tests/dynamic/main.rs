//! Tests of dee-dynamic: real nodes on a virtual clock, under a stand-in for the manager, rules and gateway.

mod borders;
mod characters;
mod cluster;
mod custodian;
mod events;
mod handoffs;
mod integrity;
mod joints;
mod meshes;
mod questions;
mod requests;
mod scenes;
mod seams;
mod shots;
mod viewer;
mod zones;
