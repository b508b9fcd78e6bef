//! Tests of dee-conceptual.
