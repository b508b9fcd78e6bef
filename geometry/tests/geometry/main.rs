//! Tests of dee-geometry.

mod queries;
mod walking;
