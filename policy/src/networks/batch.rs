//! The data that a network takes.

use crate::crop::Crop;

/// The cameras that a network looks through. Each has its own encoder.
#[derive(Clone, Copy, Debug, Default)]
pub struct CameraShape {
    /// The number of cameras.
    pub count: usize,
    /// The height and width of a picture.
    pub size: [usize; 2],
}

impl CameraShape {
    pub(crate) fn cropped(count: usize, crop: &Crop) -> Self {
        let [width, height] = crop.size;
        Self { count, size: [height, width] }
    }
}

/// The normalised observations of a batch of examples.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// The states, as `[examples, observation steps, state width]`.
    pub states: Vec<f32>,
    /// Each camera's pictures, as `[examples, picture steps, height, width, 3]`.
    pub pictures: Vec<Vec<f32>>,
}

/// A batch of normalised examples.
pub struct Batch {
    /// The observations.
    pub observed: Observed,
    /// The demonstrated chunks, as `[examples, horizon, action width]`.
    pub chunks: Vec<f32>,
}
