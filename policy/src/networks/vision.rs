//! Image encoders: a convolutional backbone, then a head. The ResNet has LeRobot's parameter names.

use burn::tensor::{Tensor, TensorData, activation};

use super::layers::{Dense, Norm};
use crate::choices::Backbone;
use crate::ops::Activation::{self, Identity, Relu};
use crate::ops::{MaxPool, Operation, Window};
use crate::weights::{ParameterLayout, Weights};

const KEYPOINTS: usize = 32;
const CHANNELS_PER_GROUP: usize = 16;
/// The layers of the compact backbone.
const COMPACT: [ConvConfig; 3] = [
    ConvConfig { width: 32, kernel: 4, stride: 4, activation: Relu },
    ConvConfig { width: 32, kernel: 3, stride: 2, activation: Relu },
    ConvConfig { width: 32, kernel: 3, stride: 1, activation: Relu },
];

/// The shape of a layer's input or output.
#[derive(Clone, Copy, Debug)]
struct FeatureMap {
    /// The height and width.
    size: [usize; 2],
    channels: usize,
}

/// The settings of a [`Conv2dBlock`].
#[derive(Clone, Copy)]
struct ConvConfig {
    /// The number of output channels.
    width: usize,
    kernel: usize,
    stride: usize,
    activation: Activation,
}

impl ConvConfig {
    fn init(
        self,
        layout: &mut ParameterLayout,
        [convolution_name, norm_name]: [String; 2],
        input: FeatureMap,
    ) -> Conv2dBlock {
        let Self { width, kernel, stride, activation } = self;
        let window = Window::new(input.size, [kernel; 2], [stride; 2]);
        let convolution = Dense::conv2d(layout, &convolution_name, [input.channels, width], window);
        let norm = Norm::new(layout, &norm_name, width, width / CHANNELS_PER_GROUP, activation);
        let output = FeatureMap { size: convolution.output_size(), channels: width };
        Conv2dBlock { convolution, norm, output }
    }
}

/// A convolution, then group normalisation and its activation.
#[derive(Clone, Debug)]
struct Conv2dBlock {
    convolution: Dense,
    norm: Norm,
    output: FeatureMap,
}

impl Conv2dBlock {
    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        self.norm.forward(weights, self.convolution.forward(weights, input))
    }
}

/// ResNet's basic block.
#[derive(Clone, Debug)]
struct BasicBlock {
    first: Conv2dBlock,
    second: Conv2dBlock,
    /// The projection on the skip path, where the size changes.
    skip: Option<Conv2dBlock>,
}

impl BasicBlock {
    /// Builds a block with `width` channels. One that doubles the channels halves the size.
    fn new(layout: &mut ParameterLayout, name: &str, input: FeatureMap, width: usize) -> Self {
        let names = |parts: [&str; 2]| parts.map(|part| format!("{name}.{part}"));
        let stride = width / input.channels;

        let config = ConvConfig { width, kernel: 3, stride, activation: Relu };
        let first = config.init(layout, names(["conv1", "bn1"]), input);
        let mut skip = None;
        if stride > 1 {
            let config = ConvConfig { width, kernel: 1, stride, activation: Identity };
            skip = Some(config.init(layout, names(["downsample.0", "downsample.1"]), input));
        }
        let config = ConvConfig { width, kernel: 3, stride: 1, activation: Identity };
        let second = config.init(layout, names(["conv2", "bn2"]), first.output);
        Self { first, second, skip }
    }

    fn forward(&self, weights: &Weights, input: Tensor<3>) -> Tensor<3> {
        let main = self.second.forward(weights, self.first.forward(weights, input.clone()));
        let skipped = match &self.skip {
            Some(skip) => skip.forward(weights, input),
            None => input,
        };
        Relu.apply([main + skipped])
    }
}

#[derive(Clone, Debug)]
enum BackboneLayer {
    Plain(Conv2dBlock),
    Pool(MaxPool),
    Residual(Box<BasicBlock>),
}

/// The layers that turn a backbone's output into the features.
#[derive(Clone, Debug)]
enum Head {
    /// LeRobot's head has heat maps of this size, spatial softmax, a linear layer and ReLU.
    Keypoints { size: [usize; 2], heat_maps: Dense, output: Dense },
    /// This head has a linear layer over all positions, and layer normalisation. In a short
    /// training it learns far faster.
    Flat { output: Dense, norm: Norm },
}

/// A network that turns a picture into [`Encoder::FEATURES`] numbers.
#[derive(Clone, Debug)]
pub struct Encoder {
    layers: Vec<BackboneLayer>,
    head: Head,
}

impl Encoder {
    /// The count of numbers that it gives for one picture.
    pub const FEATURES: usize = 2 * KEYPOINTS;

    /// Builds it for pictures of `[height, width]`, with its parameters under `name`.
    pub fn new(
        layout: &mut ParameterLayout,
        name: &str,
        backbone: Backbone,
        size: [usize; 2],
    ) -> Self {
        let picture = FeatureMap { size, channels: 3 };
        match backbone {
            Backbone::Compact => Self::compact(layout, name, picture),
            Backbone::Resnet18 => Self::resnet18(layout, name, picture),
        }
    }

    fn compact(layout: &mut ParameterLayout, name: &str, mut map: FeatureMap) -> Self {
        let mut layers = Vec::new();
        for (index, config) in COMPACT.into_iter().enumerate() {
            let names = [0, 1].map(|part| format!("{name}.backbone.{}", 3 * index + part));
            let block = config.init(layout, names, map);
            map = block.output;
            layers.push(BackboneLayer::Plain(block));
        }

        let inputs = map.size[0] * map.size[1] * map.channels;
        let output = Dense::linear(layout, &format!("{name}.out"), [inputs, Self::FEATURES]);
        let norm = Norm::layer(layout, &format!("{name}.norm"), Self::FEATURES);
        Self { layers, head: Head::Flat { output, norm } }
    }

    fn resnet18(layout: &mut ParameterLayout, name: &str, picture: FeatureMap) -> Self {
        // The stem and the pooling each halve the size.
        let names = [0, 1].map(|part| format!("{name}.backbone.{part}"));
        let config = ConvConfig { width: 64, kernel: 7, stride: 2, activation: Relu };
        let stem = config.init(layout, names, picture);
        let pool = Window::new(stem.output.size, [3, 3], [2, 2]);
        let mut map = FeatureMap { size: pool.output, ..stem.output };
        let mut layers = vec![BackboneLayer::Plain(stem), BackboneLayer::Pool(MaxPool(pool))];

        // Four stages of two blocks follow.
        for stage in 0..4 {
            for index in 0..2 {
                let name = format!("{name}.backbone.{}.{index}", stage + 4);
                let block = BasicBlock::new(layout, &name, map, 64 << stage);
                map = block.second.output;
                layers.push(BackboneLayer::Residual(Box::new(block)));
            }
        }

        // The head finds keypoints.
        let FeatureMap { size, channels } = map;
        let pool_name = format!("{name}.pool.nets");
        let pointwise = Window::new(size, [1, 1], [1, 1]);
        let heat_maps = Dense::conv2d(layout, &pool_name, [channels, KEYPOINTS], pointwise)
            .with_bias(layout, &pool_name, channels);
        let output = Dense::linear(layout, &format!("{name}.out"), [Self::FEATURES; 2]);
        Self { layers, head: Head::Keypoints { size, heat_maps, output } }
    }

    /// Gives the positions that its spatial softmax weighs, which LeRobot stores among the weights.
    pub fn grid(&self) -> Option<Vec<f32>> {
        if let Head::Keypoints { size, .. } = self.head { Some(grid(size)) } else { None }
    }

    /// Maps `[pictures, height * width, 3]` to `[pictures, 1, FEATURES]`.
    pub fn forward(&self, weights: &Weights, pictures: Tensor<3>) -> Tensor<3> {
        let mut x = pictures;
        for layer in &self.layers {
            x = match layer {
                BackboneLayer::Plain(block) => block.forward(weights, x),
                BackboneLayer::Pool(pool) => pool.apply([x]),
                BackboneLayer::Residual(block) => block.forward(weights, x),
            };
        }
        match &self.head {
            Head::Keypoints { size, heat_maps, output } => {
                let keypoints = spatial_softmax(heat_maps.forward(weights, x), *size);
                Relu.apply([output.forward(weights, keypoints)])
            }
            Head::Flat { output, norm } => {
                let [pictures, positions, channels] = x.dims();
                let flat = x.reshape([pictures, 1, positions * channels]);
                norm.forward(weights, output.forward(weights, flat))
            }
        }
    }
}

/// Gives the x and y of each position of a heat map, from -1 to 1.
fn grid([height, width]: [usize; 2]) -> Vec<f32> {
    let coordinate = |at: usize, count: usize| 2.0 * at as f32 / (count.max(2) - 1) as f32 - 1.0;
    (0..height * width)
        .flat_map(|at| [coordinate(at % width, width), coordinate(at / width, height)])
        .collect()
}

/// Gives the expected x and y under each channel's softmax over positions.
fn spatial_softmax(heat_maps: Tensor<3>, size: [usize; 2]) -> Tensor<3> {
    let [pictures, positions, _] = heat_maps.dims();
    let grid = TensorData::new(grid(size), [positions, 2]);
    let grid = Tensor::<2>::from_data(grid, &heat_maps.device());
    let by_keypoint = heat_maps.swap_dims(1, 2).reshape([pictures * KEYPOINTS, positions]);
    let attention = activation::softmax(by_keypoint, 1);
    attention.matmul(grid).reshape([pictures, 1, Encoder::FEATURES])
}
