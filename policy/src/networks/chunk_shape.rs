//! The shape of a chunk of actions.

use burn::tensor::{Device, Tensor, TensorData};

/// The shape of the chunks that a network predicts.
#[derive(Clone, Copy, Debug)]
pub struct ChunkShape {
    /// The number of actions.
    pub horizon: usize,
    /// The count of numbers in one action.
    pub action_width: usize,
}

impl ChunkShape {
    /// Gives the count of numbers in one chunk.
    pub fn size(self) -> usize {
        self.horizon * self.action_width
    }

    /// Gives whole chunks as a tensor of `[chunks, horizon, action width]`.
    pub fn tensor(self, values: Vec<f32>, device: &Device) -> Tensor<3> {
        let dims = [values.len() / self.size(), self.horizon, self.action_width];
        Tensor::from_data(TensorData::new(values, dims), device)
    }
}
