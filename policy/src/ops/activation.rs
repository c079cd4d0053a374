//! Activations, written without branches so that loops over them vectorise.

use burn::tensor::{Tensor, activation};

use super::{Array, Operation, vectorised};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Identity,
    Relu,
    Mish,
}

/// Gives `e^x` to a few parts in ten million, saturating where Mish has become the identity or
/// zero.
#[inline(always)]
pub(super) fn exponential(x: f32) -> f32 {
    // Adding this rounds to a whole number, which is then in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.clamp(-30.0, 20.0);
    let rounded = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    let r = power.mul_add(-LN_2_LOW, power.mul_add(-LN_2_HIGH, x));
    let square = r * r;
    let tail = square.mul_add(1.0 / 720.0, r.mul_add(1.0 / 120.0, 1.0 / 24.0));
    let series = square.mul_add(square.mul_add(tail, r.mul_add(1.0 / 6.0, 0.5)), 1.0 + r);
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

impl Activation {
    /// Gives the value and the slope at `x`.
    #[inline(always)]
    pub fn at(self, x: f32) -> (f32, f32) {
        match self {
            Self::Identity => (x, 1.0),
            Self::Relu => (if x < 0.0 { 0.0 } else { x }, if x > 0.0 { 1.0 } else { 0.0 }),
            Self::Mish => {
                // tanh(softplus(x)) = n / (n + 2), with n = e^x (e^x + 2).
                let e = exponential(x);
                let n = e * (e + 2.0);
                let inverse = 1.0 / (n + 2.0);
                (x * n * inverse, (n + 4.0 * x * (n - e) * inverse) * inverse)
            }
        }
    }
}

/// Runs `$work` vectorised, with `$name` bound to a constant equal to `$activation`, so that no
/// loop branches on it.
macro_rules! specialised {
    ($activation:expr, $name:ident => $work:expr) => {
        match $activation {
            Activation::Identity => specialised!(@ Identity, $name, $work),
            Activation::Relu => specialised!(@ Relu, $name, $work),
            Activation::Mish => specialised!(@ Mish, $name, $work),
        }
    };
    (@ $variant:ident, $name:ident, $work:expr) => {{
        const $name: Activation = Activation::$variant;
        vectorised(#[inline(always)] || $work)
    }};
}
pub(super) use specialised;

impl Operation for Activation {
    fn define(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        match self {
            Self::Identity => inputs[0].clone(),
            Self::Relu => activation::relu(inputs[0].clone()),
            Self::Mish => activation::mish(inputs[0].clone()),
        }
    }

    fn forward(&self, inputs: &[Array]) -> (Array, Vec<f32>) {
        let mut output = inputs[0].values().to_vec();
        specialised!(self, KIND => for value in &mut output {
            *value = KIND.at(*value).0;
        });
        (Array::new(output, inputs[0].dims()), Vec::new())
    }

    fn backward(
        &self,
        inputs: &[Array],
        _: &[f32],
        gradient: &Array,
        _: bool,
    ) -> Vec<Option<Array>> {
        let mut result = gradient.values().to_vec();
        specialised!(self, KIND => for (result, &value)
            in result.iter_mut().zip(inputs[0].values())
        {
            *result *= KIND.at(value).1;
        });
        vec![Some(Array::new(result, gradient.dims()))]
    }
}
