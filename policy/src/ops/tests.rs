//! Each fused kernel against its definition, in values and gradients.

use burn::tensor::{Device, Tensor, TensorData};
use pulp::WithSimd;
use showhow_base::Seed;

use super::product::{Forward, Tiled, WeightGradient};
use super::*;

fn numbers(count: usize, seed: usize) -> Vec<f32> {
    let mut random = Seed(seed as u64).random();
    (0..count).map(|_| random.normal() as f32).collect()
}

fn tensor(dims: [usize; 3], seed: usize) -> Tensor<3> {
    Tensor::from_data(TensorData::new(numbers(dims.iter().product(), seed), dims), &Device::flex())
}

fn assert_close(ours: &[f32], reference: &[f32], what: &str) {
    let scale = reference.iter().fold(1e-3f32, |largest, value| largest.max(value.abs()));
    assert_eq!(ours.len(), reference.len(), "{what}");
    for (ours, reference) in ours.iter().zip(reference) {
        assert!((ours - reference).abs() <= 2e-5 * scale, "{what}: {ours} against {reference}");
    }
}

fn assert_matches_definition<const N: usize>(
    operation: &impl Operation,
    dims: [[usize; 3]; N],
    scale: f32,
) {
    let run = |fused: bool| {
        let inputs: [_; N] = std::array::from_fn(|index| {
            (tensor(dims[index], index) * scale).autodiff().require_grad()
        });
        let output =
            if fused { operation.apply(inputs.clone()) } else { operation.define(&inputs) };
        let gradients = (output.clone() * tensor(output.dims(), 99).autodiff()).sum().backward();
        let results =
            inputs.iter().map(|input| input.grad(&gradients).unwrap()).chain([output.inner()]);
        results.map(|result| Array::of(result).unwrap()).collect::<Vec<_>>()
    };
    for (index, (ours, reference)) in run(true).iter().zip(run(false)).enumerate() {
        assert_close(ours.values(), reference.values(), &format!("result {index} for {dims:?}"));
    }
}

fn windows() -> [Window; 7] {
    [
        Window::new([1, 1], [1, 1], [1, 1]),
        Window::new([1, 4], [1, 5], [1, 1]),
        Window::new([1, 16], [1, 3], [1, 2]),
        Window::new([1, 8], [1, 4], [1, 2]).transposed(),
        Window::new([13, 11], [3, 3], [1, 1]),
        Window::new([9, 12], [7, 7], [2, 2]),
        Window::new([6, 5], [1, 1], [2, 2]),
    ]
}

#[test]
fn convolutions_match_their_definition() {
    for window in windows() {
        for (examples, depth, width) in [(1, 3, 7), (5, 7, 64), (3, 40, 24), (37, 16, 33)] {
            let input = [examples, window.forward.sources, depth];
            let weights = [usize::div_ceil(width, PANEL), window.forward.count * depth, PANEL];
            let convolution = Convolution { window: window.clone(), width };
            assert_matches_definition(&convolution, [input, weights, [1, 1, width]], 1.0);
            assert_matches_definition(&convolution, [input, weights], 1.0);
        }
    }
}

#[test]
fn normalisation_and_activations_match_their_definition() {
    for activation in [Activation::Identity, Activation::Relu, Activation::Mish] {
        assert_matches_definition(&activation, [[3, 5, 21]], 1.0);
        assert_matches_definition(&activation, [[3, 5, 21]], 15.0);
        for (groups, positions, channels) in [(1, 1, 50), (8, 4, 24), (4, 30, 64)] {
            let norm = GroupNorm { groups, activation };
            let input = [3, positions, channels];
            let parameter = [1, 1, channels];
            assert_matches_definition(&norm, [input, parameter, parameter], 1.0);
            assert_matches_definition(
                &norm,
                [input, parameter, parameter, [3, 1, 2 * channels]],
                1.0,
            );
        }
    }
}

#[test]
fn attention_matches_its_definition() {
    for (queries, keys, width) in [(1, 2, 16), (16, 3, 64), (18, 18, 48)] {
        assert_matches_definition(
            &Attention { queries, keys },
            [[3 * queries, 1, width], [3 * keys, 1, 2 * width]],
            1.0,
        );
    }
}

#[test]
fn the_recurrence_matches_its_definition() {
    for (steps, examples, width) in [(1, 2, 16), (4, 1, 9), (10, 7, 32)] {
        let gates = Convolution { window: Window::new([1, 1], [1, 1], [1, 1]), width: 4 * width };
        let dims = [
            [steps * examples, 1, 5],
            [usize::div_ceil(4 * width, PANEL), 5 + width, PANEL],
            [1, 1, 4 * width],
        ];
        assert_matches_definition(&Recurrence { steps, gates }, dims, 0.4);
    }
}

#[test]
fn pooling_matches_its_definition() {
    assert_matches_definition(&MaxPool(Window::new([9, 12], [3, 3], [2, 2])), [[3, 108, 20]], 1.0);
}

/// Emulated vectors stand in for the widths of NEON, AVX2 and AVX-512, whichever this processor
/// has.
#[test]
fn the_products_agree_at_every_vector_width() {
    fn products(simd: impl pulp::Simd, width: usize) -> Vec<f32> {
        let window = Window::new([1, 8], [1, 5], [1, 1]);
        let channels = [19, width];
        let taps = &window.forward;
        let input = numbers(3 * 8 * 19, 0);
        let bias = numbers(width, 1);
        let weights = numbers(width.div_ceil(PANEL) * 5 * 19 * PANEL, 2);
        let mut output = vec![0.0; 3 * 8 * width];
        let mut result = vec![0.0; weights.len()];
        Tiled(Forward {
            taps,
            input: &input,
            channels,
            weights: weights.as_chunks().0,
            bias: Some(&bias),
            output: &mut output,
        })
        .with_simd(simd);
        Tiled(WeightGradient {
            taps,
            input: &input,
            gradient: &output,
            channels,
            result: result.as_chunks_mut().0,
        })
        .with_simd(simd);
        [output, result].concat()
    }
    for width in [7, 40, 60, 128] {
        let reference = products(pulp::Scalar, width);
        for ours in [
            products(pulp::Scalar128b, width),
            products(pulp::Scalar256b, width),
            products(pulp::Scalar512b, width),
        ] {
            assert_close(&ours, &reference, "emulated vectors");
        }
    }
}
