//! Turns declarations into typed values, checking each key. A running handler's arguments go through the same code.

pub(crate) mod atmosphere;
pub(crate) mod bodies;
pub(crate) mod body_settings;
pub(crate) mod cameras;
pub(crate) mod context;
pub(crate) mod fields;
pub(crate) mod joints;
pub(crate) mod keyboard;
pub(crate) mod looks;
pub(crate) mod modes;
pub(crate) mod panels;
pub(crate) mod placements;
pub(crate) mod plays;
pub(crate) mod screens;
pub(crate) mod services;
pub(crate) mod settings;
pub(crate) mod shapes;
pub(crate) mod terrain;
pub(crate) mod theme;
pub(crate) mod timelines;
pub(crate) mod vehicles;
pub(crate) mod verbs;
pub(crate) mod visuals;
