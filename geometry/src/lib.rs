//! Shapes, ray casts and the movement function.
