//! Tests of real `dee` processes over real sockets.

mod borders_under_load;
mod cluster;
mod chaos;
mod clients;
mod commands;
mod hosts;
mod live;
mod market;
mod network;
mod operations;
mod refusals;
mod tutorial;
mod storage;
mod yard;
mod zones;
