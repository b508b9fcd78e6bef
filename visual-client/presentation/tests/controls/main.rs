//! What keys, the mouse, gamepads and fingers do, through a whole presentation and a real replica.

mod camera;
mod editing;
mod interface;
mod picking;
mod rig;
mod touch;
mod walking;
