//! Tests of dee-script.
