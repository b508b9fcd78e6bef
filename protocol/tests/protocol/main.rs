//! Tests of dee-protocol.
