//! Tests of dee-sim.
