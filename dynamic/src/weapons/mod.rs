//! Weapons that characters fire, and the shots that they fire.

mod firing;
mod flights;

pub(crate) use firing::{FireQueue, arm};
pub(crate) use flights::{Flights, report_hit};
