//! Tests of dee-geometry.

mod hills;
mod media;
mod meshes;
mod models;
mod modes;
mod queries;
mod scatter;
mod terrain;
mod vehicles;
mod walking;
