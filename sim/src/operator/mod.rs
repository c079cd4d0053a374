//! The simulated operator: one plan and one motor model, seen through a modality.
//!
//! It looks at a delayed scene at intervals, predicts where the motion under way will end, and adds
//! a submovement when that is too far from the goal as it perceives it.

mod demonstration;
mod mechanics;
mod motor;
mod simulated;
