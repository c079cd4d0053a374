//! The operations that the networks are made of.
//!
//! Each is defined by a plain burn composition, which GPU back ends run. On the CPU a fused kernel
//! takes its place, and is tested against it. Activations are `[batch, positions, channels]`.

mod activation;
mod attention;
mod convolution;
mod normalisation;
mod pooling;
mod product;
mod recurrence;
mod taps;
#[cfg(test)]
mod tests;
mod window;

use std::fmt::Debug;

pub use activation::Activation;
pub use attention::Attention;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData};
pub use convolution::Convolution;
pub use normalisation::GroupNorm;
pub use pooling::MaxPool;
pub use product::PANEL;
pub use recurrence::Recurrence;
pub use window::Window;

/// A contiguous tensor on the CPU.
#[derive(Clone, Debug)]
pub struct Array(FlexTensor);

impl Array {
    fn new(values: Vec<f32>, dims: [usize; 3]) -> Self {
        Self(FlexTensor::from_data(TensorData::new(values, dims)))
    }

    fn contiguous(tensor: FlexTensor) -> Self {
        Self(if tensor.as_slice::<f32>().is_some() { tensor } else { tensor.to_contiguous() })
    }

    /// Takes a tensor that is on the CPU and outside any autodiff graph.
    pub fn of(tensor: Tensor<3>) -> Option<Self> {
        tensor.try_into_primitive::<Flex>().ok().map(Self::contiguous)
    }

    pub fn into_tensor(self) -> Tensor<3> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    pub fn values(&self) -> &[f32] {
        self.0.as_slice().expect("an array is contiguous f32")
    }

    /// Gives the numbers for writing, and copies them first if the storage is shared.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let (start, end) = self.0.layout().contiguous_offsets().expect("an array is contiguous");
        &mut self.0.storage_mut()[start..end]
    }

    fn dims(&self) -> [usize; 3] {
        self.0.layout().shape().dims()
    }
}

/// A differentiable function of a few tensors.
pub trait Operation: Clone + Debug + Send + 'static {
    /// Gives the output by plain burn operations. This is the definition.
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3>;
    /// Gives the output on the CPU, with whatever the backward pass needs besides the inputs.
    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>);
    /// Gives each input's gradient. That of the first may be left out unless `first_is_tracked`.
    fn backward(
        &self,
        inputs: &[Array],
        saved: &[f32],
        gradient: &Array,
        first_is_tracked: bool,
    ) -> Vec<Option<Array>>;

    /// Runs the fused kernel on the CPU, and the definition anywhere else.
    fn apply<const N: usize>(&self, inputs: [Tensor<3>; N]) -> Tensor<3> {
        if !inputs.iter().any(Tensor::is_autodiff) {
            let arrays: Option<Vec<_>> = inputs.iter().cloned().map(Array::of).collect();
            return arrays.map_or_else(
                || self.define(&inputs),
                |arrays| self.forward(&arrays).0.into_tensor(),
            );
        }
        let tracked: Result<Vec<_>, _> = inputs
            .iter()
            .map(|input| input.clone().autodiff().try_into_primitive::<Autodiff<Flex>>())
            .collect();
        let Ok(tracked) = tracked else { return self.define(&inputs) };
        let arrays: Vec<_> =
            tracked.iter().map(|input| Array::contiguous(input.primitive().clone())).collect();
        let (output, saved) = self.forward(&arrays);
        let nodes: [_; N] = std::array::from_fn(|index| tracked[index].node());
        Tensor::from_primitive::<Autodiff<Flex>>(
            match Fused(self.clone()).prepare::<NoCheckpointing>(nodes).compute_bound().stateful() {
                OpsKind::Tracked(step) => step.finish((arrays, saved), output.0),
                OpsKind::UnTracked(step) => step.finish(output.0),
            },
        )
    }
}

/// An operation as a node of burn's autodiff graph.
#[derive(Debug)]
struct Fused<O>(O);

impl<O: Operation, const N: usize> Backward<Flex, N> for Fused<O> {
    type State = (Vec<Array>, Vec<f32>);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, saved) = ops.state;
        let gradient = Array::contiguous(gradients.consume::<Flex>(&ops.node));
        let results = self.0.backward(&inputs, &saved, &gradient, ops.parents[0].is_some());
        for (parent, result) in ops.parents.into_iter().zip(results) {
            if let Some((parent, result)) = parent.zip(result) {
                gradients.register::<Flex>(parent.id, result.0);
            }
        }
    }
}

/// Compiles `work` for each instruction set, and runs it with the widest that this processor has.
/// The closure and all that it calls must be `#[inline(always)]`.
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
