//! Tests of dee-geometry.
