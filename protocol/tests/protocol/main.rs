//! Tests of dee-protocol.
mod transport;
mod codecs;
