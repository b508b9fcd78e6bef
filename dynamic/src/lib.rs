//! The physics: zones, bodies, ghosts and handoff.
