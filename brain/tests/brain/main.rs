//! Bots, alone and against a scripted gateway.

mod swarm;
