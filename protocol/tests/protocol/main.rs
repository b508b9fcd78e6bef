//! Tests of dee-protocol.
mod codecs;
mod transport;
