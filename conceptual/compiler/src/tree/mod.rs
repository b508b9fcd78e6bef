//! Declarations as trees of values that know where they were written, and the report of their mistakes.

pub(crate) mod location;
pub(crate) mod node;
pub(crate) mod outline;
pub(crate) mod report;
pub(crate) mod toml_file;
