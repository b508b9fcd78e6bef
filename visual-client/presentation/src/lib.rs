//! What a 3D client shows, for any renderer.
