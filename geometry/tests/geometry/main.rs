//! Tests of dee-geometry.

mod meshes;
mod models;
mod queries;
mod walking;
