//! What the command line and the console ask of a running world, and its replies.

pub mod console;
pub mod idempotency;
pub mod operator;
