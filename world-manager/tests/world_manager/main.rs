//! Tests of dee-world-manager.
