//! A network's parameters, kept apart from its layers so that copies, averages and gradients share
//! one form.

use burn::tensor::{Device, Gradients, Tensor, TensorData};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use showhow_base::Seed;

use crate::ops::PANEL;

/// The way in which a parameter is initialised and laid out in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// A kernel is held in panels. In files it has PyTorch's order: `[width, depth, taps]`, or
    /// `[depth, width, taps]` if transposed. It starts uniform within one over the root of `fan`.
    Kernel { depth: usize, width: usize, taps: usize, is_transposed: bool, fan: usize },
    /// A bias starts uniform within this bound.
    Bias(f64),
    /// All of its numbers start at this value.
    Constant(f32),
}

#[derive(Clone, Debug)]
struct Parameter {
    name: String,
    /// The shape in files.
    shape: Vec<usize>,
    role: Role,
}

impl Parameter {
    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Gives the shape in memory.
    fn dims(&self) -> [usize; 3] {
        match self.role {
            Role::Kernel { depth, width, taps, .. } => [width.div_ceil(PANEL), taps * depth, PANEL],
            _ => [1, 1, self.count()],
        }
    }

    /// Gives the place in memory of the number at `index` in a file.
    fn place(&self, index: usize) -> usize {
        let Role::Kernel { depth, width, taps, is_transposed, .. } = self.role else {
            return index;
        };
        let pair = index / taps;
        let tap = index % taps;
        let (input, output) =
            if is_transposed { (pair / width, pair % width) } else { (pair % depth, pair / depth) };
        ((output / PANEL * taps + tap) * depth + input) * PANEL + output % PANEL
    }

    fn tensor(&self, in_file_order: impl Iterator<Item = f32>, device: &Device) -> Tensor<3> {
        let mut values = vec![0.0; self.dims().iter().product()];
        for (index, value) in in_file_order.enumerate() {
            values[self.place(index)] = value;
        }
        Tensor::from_data(TensorData::new(values, self.dims()), device)
    }
}

/// The place of one parameter within [`Weights`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(usize);

/// The list of a network's parameters.
#[derive(Clone, Debug, Default)]
pub struct ParameterLayout(Vec<Parameter>);

/// One tensor for each parameter of a [`ParameterLayout`].
#[derive(Clone, Debug)]
pub struct Weights(pub(crate) Vec<Tensor<3>>);

/// Gives a tensor's numbers, in order.
pub(crate) fn numbers(tensor: Tensor<3>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

/// A tensor as a file holds it.
pub(crate) struct StoredTensor {
    pub name: String,
    shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl StoredTensor {
    pub fn new(name: String, shape: Vec<usize>, values: impl IntoIterator<Item = f32>) -> Self {
        Self { name, shape, bytes: values.into_iter().flat_map(f32::to_le_bytes).collect() }
    }

    /// Gives the bytes of a safetensors file. It has one entry of metadata at most, since several
    /// would come in any order.
    pub fn file(tensors: &[Self], metadata: Option<(&str, String)>) -> Vec<u8> {
        let views = tensors.iter().map(|Self { name, shape, bytes }| {
            let view = TensorView::new(Dtype::F32, shape.clone(), bytes);
            (name, view.expect("the bytes fill the shape"))
        });
        let metadata = metadata.map(|(key, text)| [(key.into(), text)].into());
        safetensors::serialize(views, metadata).expect("names and shapes are valid")
    }
}

impl ParameterLayout {
    pub(crate) fn add(&mut self, name: String, shape: Vec<usize>, role: Role) -> Slot {
        self.0.push(Parameter { name, shape, role });
        Slot(self.0.len() - 1)
    }

    /// Gives the count of learned numbers.
    pub fn parameter_count(&self) -> usize {
        self.0.iter().map(Parameter::count).sum()
    }

    /// Draws fresh weights, as PyTorch's layers draw theirs.
    pub fn initialise(&self, seed: Seed, device: &Device) -> Weights {
        let draw = |parameter: &Parameter| {
            let mut random = seed.named(&parameter.name).random();
            let value = |_| match parameter.role {
                Role::Kernel { fan, .. } => (random.symmetric() / (fan as f64).sqrt()) as f32,
                Role::Bias(bound) => (random.symmetric() * bound) as f32,
                Role::Constant(value) => value,
            };
            parameter.tensor((0..parameter.count()).map(value), device)
        };
        Weights(self.0.iter().map(draw).collect())
    }

    /// Gives several sets of weights, each under its prefix, with PyTorch's shapes.
    pub(crate) fn tensors(&self, sets: &[(&str, &Weights)]) -> Vec<StoredTensor> {
        let mut stored = Vec::new();
        for (prefix, weights) in sets {
            for (parameter, tensor) in self.0.iter().zip(&weights.0) {
                let name = format!("{prefix}{}", parameter.name);
                let values = numbers(tensor.clone());
                let in_file_order =
                    (0..parameter.count()).map(|index| values[parameter.place(index)]);
                stored.push(StoredTensor::new(name, parameter.shape.clone(), in_file_order));
            }
        }
        stored
    }

    /// Gives several sets of weights, each under its prefix, as a safetensors file.
    pub fn encode(&self, sets: &[(&str, &Weights)]) -> Vec<u8> {
        StoredTensor::file(&self.tensors(sets), None)
    }

    /// Reads the weights under `prefix` in a safetensors file. Each must be there, finite and of
    /// its shape.
    pub fn decode(
        &self,
        file: &SafeTensors,
        prefix: &str,
        device: &Device,
    ) -> Result<Weights, String> {
        self.decode_as(file, |name| format!("{prefix}{name}"), device)
    }

    /// Reads each parameter from a safetensors file, under the name that `stored_name` gives it.
    pub(crate) fn decode_as(
        &self,
        file: &SafeTensors,
        stored_name: impl Fn(&str) -> String,
        device: &Device,
    ) -> Result<Weights, String> {
        let mut tensors = Vec::new();
        for parameter in &self.0 {
            let name = stored_name(&parameter.name);
            let view = match file.tensor(&name) {
                Ok(view) if view.dtype() == Dtype::F32 && view.shape() == parameter.shape => view,
                _ => {
                    let shape = &parameter.shape;
                    return Err(format!("it lacks `{name}` as float32 of shape {shape:?}"));
                }
            };
            let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            if !values.clone().all(f32::is_finite) {
                return Err(format!("`{name}` is not finite"));
            }
            tensors.push(parameter.tensor(values, device));
        }
        Ok(Weights(tensors))
    }
}

impl Weights {
    pub(crate) fn get(&self, slot: Slot) -> Tensor<3> {
        self.0[slot.0].clone()
    }

    pub(crate) fn map(&self, change: impl Fn(&Tensor<3>) -> Tensor<3>) -> Self {
        Self(self.0.iter().map(change).collect())
    }

    pub(crate) fn device(&self) -> Device {
        self.0[0].device()
    }

    /// Gives these weights as the leaves of a new autodiff graph.
    pub(crate) fn tracked(&self) -> Self {
        self.map(|tensor| tensor.clone().autodiff().require_grad())
    }

    /// Gives the gradient of each of these tracked weights.
    ///
    /// # Panics
    /// Panics if the loss does not depend on one of them.
    pub(crate) fn gradients(&self, mut gradients: Gradients) -> Self {
        let gradient = |tensor: &Tensor<3>| {
            tensor.grad_remove(&mut gradients).expect("every parameter has a gradient")
        };
        Self(self.0.iter().map(gradient).collect())
    }
}
