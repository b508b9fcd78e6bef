//! Tests of real `dee` processes over real sockets.

mod api;
mod borders_under_load;
mod chaos;
mod clients;
mod cluster;
mod commands;
mod creatures;
mod credentials;
mod folders;
mod guests;
mod hosts;
mod listeners;
mod live;
mod market;
mod network;
mod operations;
mod page;
mod parlour;
mod refusals;
mod retries;
mod storage;
mod text;
mod tutorial;
mod window;
mod yard;
mod zones;
