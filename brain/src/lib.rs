//! Headless players.
