//! Tests of dee-dynamic: real nodes on a virtual clock, under a stand-in for the manager, rules and gateway.

mod borders;
mod characters;
mod cluster;
mod crowds;
mod events;
mod fake_gateway;
mod fake_manager;
mod handoffs;
mod integrity;
mod joints;
mod meshes;
mod questions;
mod random_rooms;
mod requests;
mod scenes;
mod seams;
mod shots;
mod solid_ground;
mod zones;
