//! Tests of real `dee` processes over real sockets.
