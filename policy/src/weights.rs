//! A network's parameters, kept apart from its layers so that copies, averages and gradients share one form.

use burn::tensor::{Device, Gradients, Tensor, TensorData};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use showhow_base::Seed;

use crate::ops::PANEL;

/// How a parameter is initialised, and how it is laid out in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Role {
    /// Held in panels. In files it has PyTorch's order: `[width, depth, taps]`, or `[depth, width, taps]` if transposed.
    /// It starts uniform within one over the root of `fan`.
    Kernel { depth: usize, width: usize, taps: usize, is_transposed: bool, fan: usize },
    /// Uniform within this bound.
    Bias(f64),
    /// All equal to this.
    Constant(f32),
}

#[derive(Clone, Debug)]
struct Parameter {
    name: String,
    /// In files.
    shape: Vec<usize>,
    role: Role,
}

impl Parameter {
    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn dims(&self) -> [usize; 3] {
        match self.role {
            Role::Kernel { depth, width, taps, .. } => [width.div_ceil(PANEL), taps * depth, PANEL],
            _ => [1, 1, self.count()],
        }
    }

    /// Where the number at `index` in a file is in memory.
    fn place(&self, index: usize) -> usize {
        let Role::Kernel { depth, width, taps, is_transposed, .. } = self.role else {
            return index;
        };
        let (pair, tap) = (index / taps, index % taps);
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

/// Names one parameter within [`Weights`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(usize);

/// The list of a network's parameters.
#[derive(Clone, Debug, Default)]
pub struct ParameterLayout(Vec<Parameter>);

/// One tensor for each parameter of a [`ParameterLayout`].
#[derive(Clone, Debug)]
pub struct Weights(pub(crate) Vec<Tensor<3>>);

/// A tensor's numbers, in order.
pub(crate) fn numbers(tensor: Tensor<3>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

/// A tensor as a file holds it.
pub(crate) struct Stored {
    pub name: String,
    shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Stored {
    pub fn new(name: String, shape: Vec<usize>, values: impl IntoIterator<Item = f32>) -> Self {
        Self { name, shape, bytes: values.into_iter().flat_map(f32::to_le_bytes).collect() }
    }

    /// A safetensors file. It has one entry of metadata at most, since several would come in any order.
    pub fn file(tensors: &[Self], metadata: Option<(&str, String)>) -> Vec<u8> {
        let views = tensors.iter().map(|it| {
            (
                &it.name,
                TensorView::new(Dtype::F32, it.shape.clone(), &it.bytes)
                    .expect("the bytes fill the shape"),
            )
        });
        safetensors::serialize(views, metadata.map(|(key, text)| [(key.into(), text)].into()))
            .expect("names and shapes are valid")
    }
}

impl ParameterLayout {
    pub(crate) fn add(&mut self, name: String, shape: Vec<usize>, role: Role) -> Slot {
        self.0.push(Parameter { name, shape, role });
        Slot(self.0.len() - 1)
    }

    /// How many numbers are learned.
    pub fn parameter_count(&self) -> usize {
        self.0.iter().map(Parameter::count).sum()
    }

    /// Fresh weights, drawn as PyTorch's layers draw theirs.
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

    /// Several sets of weights, each under its prefix, with PyTorch's shapes.
    pub(crate) fn tensors(&self, sets: &[(&str, &Weights)]) -> Vec<Stored> {
        let entries = sets.iter().flat_map(|(prefix, weights)| {
            self.0.iter().zip(&weights.0).map(move |(parameter, tensor)| {
                let values = numbers(tensor.clone());
                let in_file_order =
                    (0..parameter.count()).map(|index| values[parameter.place(index)]);
                Stored::new(
                    format!("{prefix}{}", parameter.name),
                    parameter.shape.clone(),
                    in_file_order,
                )
            })
        });
        entries.collect()
    }

    /// The same as a safetensors file.
    pub fn encode(&self, sets: &[(&str, &Weights)]) -> Vec<u8> {
        Stored::file(&self.tensors(sets), None)
    }

    /// The weights under `prefix` in a safetensors file. Each must be there, finite and of its shape.
    pub fn decode(
        &self,
        file: &SafeTensors,
        prefix: &str,
        device: &Device,
    ) -> Result<Weights, String> {
        self.decode_as(file, |name| format!("{prefix}{name}"), device)
    }

    /// The same, with each under the name that `stored` gives it.
    pub(crate) fn decode_as(
        &self,
        file: &SafeTensors,
        stored: impl Fn(&str) -> String,
        device: &Device,
    ) -> Result<Weights, String> {
        let read = |parameter: &Parameter| {
            let name = stored(&parameter.name);
            let view = file
                .tensor(&name)
                .ok()
                .filter(|view| view.dtype() == Dtype::F32 && view.shape() == parameter.shape);
            let bytes = view
                .ok_or_else(|| {
                    format!("it lacks `{name}` as float32 of shape {:?}", parameter.shape)
                })?
                .data();
            let values = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            match values.clone().all(f32::is_finite) {
                true => Ok(parameter.tensor(values, device)),
                false => Err(format!("`{name}` is not finite")),
            }
        };
        self.0.iter().map(read).collect::<Result<_, _>>().map(Weights)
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

    /// The same numbers as the leaves of a new autodiff graph.
    pub(crate) fn tracked(&self) -> Self {
        self.map(|tensor| tensor.clone().autodiff().require_grad())
    }

    /// The gradient of each of these tracked weights.
    ///
    /// # Panics
    /// If the loss does not depend on one of them.
    pub(crate) fn gradients(&self, mut gradients: Gradients) -> Self {
        Self(
            self.0
                .iter()
                .map(|tensor| {
                    tensor.grad_remove(&mut gradients).expect("every parameter has a gradient")
                })
                .collect(),
        )
    }
}
