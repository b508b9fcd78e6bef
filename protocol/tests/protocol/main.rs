//! Tests of dee-protocol.
mod transport;
