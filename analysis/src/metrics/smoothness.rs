//! The smoothness of one movement. Each figure is the same at any amplitude and duration, and is
//! `None` for a movement that never moves.

use std::cell::RefCell;

use nalgebra::{DMatrix, DMatrixView, DVector};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

/// A peak stands out from the dips beside it by this share of the top speed.
const PROMINENCE: f64 = 0.05;
/// A minimum-jerk move is a polynomial of degree 5, so the envelope can hold one with room to
/// spare.
const ENVELOPE_DEGREE: usize = 7;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// Gives the largest magnitude, or `None` if all values are zero.
pub(super) fn peak(speed: &[f64]) -> Option<f64> {
    let peak = speed.iter().fold(0.0, |peak, value| value.abs().max(peak));
    (peak > 0.0).then_some(peak)
}

/// The settings of spectral arc length (Balasubramanian et al. 2015). The defaults are the
/// authors'.
#[derive(Clone, Copy, Debug)]
pub struct Sparc {
    /// The speed is padded to a power of two, and then doubled in length this often. The default is
    /// 4.
    pub padding_level: u32,
    /// The band ends here, or at half the rate. The default is 10 Hz.
    pub highest_hz: f64,
    /// Bins at the band's two ends that are below this share of the largest are left out. The
    /// default is 0.05.
    pub least_magnitude: f64,
}

impl Default for Sparc {
    fn default() -> Self {
        Self { padding_level: 4, highest_hz: 10.0, least_magnitude: 0.05 }
    }
}

impl Sparc {
    /// Gives minus the length of the normalised spectrum of a speed that is sampled at `rate` Hz.
    pub fn of(&self, speed: &[f64], rate: f64) -> Option<f64> {
        if peak(speed).is_none() || speed.len() < 2 {
            return None;
        }
        let size = speed.len().next_power_of_two() << self.padding_level;
        let spectrum = padded_spectrum(speed, size);

        // Find the largest power. Without a negative speed, no bin is larger than the first.
        let candidates =
            if speed.iter().all(|&value| value >= 0.0) { &spectrum[..1] } else { &spectrum[..] };
        let highest = candidates.iter().fold(0.0, |highest, bin| bin.norm_sqr().max(highest));

        // Keep the band up to the cut-off, without the weak bins at its ends.
        let bin_hz = rate / size as f64;
        let band = &spectrum[..spectrum.len().min((self.highest_hz / bin_hz) as usize + 1)];
        let is_kept = |bin: &Complex<f64>| bin.norm_sqr() >= self.least_magnitude.powi(2) * highest;
        let first = band.iter().position(is_kept)?;
        let last = band.iter().rposition(is_kept)?;
        if first == last {
            return None;
        }

        // Measure the curve of magnitudes, with both axes running from 0 to 1.
        let magnitudes = band[first..=last].iter().map(|bin| (bin.norm_sqr() / highest).sqrt());
        let magnitudes = Vec::from_iter(magnitudes);
        let step = ((last - first) as f64).recip();
        let segment = |pair: &[f64]| (step * step + (pair[1] - pair[0]).powi(2)).sqrt();
        Some(-magnitudes.windows(2).map(segment).sum::<f64>())
    }
}

/// Gives the Fourier transform of a signal that is padded with zeros to `size`.
fn padded_spectrum(signal: &[f64], size: usize) -> Vec<Complex<f64>> {
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
    let mut padded = transform.make_input_vec();
    let mut spectrum = transform.make_output_vec();
    padded[..signal.len()].copy_from_slice(signal);
    transform.process(&mut padded, &mut spectrum).expect("the plan made both buffers");
    spectrum
}

/// Gives the spectral arc length, as [`Sparc::of`] does with the usual settings.
pub fn sparc(speed: &[f64], rate: f64) -> Option<f64> {
    Sparc::default().of(speed, rate)
}

/// Gives the dimensionless jerk: `-T³ / peak² * ∫ (d²v/dt²)² dt`, where `T` is the number of
/// samples over their rate. The rate cancels.
pub fn dimensionless_jerk(speed: &[f64]) -> Option<f64> {
    let peak = peak(speed).filter(|_| speed.len() > 2)?;
    let second_difference = |v: &[f64]| (v[2] - v[1]) - (v[1] - v[0]);
    let squares: f64 = speed.windows(3).map(|v| (second_difference(v) / peak).powi(2)).sum();
    Some(-(speed.len() as f64).powi(3) * squares)
}

/// Gives the log dimensionless jerk, `-ln |DLJ|`. It is also `None` for a speed without any jerk.
pub fn ldlj(speed: &[f64]) -> Option<f64> {
    dimensionless_jerk(speed).map(|jerk| -jerk.abs().ln()).filter(|it| it.is_finite())
}

/// Removes what is above about 10 Hz, which is no voluntary motion, by a Gaussian filter of 16 ms.
/// It gives `None` at a rate too low for that filter.
pub(super) fn without_noise(signal: &DMatrix<f64>, rate: f64) -> Option<DMatrix<f64>> {
    // Build the kernel, which is narrower for a short signal.
    let samples = Some(0.016 * rate).filter(|&samples| samples >= 0.5)?;
    let deviation = samples.min(signal.ncols() as f64 / 40.0);
    let reach = (3.0 * deviation).ceil().min(1000.0) as usize;
    let gaussian = |distance: usize| (-0.5 * (distance as f64 / deviation).powi(2)).exp();
    let weights = Vec::from_iter((0..=reach).map(gaussian));

    // Convolve, with the weights normalised over the samples that exist.
    Some(DMatrix::from_fn(signal.nrows(), signal.ncols(), |row, at| {
        let near = at.saturating_sub(reach)..signal.ncols().min(at + reach + 1);
        let total: f64 = near.clone().map(|other| weights[other.abs_diff(at)]).sum();
        near.map(|other| signal[(row, other)] * weights[other.abs_diff(at)]).sum::<f64>() / total
    }))
}

/// Counts how often the speed rises and then falls by 5% of its top. It counts as zero before and
/// after.
pub fn speed_peaks(speed: &[f64]) -> Option<usize> {
    let least = PROMINENCE * peak(speed)?;
    let mut peaks = 0;
    let mut is_rising = false;
    let mut extreme = 0.0;
    for value in speed.iter().map(|value| value.abs()).chain([0.0]) {
        // The direction turns once the speed has come back far enough from its last extreme.
        let onward = if is_rising { value - extreme } else { extreme - value };
        if onward <= -least {
            peaks += usize::from(is_rising);
            is_rising = !is_rising;
        }
        if onward > 0.0 || onward <= -least {
            extreme = value;
        }
    }
    Some(peaks)
}

/// Gives the root mean square distance of the columns from their mean.
pub(super) fn radius(path: &DMatrix<f64>) -> f64 {
    path.column_variance().sum().sqrt()
}

/// Gives the root mean square distance from a path, with a column for each frame, to its envelope,
/// as a share of the path's radius. Between the frames `splits`, the envelope is the best
/// polynomial of degree 7 in time.
pub fn envelope_distance(path: &DMatrix<f64>, splits: &[usize]) -> Option<f64> {
    if path.column_iter().all(|point| point == path.column(0)) {
        return None;
    }
    let ends: Vec<usize> = [0].iter().chain(splits).copied().chain([path.ncols()]).collect();
    let pieces = ends.windows(2).map(|pair| path.columns_range(pair[0]..pair[1]));
    let squares: f64 = pieces.map(polynomial_residual).sum();
    Some((squares / path.ncols() as f64).sqrt() / radius(path))
}

/// Gives the sum of squares that is left after projecting out the orthogonal polynomials of the
/// frames, which a recurrence gives.
fn polynomial_residual(piece: DMatrixView<f64>) -> f64 {
    let frames = piece.ncols();
    let time = DVector::from_fn(frames, |frame, _| (2 * frame + 1) as f64 / frames as f64 - 1.0);
    let mut residual = piece.clone_owned();
    let mut previous = DVector::zeros(frames);
    let mut basis = DVector::repeat(frames, 1.0);
    for _ in 0..frames.min(ENVELOPE_DEGREE + 1) {
        // Take out what lies along this polynomial.
        basis.normalize_mut();
        residual.ger(-1.0, &(&residual * &basis), &basis, 1.0);

        // Raise its degree, and make the result orthogonal to the one before.
        let raised = basis.component_mul(&time);
        let next = &raised - &previous * previous.dot(&raised);
        previous = std::mem::replace(&mut basis, next);
    }
    residual.norm_squared()
}
