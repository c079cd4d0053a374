//! The arm's clock.

/// The time between two states, in s.
pub const TICK: f64 = 1e-3;
