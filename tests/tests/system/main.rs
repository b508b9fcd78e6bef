//! Tests of real `dee` processes over real sockets.

mod borders_under_load;
mod chaos;
mod clients;
mod cluster;
mod commands;
mod hosts;
mod live;
mod market;
mod network;
mod operations;
mod refusals;
mod storage;
mod tutorial;
mod window;
mod yard;
mod zones;
