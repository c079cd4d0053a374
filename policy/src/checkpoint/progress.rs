//! The record of a training that is stored with its weights.

use serde::{Deserialize, Serialize};

/// The state of training at one step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// The number of steps taken.
    pub step: usize,
    /// The loss of that step's batch.
    pub loss: Option<f32>,
    /// The root mean square difference between sampled and demonstrated actions on held-out
    /// episodes, over the executed part of a chunk. It is in standard deviations of the training
    /// actions, or in half their range for the classic U-Net.
    pub held_out_error: Option<f32>,
}

/// The point that training had reached when a file was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: usize,
    pub history: Vec<Measurement>,
}
