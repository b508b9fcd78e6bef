//! Tests of real `dee` processes over real sockets.

mod borders_under_load;
mod cluster;
mod clients;
mod commands;
mod live;
mod refusals;
mod yard;
mod zones;
