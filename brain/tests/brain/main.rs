//! Tests of dee-brain.
