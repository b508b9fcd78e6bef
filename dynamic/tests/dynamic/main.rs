//! Tests of dee-dynamic.
