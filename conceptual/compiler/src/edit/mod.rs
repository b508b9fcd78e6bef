//! Changes one value in a game's files, and keeps the rest of the text as it is.

pub(crate) mod cell;
pub(crate) mod class_default;
pub(crate) mod csv_sheet;
pub(crate) mod table;
