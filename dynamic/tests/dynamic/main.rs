//! Tests of dee-dynamic: real nodes on a virtual clock, under a stand-in for the manager, rules and gateway.

mod action;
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
mod land;
mod meshes;
mod modes;
mod outdoors;
mod questions;
mod random_rooms;
mod requests;
mod riders;
mod scenes;
mod seams;
mod shots;
mod solid_ground;
mod vehicles;
mod water;
mod zones;
