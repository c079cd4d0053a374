//! Gaussian mixture regression: the mean and covariance of some dimensions, given the others.

use nalgebra::{DMatrix, DVector};

use super::expectation::{Density, LANES, add_product, weigh};
use super::gaussian::{Gaussian, Mixture};

/// One component, given the input `x`: `N(mean + gain (x - μ_x), covariance)`.
#[derive(Clone, Debug)]
struct Expert {
    input: Density,
    /// The gain is `Σ_yx Σ_xx⁻¹`.
    gain: DMatrix<f64>,
    /// The mean is `μ_y`, and the covariance `Σ_yy - Σ_yx Σ_xx⁻¹ Σ_xy`.
    output: Gaussian,
}

/// A mixture, ready to be conditioned on its inputs.
#[derive(Clone, Debug)]
pub struct Regression(Vec<Expert>);

impl Mixture {
    /// Prepares the regression from the dimensions `inputs` to all others, in their order.
    ///
    /// # Panics
    /// Unless `inputs` are distinct dimensions of the mixture.
    pub fn regression(&self, inputs: &[usize]) -> Regression {
        let outputs = Vec::from_iter((0..self.dimensions()).filter(|row| !inputs.contains(row)));
        assert_eq!(
            inputs.len() + outputs.len(),
            self.dimensions(),
            "the inputs must be distinct dimensions"
        );
        let expert = |(weight, Gaussian { mean, covariance }): &(f64, Gaussian)| {
            let block = |rows: &[usize], columns: &[usize]| {
                covariance.select_rows(rows).select_columns(columns)
            };
            let input = Density::new(
                *weight,
                &Gaussian { mean: mean.select_rows(inputs), covariance: block(inputs, inputs) },
            );
            let explained = block(&outputs, inputs) * input.whitening.transpose();
            let covariance = block(&outputs, &outputs) - &explained * explained.transpose();
            Expert {
                gain: explained * &input.whitening,
                input,
                output: Gaussian { mean: mean.select_rows(&outputs), covariance },
            }
        };
        Regression(self.components().iter().map(expert).collect())
    }
}

impl Regression {
    /// Gives only the means of [`Regression::predict`], for many inputs side by side.
    ///
    /// # Panics
    /// Unless `inputs` has one row for each input.
    pub fn means(&self, inputs: &DMatrix<f64>) -> DMatrix<f64> {
        let (outputs, size) = self.0[0].gain.shape();
        assert_eq!(inputs.nrows(), size, "one row for each input");
        let mut points = vec![[0.0; LANES]; size];
        let mut centred = vec![[0.0; LANES]; size];
        let mut shares = vec![[0.0; LANES]; self.0.len()];
        let mut sums = vec![[0.0; LANES]; outputs];
        let mut means = Vec::with_capacity(outputs * inputs.ncols());
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for block in inputs.as_slice().chunks(LANES * size) {
                    // Share this block of inputs among the components.
                    weigh(
                        self.0.iter().map(|expert| &expert.input),
                        block,
                        &mut points,
                        &mut centred,
                        &mut shares,
                    );

                    // Sum the components' conditional means, each weighted by its share.
                    sums.fill([0.0; LANES]);
                    for (Expert { input, gain, output }, share) in self.0.iter().zip(&shares) {
                        input.centre(&points, &mut centred);
                        for (row, sum) in sums.iter_mut().enumerate() {
                            let mut own = [output.mean[row]; LANES];
                            for (column, values) in centred.iter().enumerate() {
                                add_product(&mut own, &[gain[(row, column)]; LANES], values);
                            }
                            add_product(sum, share, &own);
                        }
                    }
                    (0..block.len() / size)
                        .for_each(|lane| means.extend(sums.iter().map(|sum| sum[lane])));
                }
            },
        );
        DMatrix::from_vec(outputs, inputs.ncols(), means)
    }

    /// Gives `μ = Σ h μ_k` and `Σ = Σ h (Σ_k + (μ_k - μ)(μ_k - μ)')`, where `h` is each component's
    /// share of the input's density.
    ///
    /// # Panics
    /// Unless `input` has one number for each input.
    pub fn predict(&self, input: &[f64]) -> Gaussian {
        let inputs = self.0[0].input.mean.len();
        let outputs = self.0[0].output.mean.len();
        assert_eq!(input.len(), inputs, "one number for each input");

        // Find each component's log density at the input, and its conditional mean.
        let mut means = DMatrix::zeros(outputs, self.0.len());
        let mut shares = DVector::zeros(self.0.len());
        for (at, Expert { input: Density { mean, whitening, offset }, gain, output }) in
            self.0.iter().enumerate()
        {
            let times = |matrix: &DMatrix<f64>, row| {
                (0..inputs)
                    .map(|column| matrix[(row, column)] * (input[column] - mean[column]))
                    .sum::<f64>()
            };
            shares[at] =
                offset - (0..inputs).map(|row| times(whitening, row).powi(2)).sum::<f64>() / 2.0;
            (0..outputs).for_each(|row| means[(row, at)] = output.mean[row] + times(gain, row));
        }

        // Turn the log densities into shares that sum to one.
        let highest = shares.max();
        shares.apply(|log| *log = (*log - highest).exp());
        shares /= shares.sum();

        // Merge the components into one Gaussian of the same mean and covariance.
        let mean = &means * &shares;
        let mut covariance = DMatrix::zeros(outputs, outputs);
        for ((expert, mut own), &share) in self.0.iter().zip(means.column_iter_mut()).zip(&shares) {
            own -= &mean;
            covariance.ger(share, &own, &own, 1.0);
            covariance.zip_apply(&expert.output.covariance, |sum, within| *sum += share * within);
        }
        Gaussian { mean, covariance }
    }
}
