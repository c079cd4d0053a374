//! The geometry of a sliding window, in one or two dimensions.

use std::sync::Arc;

use super::taps::Taps;

/// A window over positions that are `[height, width]` in row order. A sequence has height 1.
#[derive(Clone, Debug)]
pub struct Window {
    pub input: [usize; 2],
    pub output: [usize; 2],
    pub kernel: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    pub is_transposed: bool,
    pub forward: Arc<Taps>,
    pub backward: Arc<Taps>,
}

impl Window {
    /// Builds a window that is padded by half the kernel, rounded down, so that a stride of 1 keeps
    /// the size.
    pub fn new(input: [usize; 2], kernel: [usize; 2], stride: [usize; 2]) -> Self {
        let padding = kernel.map(|side| (side - 1) / 2);
        let output: [usize; 2] = std::array::from_fn(|axis| {
            (input[axis] + 2 * padding[axis] - kernel[axis]) / stride[axis] + 1
        });
        let cells = |[height, width]: [usize; 2]| {
            (0..height).flat_map(move |row| (0..width).map(move |column| [row, column]))
        };
        let source = |target: [usize; 2], tap: [usize; 2]| {
            let along = |axis: usize| {
                (target[axis] * stride[axis] + tap[axis])
                    .checked_sub(padding[axis])
                    .filter(|&at| at < input[axis])
            };
            Some((along(0)? * input[1] + along(1)?) as u32)
        };
        let table = cells(output)
            .flat_map(|target| cells(kernel).map(move |tap| source(target, tap)))
            .collect();
        let forward = Taps::new(input[0] * input[1], kernel[0] * kernel[1], table);
        Self {
            input,
            output,
            kernel,
            stride,
            padding,
            is_transposed: false,
            backward: forward.reversed().into(),
            forward: forward.into(),
        }
    }

    /// Gives the transposed window, which goes from this one's output to its input.
    pub fn transposed(self) -> Self {
        Self {
            input: self.output,
            output: self.input,
            is_transposed: true,
            forward: self.backward,
            backward: self.forward,
            ..self
        }
    }
}
