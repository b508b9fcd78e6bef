//! Tests of dee-replica.
