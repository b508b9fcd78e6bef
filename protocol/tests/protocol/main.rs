//! Tests of dee-protocol.
mod codecs;
mod text;
mod transport;
