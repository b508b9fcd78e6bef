//! A client's sockets and files.

mod cache;
mod driver;
