//! Tests of dee-geometry.

mod models;
mod queries;
mod walking;
