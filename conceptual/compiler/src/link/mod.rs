//! Resolves the names in declarations, and inheritance, once every file has run.

pub(crate) mod ancestry;
pub(crate) mod classes;
pub(crate) mod defaults;
pub(crate) mod hotkeys;
pub(crate) mod mixins;
pub(crate) mod placements;
pub(crate) mod scatters;
pub(crate) mod screens;
pub(crate) mod types;
pub(crate) mod visual_fields;
