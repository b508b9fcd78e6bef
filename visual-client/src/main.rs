//! The 3D client.
fn main() {}
