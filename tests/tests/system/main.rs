//! Tests of real `dee` processes over real sockets.

mod cluster;
mod clients;
mod commands;
mod live;
mod refusals;
mod yard;
mod zones;
