//! The data that every part of DEE shares: ids, time, space, values and the catalog.
//!
//! It has no messages and does no I/O.

pub mod asset;
pub mod bits;
pub mod body;
pub mod brains;
pub mod camera;
pub mod catalog;
pub mod color;
pub mod fingerprint;
pub mod idempotency;
pub mod ids;
pub mod input;
pub mod interface;
mod json;
pub mod limits;
pub mod locale;
pub mod look;
pub mod mesh;
pub mod motion;
pub mod mount;
pub mod node;
pub mod protocol;
pub mod rate;
pub mod secret;
pub mod service;
mod shape;
pub mod sky;
pub mod space;
pub mod table;
pub mod terrain;
pub mod text;
pub mod theme;
pub mod time;
pub mod timeline;
pub mod value;
pub mod vehicle;
pub mod weapon;
pub mod widget;
pub mod widget_patch;
pub mod widget_reading;
pub mod wire;
