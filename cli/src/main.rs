//! The dee command.
fn main() {}
