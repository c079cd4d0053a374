//! Image encoders: a convolutional trunk, then a head. The ResNet has LeRobot's parameter names.

use burn::tensor::{Tensor, TensorData, activation};

use super::layers::{Dense, Norm};
use crate::ops::{Activation, MaxPool, Operation, Window};
use crate::{Backbone, ParameterLayout, Weights};

const KEYPOINTS: usize = 32;
const CHANNELS_PER_GROUP: usize = 16;
/// The compact trunk's layers: width, kernel and stride.
const COMPACT: [(usize, usize, usize); 3] = [(32, 4, 4), (32, 3, 2), (32, 3, 1)];

/// A convolution, then group normalisation and its activation.
#[derive(Clone, Debug)]
struct Unit(Dense, Norm);

impl Unit {
    fn new(
        layout: &mut ParameterLayout,
        names: [String; 2],
        channels: [usize; 2],
        size: [usize; 2],
        [kernel, stride]: [usize; 2],
        activation: Activation,
    ) -> Self {
        let convolution =
            Dense::conv2d(layout, &names[0], channels, Window::new(size, [kernel; 2], [stride; 2]));
        Self(
            convolution,
            Norm::new(layout, &names[1], channels[1], channels[1] / CHANNELS_PER_GROUP, activation),
        )
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.1.forward(weights, self.0.forward(weights, input))
    }
}

#[derive(Clone, Debug)]
enum Layer {
    Plain(Unit),
    Pool(MaxPool),
    /// ResNet's basic block: two units, and a projection on the skip path where the size changes.
    Residual(Box<([Unit; 2], Option<Unit>)>),
}

/// What turns a trunk's output into the features.
#[derive(Clone, Debug)]
enum Head {
    /// LeRobot's: heat maps of this size, spatial softmax, a linear layer and ReLU.
    Keypoints { size: [usize; 2], heat_maps: Dense, output: Dense },
    /// A linear layer over all positions, and layer normalisation. In a short training it learns far faster.
    Flat(Dense, Norm),
}

/// Turns a picture into [`Encoder::FEATURES`] numbers.
#[derive(Clone, Debug)]
pub struct Encoder {
    layers: Vec<Layer>,
    head: Head,
}

impl Encoder {
    /// The numbers that it gives for one picture.
    pub const FEATURES: usize = 2 * KEYPOINTS;

    /// For pictures of `[height, width]`, with its parameters under `name`.
    pub fn new(
        layout: &mut ParameterLayout,
        name: &str,
        trunk: Backbone,
        size: [usize; 2],
    ) -> Self {
        let [backbone, pool, out, norm] =
            ["backbone", "pool.nets", "out", "norm"].map(|part| format!("{name}.{part}"));
        match trunk {
            Backbone::Compact => {
                let (layers, size, depth) = compact(layout, &backbone, size);
                let output =
                    Dense::linear(layout, &out, [size[0] * size[1] * depth, Self::FEATURES]);
                let norm = Norm::layer(layout, &norm, Self::FEATURES);
                Self { layers, head: Head::Flat(output, norm) }
            }
            Backbone::Resnet18 => {
                let (layers, size, depth) = resnet18(layout, &backbone, size);
                let heat_maps = Dense::conv2d(
                    layout,
                    &pool,
                    [depth, KEYPOINTS],
                    Window::new(size, [1, 1], [1, 1]),
                )
                .with_bias(layout, &pool, depth);
                let output = Dense::linear(layout, &out, [Self::FEATURES; 2]);
                Self { layers, head: Head::Keypoints { size, heat_maps, output } }
            }
        }
    }

    /// The positions that its spatial softmax weighs, which LeRobot stores among the weights.
    pub fn grid(&self) -> Option<Vec<f32>> {
        if let Head::Keypoints { size, .. } = self.head { Some(grid(size)) } else { None }
    }

    /// `[pictures, height * width, 3]` to `[pictures, 1, FEATURES]`.
    pub fn forward(&self, weights: &Weights, pictures: Tensor<3>) -> Tensor<3> {
        let features = self.layers.iter().fold(pictures, |x, layer| match layer {
            Layer::Plain(unit) => unit.forward(weights, x),
            Layer::Pool(pool) => pool.apply([x]),
            Layer::Residual(block) => {
                let ([first, second], skip) = &**block;
                let main = second.forward(weights, first.forward(weights, x.clone()));
                Activation::Relu
                    .apply([main + skip.iter().fold(x, |x, skip| skip.forward(weights, x))])
            }
        });
        match &self.head {
            Head::Keypoints { size, heat_maps, output } => Activation::Relu.apply([output
                .forward(weights, spatial_softmax(heat_maps.forward(weights, features), *size))]),
            Head::Flat(output, norm) => {
                let [pictures, positions, depth] = features.dims();
                norm.forward(
                    weights,
                    output.forward(weights, features.reshape([pictures, 1, positions * depth])),
                )
            }
        }
    }
}

/// The x and y of each position of a heat map, from -1 to 1.
fn grid([height, width]: [usize; 2]) -> Vec<f32> {
    let coordinate = |at: usize, count: usize| 2.0 * at as f32 / (count.max(2) - 1) as f32 - 1.0;
    (0..height * width)
        .flat_map(|at| [coordinate(at % width, width), coordinate(at / width, height)])
        .collect()
}

/// The expected x and y under each channel's softmax over positions.
fn spatial_softmax(heat_maps: Tensor<3>, size: [usize; 2]) -> Tensor<3> {
    let [pictures, positions, _] = heat_maps.dims();
    let grid =
        Tensor::<2>::from_data(TensorData::new(grid(size), [positions, 2]), &heat_maps.device());
    let attention = activation::softmax(
        heat_maps.swap_dims(1, 2).reshape([pictures * KEYPOINTS, positions]),
        1,
    );
    attention.matmul(grid).reshape([pictures, 1, Encoder::FEATURES])
}

/// A trunk's layers, and the size and depth of their output.
type Built = (Vec<Layer>, [usize; 2], usize);

fn compact(layout: &mut ParameterLayout, name: &str, mut size: [usize; 2]) -> Built {
    let (mut layers, mut depth) = (Vec::new(), 3);
    for (index, (width, kernel, stride)) in COMPACT.into_iter().enumerate() {
        let names = [0, 1].map(|part| format!("{name}.{}", 3 * index + part));
        let unit =
            Unit::new(layout, names, [depth, width], size, [kernel, stride], Activation::Relu);
        (size, depth) = (unit.0.output_size(), width);
        layers.push(Layer::Plain(unit));
    }
    (layers, size, depth)
}

fn resnet18(layout: &mut ParameterLayout, name: &str, size: [usize; 2]) -> Built {
    let stem = Unit::new(
        layout,
        [0, 1].map(|part| format!("{name}.{part}")),
        [3, 64],
        size,
        [7, 2],
        Activation::Relu,
    );
    let pool = Window::new(stem.0.output_size(), [3, 3], [2, 2]);
    let (mut size, mut depth) = (pool.output, 64);
    let mut layers = vec![Layer::Plain(stem), Layer::Pool(MaxPool(pool))];
    for (stage, block) in (0..4).flat_map(|stage| [(stage, 0), (stage, 1)]) {
        let names =
            |parts: [&str; 2]| parts.map(|part| format!("{name}.{}.{block}.{part}", stage + 4));
        let width = 64 << stage;
        let stride = width / depth;
        let first = Unit::new(
            layout,
            names(["conv1", "bn1"]),
            [depth, width],
            size,
            [3, stride],
            Activation::Relu,
        );
        let skip = (stride > 1).then(|| {
            Unit::new(
                layout,
                names(["downsample.0", "downsample.1"]),
                [depth, width],
                size,
                [1, stride],
                Activation::Identity,
            )
        });
        (size, depth) = (first.0.output_size(), width);
        let second = Unit::new(
            layout,
            names(["conv2", "bn2"]),
            [width; 2],
            size,
            [3, 1],
            Activation::Identity,
        );
        layers.push(Layer::Residual(Box::new(([first, second], skip))));
    }
    (layers, size, depth)
}
